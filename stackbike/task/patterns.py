"""Covariates that follow from the calendar or the series, and so are known for any row."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stackbike.files.codes import determines, joint_codes
from stackbike.task.clock import hour_of, month_of, weekday_of
from stackbike.task.columns import is_numeric
from stackbike.task.frequency import DAY
from stackbike.task.task import Rows
from stackbike.task.vocabulary import CALENDAR, suggests

LEAST_RECURRENCES = 6


def _day_of_month(rows: Rows) -> np.ndarray:
    return (rows.time - rows.time.astype("datetime64[M]")).view(np.int64) // DAY


def day_type(rows: Rows) -> np.ndarray:
    return np.where(np.isin(rows.day, rows.day[rows.holiday]), 7, weekday_of(rows.time))


@dataclass(frozen=True)
class Pattern:
    label: str
    key: Callable[[Rows], np.ndarray]
    # Until its keys come round again, anything measured daily or monthly fits a pattern.
    days_to_show: float = 0

    def extend(self, history: Rows, values: pd.Series, rows: Rows) -> pd.Series:
        """The values for other rows. An unseen key continues a count, or takes the last value."""
        table = values.groupby(self.key(history)).first().dropna()
        keys = self.key(rows)
        if is_numeric(table) and len(table) > 1 and np.ptp(table - table.index) == 0:
            seen_all = np.isin(keys, table.index).all()
            if seen_all or len(table) > 2 or self.label == "the year":
                return pd.Series(keys + (table.iloc[0] - table.index[0]))
        return table.reindex(keys).fillna(values.dropna().iloc[-1]).reset_index(drop=True)


PATTERNS = (
    Pattern("the series", lambda rows: rows.series),
    Pattern("the hour", lambda rows: hour_of(rows.time)),
    Pattern("the time of day", lambda rows: rows.time.astype(np.int64) % DAY),
    Pattern("the weekday", lambda rows: weekday_of(rows.time), 13),
    Pattern("the weekday and holidays", day_type, 13),
    Pattern(
        "the weekday and hour", lambda rows: weekday_of(rows.time) * 24 + hour_of(rows.time), 13
    ),
    Pattern("the day of the month", _day_of_month, 60),
    Pattern("the year", lambda rows: rows.time.astype("datetime64[Y]").astype(np.int64), np.inf),
    Pattern("the month", lambda rows: month_of(rows.time), 450),
    Pattern(
        "the date in the year", lambda rows: month_of(rows.time) * 31 + _day_of_month(rows), 450
    ),
)


def find_patterns(rows: Rows) -> dict[str, Pattern]:
    """The first pattern that each varying covariate follows without exception."""
    found: dict[str, Pattern] = {}
    varying = [name for name, values in rows.covariates.items() if values.nunique() > 1]
    days = np.ptp(rows.time.view(np.int64)) / DAY
    for pattern in PATTERNS:
        waiting = [name for name in varying if name not in found]
        keys = pattern.key(rows) if waiting else np.empty(0)
        fitting = [name for name in waiting if determines(keys, rows.covariates[name])]
        is_shown = fitting and days >= pattern.days_to_show and _recur(keys, rows.time)
        found |= {name: pattern for name in fitting if is_shown or suggests(name, CALENDAR)}
    return found


def _recur(keys: np.ndarray, time: np.ndarray) -> bool:
    """Years of weekly rows may never fall on one date twice, and so put no pattern to the test."""
    return bool(joint_codes([keys, time]).max() + 1 - len(pd.unique(keys)) >= LEAST_RECURRENCES)
