"""The rows around those to predict, over which models average a covariate such as rain."""

from dataclasses import replace

import numpy as np

from stackbike.task.columns import is_amount, is_numeric
from stackbike.task.frequency import DAY
from stackbike.task.rows import fixed_order, followed_by, take
from stackbike.task.task import Rows, Task

STEPS_AVERAGED = 3  # where a step is a day or longer
ROWS_EXAMINED = 200_000  # the history's last
RARE = 0.05  # a window is short if fewer of the history's are as short
SERIES_APART = 10**7 * DAY  # longer than any history


def with_surroundings(task: Task, own: Task) -> tuple[Task, np.ndarray]:
    """With the test file's other rows for each series that it meets; and where its own now lie."""
    asked, others = task.test, own.test
    if not own.settings.test or not any(is_numeric(x) for _, x in asked.covariates.items()):
        return task, np.arange(len(asked))
    at, reach = _places(others), _reach(task)
    is_near = _count(_places(asked), at - reach, at + reach + 1) > 0
    is_near &= others.series <= task.train.series.max()  # each task numbers new series its own way
    is_added = np.isin(others.series, others.series[is_near]) & ~np.isin(at, _places(asked))
    rows = followed_by(asked, take(others, np.flatnonzero(is_added)))
    order = fixed_order(rows)
    return replace(task, test=take(rows, order)), np.argsort(order)[: len(asked)]


def lacking_surroundings(task: Task, widened: Task, own: Task) -> list[str]:
    """A note on rows that have fewer around them than is usual, and than the test file gives."""
    recent = take(task.train, np.arange(len(task.train))[-ROWS_EXAMINED:])
    if not _has_averaged_covariate(recent, subdaily=task.frequency.subdaily):
        return []
    asked, history = _places(task.test), _places(recent)
    usual = np.quantile(_count(history, *_windows(history, task)), RARE)
    given = np.concatenate([_places(task.train), _places(widened.test)])
    is_short = _count(given, *_windows(asked, task)) < usual
    if own.settings.test:
        is_short &= ~np.isin(asked, _places(own.test))
    if not is_short.any():
        return []
    lacking = "the rest of their day" if _spans_the_day(task) else "the steps just before them"
    return [
        f"{is_short.sum():,} row(s) come without {lacking}, over which models average the "
        "covariates. Give those rows too, or the values may be some percent off."
    ]


def _has_averaged_covariate(rows: Rows, *, subdaily: bool) -> bool:
    numbers = rows.covariates.select_dtypes("number")
    if subdaily:
        return bool((numbers.groupby(_places(rows) // DAY).nunique() > 1).any(axis=None))
    return any(is_amount(values) for _, values in numbers.items())


def _spans_the_day(task: Task) -> bool:
    return task.frequency.subdaily and not task.settings.past_only


def _windows(places: np.ndarray, task: Task) -> tuple[np.ndarray, np.ndarray]:
    if _spans_the_day(task):
        return places // DAY * DAY, (places // DAY + 1) * DAY
    return places + 1 - _reach(task), places + 1


def _reach(task: Task) -> int:
    return DAY if task.frequency.subdaily else STEPS_AVERAGED * task.frequency.seconds


def _places(rows: Rows) -> np.ndarray:
    """Seconds, with the series laid end to end."""
    return rows.series.astype(np.int64) * SERIES_APART + rows.time.view(np.int64)


def _count(places: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    places = np.unique(places)
    return np.searchsorted(places, ends) - np.searchsorted(places, starts)
