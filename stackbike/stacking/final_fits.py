"""Apply a stack to a task's test rows, fitting only the members and blocks that have weight."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import final_blocks
from stackbike.execution.context import FitContext
from stackbike.execution.workers import Workers, run_jobs
from stackbike.models.member import can_fit, describe_failure, predict, uses_priors
from stackbike.store.records import Member
from stackbike.store.run import Run
from stackbike.store.stack import Stack
from stackbike.task.task import Task


@dataclass(frozen=True, eq=False)
class Prediction:
    values: np.ndarray  # test rows by targets
    used_priors: bool


@dataclass(frozen=True)
class Refit:
    member: Member
    block: int

    def __call__(self, context: FitContext) -> tuple[np.ndarray, bool] | Exception:
        try:
            problems = context.test_problems(self.block)
            return predict(self.member, problems), uses_priors(self.member, problems)
        except Exception as error:
            return RuntimeError(describe_failure(error))


def apply_stack(stack: Stack, task: Task, workers: Workers, run: Run | None) -> Prediction:
    """`run` keeps the members' predictions. Give it only for the task's own test rows."""
    periods = stack.periods(task.test.time)
    weighted = np.abs(stack.weights).sum(axis=2).T > 0
    rows = zip(stack.members, weighted[:, periods], strict=True)
    needed = [(member, own) for member, own in rows if own.any()]
    fitted = member_predictions(needed, task, workers, run)
    blended = np.zeros((len(task.test), len(task.settings.targets)))
    for i, member in enumerate(stack.members):
        if member.name in fitted:
            blended += stack.weights[periods, i] * np.nan_to_num(fitted[member.name].values)
    values = task.to_raw(blended)
    return Prediction(values, any(each.used_priors for each in fitted.values()))


def member_predictions(
    needed: list[tuple[Member, np.ndarray]], task: Task, workers: Workers, run: Run | None
) -> dict[str, Prediction]:
    """Each member's predictions in the metric's scale, for at least the rows that it marks."""
    fitted = {member.name: _stored(member, task, run) for member, _ in needed}
    blocks = final_blocks(task)
    jobs = [
        Refit(member, number)
        for number, block in enumerate(blocks)
        for member, rows in needed
        if np.isnan(fitted[member.name].values[block.held[rows[block.held]]]).any()
    ]
    for job in jobs:
        if not can_fit(job.member):
            raise StackbikeError(
                f"{job.member.name} cannot predict new rows: it was imported, or made by another "
                "version of its family. Run `stackbike tune`, then blend without it."
            )
    waiting = Counter(job.member.name for job in jobs)
    if jobs:
        workers.share(FitContext(task))
    finished = run_jobs(workers, iter(jobs))
    for job, result in tqdm(
        finished, "Refitting", len(jobs), leave=False, disable=None, unit="fit"
    ):
        name = job.member.name
        if isinstance(result, Exception):
            raise StackbikeError(f"{name} failed on the whole train file: {result}")
        values, used_priors = fitted[name].values, fitted[name].used_priors or result[1]
        values[blocks[job.block].held] = result[0]
        fitted[name] = Prediction(values, used_priors)
        waiting[name] -= 1
        if run and not waiting[name]:
            run.save_arrays(f"test/{name}", values=values, used_priors=used_priors)
    return fitted


def _stored(member: Member, task: Task, run: Run | None) -> Prediction:
    if run and run.has_arrays(f"test/{member.name}"):
        arrays = run.arrays(f"test/{member.name}")
        return Prediction(arrays["values"], bool(arrays["used_priors"]))
    shape = (len(task.test), len(task.settings.targets))
    return Prediction(np.full(shape, np.nan, np.float32), False)
