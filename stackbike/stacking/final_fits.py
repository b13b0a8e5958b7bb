"""Apply a stack to a task's test rows, fitting only the members and blocks that have weight."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import final_blocks
from stackbike.execution.context import FitContext
from stackbike.execution.jobs import Workers, run_jobs
from stackbike.models.member import describe_failure, distribution, up_to_date, uses_priors
from stackbike.store.fits import Fits, Prediction
from stackbike.store.project import Project
from stackbike.store.records import IMPORTED, Member
from stackbike.store.stack import Stack
from stackbike.task.task import Task


@dataclass(frozen=True)
class Refit:
    member: Member
    block: int

    def __call__(self, context: FitContext) -> Prediction | Exception:
        try:
            problems = context.test_problems(self.block)
            values, levels, quantiles = distribution(self.member, problems)
            return Prediction(values, uses_priors(self.member, problems), levels, quantiles)
        except Exception as error:
            return RuntimeError(describe_failure(error))


@dataclass(frozen=True, eq=False)
class Blended:
    values: np.ndarray  # raw: test rows by targets
    members: list[Prediction]  # in the stack's order and the metric's scale; NaN where not needed

    @property
    def used_priors(self) -> bool:
        return any(member.used_priors for member in self.members)


def apply_stack(stack: Stack, task: Task, workers: Workers, fits: Fits) -> Blended:
    rows = zip(stack.members, np.transpose(stack.weights_of(task).any(axis=2)), strict=True)
    fitted = member_predictions(list(rows), task, workers, fits)
    blended = stack.mix({name: each.values for name, each in fitted.items()}, task)
    return Blended(task.to_raw(blended), [fitted[member.name] for member in stack.members])


def stored_predictions(project: Project, members: list[Member]) -> dict[str, np.ndarray]:
    """For the task's own test rows, without any fit. NaN where there is none yet."""
    fits = Fits(project, project.task)
    return {member.name: fits.get(up_to_date(member)).values for member in members}


def member_predictions(
    needed: list[tuple[Member, np.ndarray]], task: Task, workers: Workers, fits: Fits
) -> dict[str, Prediction]:
    """Each member's predictions in the metric's scale, for at least the rows that it marks."""
    needed = [(up_to_date(member), rows) for member, rows in needed]
    fitted = {member.name: fits.get(member) for member, _ in needed}
    blocks = final_blocks(task)
    jobs = [
        Refit(member, number)
        for number, block in enumerate(blocks)
        for member, rows in needed
        if np.isnan(fitted[member.name].values[block.held[rows[block.held]]]).any()
    ]
    for job in jobs:
        if job.member.family == IMPORTED:
            raise StackbikeError(
                f"{job.member.name} cannot predict new rows: it was imported. Blend without it."
            )
    waiting = Counter(job.member.name for job in jobs)
    if jobs:
        workers.share(FitContext(task, horizon=fits.project.folds.horizon))
    finished = run_jobs(workers, iter(jobs))
    for job, result in tqdm(
        finished, "Refitting", len(jobs), leave=False, disable=None, unit="fit"
    ):
        name = job.member.name
        if isinstance(result, Exception):
            raise StackbikeError(f"{name} failed on the whole train file: {result}")
        fitted[name] = fitted[name].with_rows(blocks[job.block].held, result)
        waiting[name] -= 1
        if not waiting[name]:
            fits.put(job.member, fitted[name])
    return fitted
