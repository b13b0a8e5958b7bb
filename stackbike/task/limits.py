"""Limits on a task's size, checked before anything is built in proportion to them."""

from collections.abc import Sequence

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table

MAX_ROWS = 20_000_000
MAX_COLUMNS = 500
MAX_SERIES_DAYS = 50_000_000
MAX_COVARIATE = 1e30  # features are single precision, and their sums must fit
MAX_GAP_YEARS = 5
MIN_DAYS = 7
MIN_TIMES = 8


def check_size(what: str, size: int, limit: int, fix: str) -> None:
    if size > limit:
        raise StackbikeError(f"Too many {what}: {size:,}, where the limit is {limit:,}. {fix}")


def check_table(table: Table) -> None:
    check_size(f"rows in {table.name}", len(table), MAX_ROWS, "Keep fewer series or years.")
    check_size(f"columns in {table.name}", len(table.columns), MAX_COLUMNS, "Remove some.")


def check_history(name: str, time: np.ndarray) -> None:
    times = np.unique(time)
    days = len(np.unique(times.astype("datetime64[D]")))
    if days < MIN_DAYS or len(times) < MIN_TIMES:
        raise StackbikeError(
            f"{name} has too little history: {len(times)} distinct time(s) on {days} day(s). "
            f"Folds need at least {MIN_TIMES} times on {MIN_DAYS} days. Add more history."
        )


def check_no_stray_time(
    tables: Sequence[Table], times: Sequence[np.ndarray], used: Sequence[np.ndarray]
) -> None:
    """Refuse a time that lies years from the rest, among the rows that `used` marks."""
    every = np.concatenate([time[rows] for time, rows in zip(times, used, strict=True)])
    distinct = np.unique(every)
    gaps = np.diff(distinct) // np.timedelta64(365, "D")
    if gaps.max() < MAX_GAP_YEARS:
        return
    before, after = distinct[gaps.argmax() :][:2]
    earlier = (every <= before).mean()
    if gaps.max() < 5 * MAX_GAP_YEARS and 0.05 < earlier < 0.95:
        return  # two real periods, with a pause between them
    stray = before if earlier < 0.5 else after
    for table, time in zip(tables, times, strict=True):
        if (found := time == stray).any():
            raise StackbikeError(
                f"{table.name}, line {table.line(int(found.argmax()))}: the time {stray.item()} "
                f"is {gaps.max()} years from the rest of the data. Correct or remove that row."
            )


def check_span(time: np.ndarray, series: int) -> None:
    days = int(np.ptp(time) // np.timedelta64(1, "D")) + 1
    what = f"series-days ({series:,} series over {days:,} days)"
    check_size(what, series * days, MAX_SERIES_DAYS, "Check --series, or keep fewer years.")
