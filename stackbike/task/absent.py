"""Rows of zero demand for the times that a file leaves out."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.codes import determines
from stackbike.files.tables import Table
from stackbike.task.columns import require, widened
from stackbike.task.frequency import DAY, Frequency
from stackbike.task.limits import MAX_ROWS, check_size
from stackbike.task.opening import Opening
from stackbike.task.patterns import find_patterns
from stackbike.task.rows import followed_by, put_in_order
from stackbike.task.schedule import Schedule
from stackbike.task.settings import Settings
from stackbike.task.task import Rows, Task

# The share of a series' rows that a gap follows, closed hours apart. Outages come in few long gaps.
MANY_GAPS, SOME_GAPS = 0.4, 0.1
AT_LEAST_SALE = 0.15  # where this share of rows sells a single unit, other steps sold none
SPARSE_SERIES, SLOW_SELLERS = 0.1, 0.3  # of the series: enough to ask the user, and to be sure
STRAY_ZEROS = 0.01  # of the rows: a file with more writes its zeros out
LEAST_ROWS = 20  # to judge a series by


def require_zero_rows(task: Task, table: Table) -> None:
    """Refuse a log that has rows only for the steps with a sale: its forecast would be too high."""
    gaps, least = _signs_of_a_log(task, table)
    if (gaps >= np.where(least >= AT_LEAST_SALE, SOME_GAPS, MANY_GAPS)).mean() >= SPARSE_SERIES:
        raise StackbikeError(
            f"{table.name} has no row for many {task.frequency.step_name}s, and hardly a zero, "
            "like a log of sales. If an absent row means zero demand, give --fill-absent (the "
            "setting fill_absent). If it means that demand is unknown, give --no-fill-absent."
        )


def asks_for_zeros(task: Task, table: Table) -> bool:
    """Whether the history is a log of small sales, while the test has a row for every step."""
    cells = len(np.unique(task.test.series)) * len(np.unique(task.test.time))
    if len(task.test) < (1 - SOME_GAPS / 2) * cells:
        return False
    gaps, least = _signs_of_a_log(task, table)
    return bool(((gaps >= SOME_GAPS) & (least >= AT_LEAST_SALE)).mean() >= SLOW_SELLERS)


def _signs_of_a_log(task: Task, table: Table) -> tuple[pd.Series, pd.Series]:
    """For each series, the share of rows before a gap, and of rows with its smallest sale."""
    train, frequency, target = task.train, task.frequency, task.targets[:, 0]
    has_blanks = table.numbers(require(table, task.settings.targets[0])).isna().mean() > SOME_GAPS
    if has_blanks or (target == 0).mean() > STRAY_ZEROS or (target < 0).mean() > SOME_GAPS:
        return pd.Series([0.0]), pd.Series([0.0])
    step, schedule = frequency.steps(train.time), Schedule(train, frequency)
    following = schedule.times(train.series, step + 1)
    before_gap = (pd.Series(step).groupby(train.series).diff(-1) < -1).to_numpy()
    before_gap = before_gap & Opening(train, frequency).at(train.series, following)
    least = pd.Series(target).where(target > 0).groupby(train.series).transform("min")
    marks = pd.DataFrame({"gaps": before_gap, "least": target == least}).groupby(train.series)
    shares = marks.mean()[marks.size() >= LEAST_ROWS]
    return shares.gaps, shares.least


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
    if frequency.unit == "business day":  # in a log of sales, a weekend sold nothing too
        frequency = Frequency(DAY, phase=int(train.time[0].view(np.int64)) % DAY)
    series, step = np.arange(train.series.max() + 1), frequency.steps(train.time)
    steps = int(np.ptp(step)) + 1
    check_size("rows after fill_absent", steps * len(series), MAX_ROWS, "Turn fill_absent off.")
    grid = Schedule(train, frequency).times(series, step[0] + np.arange(steps)[:, None])
    starts = pd.Series(train.time).groupby(train.series).min().to_numpy()
    absent = grid.astype("datetime64[D]") >= starts.astype("datetime64[D]")
    absent &= (grid >= train.time[0]) & (grid <= train.time[-1])
    absent[step - step[0], train.series] = False
    at, which = np.nonzero(absent)
    time = grid[at, which]
    day = time.astype("datetime64[D]").view(np.int64)
    test_days = np.setdiff1d(test_time.astype("datetime64[D]").astype(np.int64), train.day)
    is_zero = ~np.isin(time, np.concatenate([unknown, test_time]))
    is_zero &= ~np.isin(day, test_days) & ~excluded(time, settings)
    order = np.flatnonzero(is_zero)[np.argsort(time[is_zero], kind="stable")]
    holiday = np.isin(day[order], train.day[train.holiday])
    return replace(Rows.bare(time[order], which[order]), holiday=holiday)


def with_zero_rows(train: Rows, outcomes: pd.DataFrame, new: Rows) -> tuple[Rows, pd.DataFrame]:
    """Add the new rows. Their covariates are computed, or else carried on from earlier rows."""
    patterns = find_patterns(train)
    for name, stored in train.covariates.items():
        pattern, values = patterns.get(name), widened(stored)
        filled = pattern.extend(train, values, new) if pattern else _latest(train, values, new)
        new.covariates[name] = filled
    rows = followed_by(train, new)
    outcomes = outcomes.reindex(range(len(rows)), fill_value=0.0)
    return put_in_order(rows, outcomes)


def _latest(train: Rows, values: pd.Series, new: Rows) -> pd.Series:
    shared_by_series = determines(train.time, values)
    return pd.merge_asof(
        pd.DataFrame({"time": new.time, "series": new.series}),
        pd.DataFrame({"time": train.time, "series": train.series, "value": values}),
        on="time",
        by=None if shared_by_series else "series",
    )["value"]
