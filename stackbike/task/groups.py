"""A large panel is dealt into groups of series, and each group is fitted as a task of its own."""

from dataclasses import replace
from math import ceil

import numpy as np
import pandas as pd

from stackbike.task.columns import widened
from stackbike.task.rows import take
from stackbike.task.task import Layout, Rows, Task

GROUP_ROWS = 1_500_000  # bounds a worker's memory, and the time of a trial
LEAST_SERIES = 50  # in a group: fewer could not stand for the rest


def count_groups(series: np.ndarray) -> int:
    """For train rows of these series."""
    return max(1, min(ceil(len(series) / GROUP_ROWS), (int(series.max()) + 1) // LEAST_SERIES))


def deal(series: int, count: int) -> np.ndarray:
    """Each series' group. Neighbours in the keys' order go one to each group, so that each is a
    fair sample. No target plays a part, and a new series moves no other."""
    draws = np.random.default_rng(0).random((ceil(series / count), count))
    return draws.argsort(axis=1).ravel()[:series]


def asked_groups(task: Task) -> list[np.ndarray]:
    """Marks for the series of each group that has rows to predict."""
    group = deal(len(task.static), task.group_count)
    return [group == number for number in np.unique(group[task.test.series])]


def tuned_series(task: Task) -> np.ndarray:
    """Marks the series that folds hold."""
    return asked_groups(task)[0]


def rows_in(chosen: np.ndarray, rows: Rows) -> np.ndarray:
    """The positions of the rows whose series are marked."""
    return np.flatnonzero(chosen[rows.series])


def of_series(task: Task, chosen: np.ndarray) -> Task:
    """The task with the marked series alone. It can be fitted, but not written."""
    if chosen.all():
        return task
    number, past = np.cumsum(chosen) - 1, rows_in(chosen, task.train)

    def renumbered(rows: Rows) -> Rows:
        columns = {name: widened(values) for name, values in rows.covariates.items()}
        covariates = pd.DataFrame(columns, rows.covariates.index)
        return replace(rows, series=number[rows.series], covariates=covariates)

    return replace(
        task,
        train=renumbered(take(task.train, past)),
        outcomes=task.outcomes.iloc[past].reset_index(drop=True),
        test=renumbered(take(task.test, rows_in(chosen, task.test))),
        layout=Layout(
            (), task.layout.ids.iloc[:0], (), np.empty(0, int), labelling=task.layout.labelling
        ),
        static=task.static[chosen].reset_index(drop=True),
        group_count=1,
    )


def dealing_notes(count: int, series: int) -> list[str]:
    if count == 1:
        return []
    return [
        f"The {series:,} series are dealt into {count} groups, each fitted on its own. Tuning, the "
        "weights and the CV score rest on one group, a random sample."
    ]
