"""Operations on `Rows`: their fixed order, their step, and taking some of them."""

import numpy as np
import pandas as pd

from stackbike.task.frequency import Frequency
from stackbike.task.keys import joint_codes
from stackbike.task.task import Rows

DAY = np.timedelta64(86_400, "s")
MONTH = np.timedelta64(2_629_746, "s")  # on average


def take(rows: Rows, positions: np.ndarray) -> Rows:
    covariates = rows.covariates.iloc[positions].reset_index(drop=True)
    return Rows(rows.time[positions], rows.series[positions], covariates, rows.holiday[positions])


def fixed_order(rows: Rows, outcomes: pd.DataFrame | None = None) -> np.ndarray:
    """Positions by time, series and content, so that a file's row order leaves no trace."""
    rank = joint_codes([rows.time, rows.series])
    if rank.max() + 1 < len(rows):
        content = pd.concat([rows.covariates, outcomes], axis=1)
        rank = joint_codes([rank, rows.holiday, *(column for _, column in content.items())])
    return np.argsort(rank, kind="stable")


def usual_step(rows: Rows) -> np.timedelta64:
    """The commonest time from one row of a series to the next, for rows in their fixed order."""
    order = np.argsort(rows.series, kind="stable")
    steps = np.diff(rows.time[order])[np.diff(rows.series[order]) == 0]
    steps = steps[steps > np.timedelta64(0, "s")]
    distinct, counts = np.unique(
        steps if len(steps) else np.diff(np.unique(rows.time)), return_counts=True
    )
    return distinct[counts.argmax()]


def months_apart(rows: Rows, step: np.timedelta64) -> int:
    """The step in calendar months, or 0 if it is a fixed length, as four weeks are."""
    if step < 28 * DAY:
        return 0
    dates = pd.DatetimeIndex(rows.time)
    return round(step / MONTH) if dates.day.nunique() == 1 or dates.is_month_end.all() else 0


def find_frequency(rows: Rows) -> Frequency:
    step = usual_step(rows)
    if months := months_apart(rows, step):
        return Frequency(months, "month")
    seconds = int(step.astype(np.int64))
    return Frequency(seconds, phase=int(rows.time[0].astype(np.int64)) % seconds)
