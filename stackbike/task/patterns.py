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

LEAST_RECURRENCES = 6  # times that repeat an earlier time's key, and so could break the pattern
TWO_WEEKS, TWO_MONTHS, FIFTEEN_MONTHS = 13, 60, 450  # in days from the first row to the last
HOLIDAY_TYPE = 7  # after the weekdays


def _day_of_month(rows: Rows) -> np.ndarray:
    return (rows.time - rows.time.astype("datetime64[M]")).view(np.int64) // DAY


def _hour_of_week(rows: Rows) -> np.ndarray:
    return weekday_of(rows.time) * 24 + hour_of(rows.time)


def _date_in_year(rows: Rows) -> np.ndarray:
    return month_of(rows.time) * 31 + _day_of_month(rows)


def _year(rows: Rows) -> np.ndarray:
    return rows.time.astype("datetime64[Y]").astype(np.int64)


def day_type(rows: Rows) -> np.ndarray:
    """The weekday, or a type of its own for a day that any row marks as a holiday."""
    return np.where(np.isin(rows.day, rows.day[rows.holiday]), HOLIDAY_TYPE, weekday_of(rows.time))


@dataclass(frozen=True)
class Pattern:
    label: str
    key: Callable[[Rows], np.ndarray]
    # Until its keys come round again, anything measured daily or monthly fits a pattern.
    days_to_show: float = 0
    counts_on: bool = False  # whether two keys are enough to show a count

    def extend(self, history: Rows, values: pd.Series, rows: Rows) -> pd.Series:
        """The values for other rows. An unseen key continues a count, or takes the last value."""
        table = values.groupby(self.key(history)).first().dropna()
        keys = self.key(rows)
        if is_numeric(table) and len(table) > 1 and np.ptp(table - table.index) == 0:
            seen_all = np.isin(keys, table.index).all()
            if seen_all or len(table) > 2 or self.counts_on:
                return pd.Series(keys + (table.iloc[0] - table.index[0]))
        return table.reindex(keys).fillna(values.dropna().iloc[-1]).reset_index(drop=True)


PATTERNS = (
    Pattern("the series", lambda rows: rows.series),
    Pattern("the hour", lambda rows: hour_of(rows.time)),
    Pattern("the time of day", lambda rows: rows.time.astype(np.int64) % DAY),
    Pattern("the weekday", lambda rows: weekday_of(rows.time), TWO_WEEKS),
    Pattern("the weekday and holidays", day_type, TWO_WEEKS),
    Pattern("the weekday and hour", _hour_of_week, TWO_WEEKS),
    Pattern("the day of the month", _day_of_month, TWO_MONTHS),
    Pattern("the year", _year, np.inf, counts_on=True),
    Pattern("the month", lambda rows: month_of(rows.time), FIFTEEN_MONTHS),
    Pattern("the date in the year", _date_in_year, FIFTEEN_MONTHS),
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
