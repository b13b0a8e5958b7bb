"""Limits on a task's size, checked before anything is built in proportion to them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.task.frequency import DAY, Frequency

MAX_ROWS = 80_000_000
MAX_COLUMNS = 500
MAX_SERIES_PERIODS = 100_000_000
MAX_COVARIATE = 1e30  # features are single precision, and their sums must fit
MAX_GAP_DAYS, MAX_GAP_STEPS = 5 * 366, 50  # of a gap or a horizon: whichever is longer
MIN_TIMES = 8  # for folds
# A gap is a pause, and no mistyped year, with this share of the rows on each side of it and up
# to this many times the longest length.
BESIDE_A_PAUSE, LONGEST_PAUSE = 0.05, 5


def check_size(what: str, size: int, limit: int, fix: str) -> None:
    if size > limit:
        raise StackbikeError(f"Too many {what}: {size:,}, where the limit is {limit:,}. {fix}")


def check_table(table: Table) -> None:
    check_size(f"rows in {table.name}", len(table), MAX_ROWS, "Keep fewer series or years.")
    check_size(f"columns in {table.name}", len(table.columns), MAX_COLUMNS, "Remove some.")


def check_history(name: str, time: np.ndarray) -> None:
    if (times := len(pd.unique(time))) < MIN_TIMES:
        raise StackbikeError(
            f"{name} has too little history: {times} distinct time(s), where folds need at least "
            f"{MIN_TIMES}. Add more history."
        )


def longest_gap(frequency: Frequency) -> int:
    """In seconds."""
    return max(MAX_GAP_DAYS * DAY, MAX_GAP_STEPS * frequency.seconds)


def check_strays(
    tables: Sequence[Table], times: Sequence[np.ndarray], frequency: Frequency
) -> None:
    """Refuse a time that lies far from the rest."""
    distinct = np.unique(np.concatenate([pd.unique(time) for time in times]))
    gaps = np.diff(distinct).view(np.int64) / longest_gap(frequency)
    if gaps.max() < 1:
        return
    before, after = distinct[gaps.argmax() :][:2]
    earlier = sum((time <= before).sum() for time in times) / sum(map(len, times))
    if gaps.max() < LONGEST_PAUSE and BESIDE_A_PAUSE < earlier < 1 - BESIDE_A_PAUSE:
        return
    stray = before if earlier < 0.5 else after
    for table, time in zip(tables, times, strict=True):
        if (found := time == stray).any():
            raise StackbikeError(
                f"{table.name}, line {table.line(int(found.argmax()))}: the time "
                f"{frequency.written(time[found])[0]} lies far from the rest of the data. "
                "Correct or remove that row."
            )


def check_grid(series: int, times: Sequence[np.ndarray], frequency: Frequency) -> None:
    """Models lay every series over all the periods. Each of `times` is sorted."""
    ends = np.concatenate([time[[0, -1]] for time in times])
    periods = int(np.ptp(frequency.periods(ends))) + 1
    what = f"{frequency.period_name}s in all series ({series:,} series of {periods:,})"
    check_size(what, series * periods, MAX_SERIES_PERIODS, "Check --series, or keep less history.")
