"""Test periods unlike any in training. A CV score cannot speak for them."""

import numpy as np
import pandas as pd

from stackbike.task.calendar import events_on
from stackbike.task.clock import month_of
from stackbike.task.frequency import Frequency
from stackbike.task.task import Rows, Task
from stackbike.text import counted

MARGIN = 0.05  # of a covariate's range


def unfamiliar_periods(task: Task) -> list[str]:
    """One line for each reason, with the periods that it covers."""
    train, known = _by_period(task.train, task.train_periods)
    test, coming = _by_period(task.test, task.test_periods)
    both, reasons = np.concatenate([train, test]), {}
    if task.frequency.has_weekdays:
        seen, events = events_on(task, task.train), events_on(task, task.test)
        unseen = (events >= 0) & ~np.isin(events, pd.unique(seen))
        lacking = pd.Series(unseen).groupby(task.test_periods).any().to_numpy()
        reasons["on or near a holiday or event that training lacks"] = lacking
    if task.frequency.dated:
        seen, months = np.split(month_of(both), [len(train)])
        reasons["in a month that training lacks"] = ~np.isin(months, seen)
    slack = MARGIN * (known.max() - known.min())
    outside = (coming < known.min() - slack) | (coming > known.max() + slack)
    for name, found in outside.items():
        reasons[f"with {name} outside its training range"] = found.to_numpy()
    lines = [_line(task, test[found], why) for why, found in reasons.items() if found.any()]
    if new := len(np.setdiff1d(task.test.series, pd.unique(task.train.series))):
        lines.append(f"{new} series that training lacks")
    return lines


def _by_period(rows: Rows, periods: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
    """Each period's first time, and its mean covariates."""
    first = np.flatnonzero(np.r_[True, periods[1:] != periods[:-1]])  # rows are in time order
    return rows.time[first], rows.covariates.groupby(periods).mean(numeric_only=True)


def _line(task: Task, times: np.ndarray, why: str) -> str:
    first, last = task.frequency.written(period_start(task.frequency, times[[0, -1]]))
    which = first if len(times) == 1 else f"first {first}, last {last}"
    return f"{counted(len(times), task.frequency.period_name)} {why} ({which})"


def period_start(frequency: Frequency, time: np.ndarray) -> np.ndarray:
    """What names a row's period: its date, or a time of day where periods are shorter."""
    return time - (time.view(np.int64) % frequency.cycle).astype("timedelta64[s]")
