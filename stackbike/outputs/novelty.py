"""Test days unlike any in training. A CV score cannot speak for them."""

import numpy as np

from stackbike.task.calendar import events_on
from stackbike.task.clock import month_of
from stackbike.task.task import Rows, Task

MARGIN = 0.05  # of a covariate's range


def unfamiliar_days(task: Task) -> list[str]:
    """One line for each reason, with the days that it covers."""
    train_days, test_days = np.unique(task.train.day), np.unique(task.test.day)
    both = np.concatenate([train_days, test_days])
    seen, events = np.split(events_on(task.settings, both), [len(train_days)])
    seen_months, months = np.split(month_of(both.astype("datetime64[D]")), [len(train_days)])
    reasons = {
        "on or near a holiday or event that training lacks": (events >= 0) & ~np.isin(events, seen),
        "in a month that training lacks": ~np.isin(months, seen_months),
    }
    known, coming = _daily_means(task.train), _daily_means(task.test)
    for name in known:
        low, high = np.nanmin(known[name]), np.nanmax(known[name])
        slack = MARGIN * (high - low)
        outside = (coming[name] < low - slack) | (coming[name] > high + slack)
        reasons[f"with {name} outside its training range"] = outside
    lines = [_line(test_days[found], why) for why, found in reasons.items() if found.any()]
    if new := len(np.setdiff1d(task.test.series, task.train.series)):
        lines.append(f"{new} series that training lacks")
    return lines


def _daily_means(rows: Rows) -> dict[str, np.ndarray]:
    means = rows.covariates.select_dtypes("number").groupby(rows.day).mean()
    return {str(name): column.to_numpy() for name, column in means.items()}


def _line(days: np.ndarray, why: str) -> str:
    dates = days.astype("datetime64[D]").astype(str)
    if len(dates) == 1:
        return f"1 day {why} ({dates[0]})"
    return f"{len(dates)} days {why} (first {dates[0]}, last {dates[-1]})"
