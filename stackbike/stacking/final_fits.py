"""Apply a stack to a task's test rows, fitting only the members and blocks that have weight."""

from collections import Counter
from collections.abc import Iterator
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
from stackbike.task.groups import asked_groups, of_series, rows_in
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
    missing = [(m, rows & np.isnan(fitted[m.name].values).any(axis=1)) for m, rows in needed]
    groups = asked_groups(task)
    for number, chosen in enumerate(groups, start=1):
        own = rows_in(chosen, task.test)
        if lacking := [(member, rows[own]) for member, rows in missing if rows[own].any()]:
            title = "Refitting" + f" group {number} of {len(groups)}" * (len(groups) > 1)
            context = FitContext(of_series(task, chosen), horizon=fits.project.folds.horizon)
            for member, rows, part, is_last in _refits(lacking, context, workers, title):
                fitted[member.name] = fitted[member.name].with_rows(own[rows], part)
                if is_last:
                    fits.put(member, fitted[member.name])
    return fitted


def _refits(
    needed: list[tuple[Member, np.ndarray]], context: FitContext, workers: Workers, title: str
) -> Iterator[tuple[Member, np.ndarray, Prediction, bool]]:
    """As each fit ends: its member, test rows and prediction, and whether that member is done."""
    blocks = final_blocks(context.task)
    jobs = [
        Refit(member, number)
        for number, block in enumerate(blocks)
        for member, rows in needed
        if rows[block.held].any()
    ]
    for job in jobs:
        if job.member.family == IMPORTED:
            raise StackbikeError(
                f"{job.member.name} cannot predict new rows: it was imported. Blend without it."
            )
    waiting = Counter(job.member.name for job in jobs)
    workers.share(context)
    finished = run_jobs(workers, iter(jobs))
    for job, result in tqdm(finished, title, len(jobs), leave=False, disable=None, unit="fit"):
        name = job.member.name
        if isinstance(result, Exception):
            raise StackbikeError(f"{name} failed on the whole train file: {result}")
        waiting[name] -= 1
        yield job.member, blocks[job.block].held, result, not waiting[name]
