"""Rows of zero demand for the times that a file leaves out."""

import numpy as np
import pandas as pd

from stackbike.task.frequency import DAY, Frequency
from stackbike.task.keys import determines
from stackbike.task.limits import MAX_ROWS, check_size
from stackbike.task.patterns import find_patterns
from stackbike.task.rows import fixed_order, followed_by, take
from stackbike.task.settings import Settings
from stackbike.task.task import Rows


def excluded(time: np.ndarray, settings: Settings) -> np.ndarray:
    inside = np.zeros(len(time), dtype=bool)
    for first, last in settings.exclude:
        inside |= (time >= np.datetime64(first)) & (time <= np.datetime64(last))
    return inside


def absent_rows(
    train: Rows,
    frequency: Frequency,
    unknown: np.ndarray,
    test_time: np.ndarray,
    settings: Settings,
) -> Rows:
    """The rows that each series lacks from its first day on.

    Demand is not zero but unknown in an outage, in the test file, and at the `unknown` times,
    where the file has an empty target.
    """
    series = int(train.series.max()) + 1
    step = np.timedelta64(DAY if frequency.unit == "business day" else frequency.seconds, "s")
    steps = int(np.ptp(train.time) // step) + 1
    check_size("rows after fill_absent", steps * series, MAX_ROWS, "Turn fill_absent off.")
    grid = train.time[0] + step * np.arange(steps)
    grid_days = grid.astype("datetime64[D]").astype(np.int64)
    test_days = np.setdiff1d(test_time.astype("datetime64[D]").astype(np.int64), train.day)
    absent = grid_days[:, None] >= pd.Series(train.day).groupby(train.series).min().to_numpy()
    absent[(train.time - grid[0]) // step, train.series] = False
    absent[np.isin(grid, np.concatenate([unknown, test_time]))] = False
    absent[np.isin(grid_days, test_days) | excluded(grid, settings)] = False
    at, which = np.nonzero(absent)
    holiday = np.isin(grid_days[at], train.day[train.holiday])
    return Rows(grid[at], which, pd.DataFrame(index=pd.RangeIndex(len(at))), holiday)


def with_zero_rows(train: Rows, outcomes: pd.DataFrame, new: Rows) -> tuple[Rows, pd.DataFrame]:
    """Add the new rows. Their covariates are computed, or else carried on from earlier rows."""
    patterns = find_patterns(train)
    for name, values in train.covariates.items():
        pattern = patterns.get(name)
        filled = pattern.extend(train, values, new) if pattern else _latest(train, values, new)
        new.covariates[name] = filled
    rows = followed_by(train, new)
    outcomes = outcomes.reindex(range(len(rows)), fill_value=0.0)
    order = fixed_order(rows, outcomes)
    return take(rows, order), outcomes.iloc[order].reset_index(drop=True)


def _latest(train: Rows, values: pd.Series, new: Rows) -> pd.Series:
    shared_by_series = determines(train.time, values)
    return pd.merge_asof(
        pd.DataFrame({"time": new.time, "series": new.series}),
        pd.DataFrame({"time": train.time, "series": train.series, "value": values}),
        on="time",
        by=None if shared_by_series else "series",
    )["value"]
