"""Recognise the data of a run that 0.1.0 stored, whose only digest also covered its folds."""

import numpy as np

from stackbike.store.run import Run
from stackbike.store.stack import Stack
from stackbike.task.task import Task

PRECISION = 1e-5  # of the largest target: errors were stored as float32


def agrees_with(run: Run, task: Task) -> bool:
    """Whether the task has as many test rows as the run predicted, and the targets it held out."""
    tested = next(run.folder.glob("test/[!.]*.npz"), None)
    rows = len(run.arrays(f"test/{tested.stem}", "values")["values"]) if tested else len(task.test)
    if task.settings.test and rows != len(task.test):
        return False
    stack = Stack.load(run)
    if stack is None or stack.facts.get("refitted"):
        return True
    then = stack.errors["predicted"].astype(float) + stack.errors["residual"]
    now = np.log1p(task.targets) if task.floor == 0 else task.targets
    if not task.settings.cutoffs and "growing" not in stack.facts["folds"]:
        now = now[-len(run.oof(stack.members[0].name)) :]  # its other folds took the latest rows
    return all(map(_among, np.sort(then.T), np.sort(now.T)))


def _among(some: np.ndarray, values: np.ndarray) -> bool:
    """Both are sorted."""
    slack = PRECISION * max(1, np.abs(values).max())
    if len(some) != len(values):
        values = values[np.searchsorted(values, some - slack).clip(max=len(values) - 1)]
    return np.allclose(some, values, rtol=0, atol=slack)
