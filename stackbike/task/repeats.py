"""Several rows for one series and time: order lines to add up, or readings to average."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.task.clock import LAST_REPEATED_HOUR, hour_of
from stackbike.task.columns import is_numeric
from stackbike.task.keys import series_in_words
from stackbike.task.rows import take
from stackbike.task.task import Rows, Task


def repeated(rows: Rows) -> np.ndarray:
    """Which rows, in their fixed order, have the time and series of the row before."""
    return np.r_[False, (rows.time[1:] == rows.time[:-1]) & (rows.series[1:] == rows.series[:-1])]


def merged(rows: Rows, outcomes: pd.DataFrame, how: str) -> tuple[Rows, pd.DataFrame]:
    """One row for each series and time. Other numbers are averaged; text takes its first value."""
    cell = np.cumsum(~repeated(rows))
    first = take(rows, np.flatnonzero(~repeated(rows)))
    for name, values in rows.covariates.items():
        grouped = values.groupby(cell)
        first.covariates[name] = (grouped.mean() if is_numeric(values) else grouped.first()).array

    def mean(values: np.ndarray | None) -> np.ndarray | None:
        if values is None:
            return None
        means = pd.DataFrame(values).groupby(cell).mean().to_numpy(values.dtype)
        return means.reshape(-1, *values.shape[1:])

    holiday = np.bincount(cell, rows.holiday)[1:] > 0
    first = replace(first, holiday=holiday, past=mean(rows.past), weight=mean(rows.weight))
    return first, outcomes.groupby(cell).agg(how).reset_index(drop=True)


def require_a_choice(task: Task, file: str) -> None:
    """With no test file to show whether rows or their totals are wanted, the user must say."""
    again = repeated(task.train)
    if task.settings.test or task.settings.repeats or not again.any():
        return
    time = task.train.time[again]
    days, years = (len(np.unique(time.astype(f"datetime64[{unit}]"))) for unit in "DY")
    if task.frequency.subdaily and days == years and hour_of(time).max() <= LAST_REPEATED_HOUR:
        return  # the hour that comes twice a year when clocks go back
    keys = task.series_keys.iloc[task.train.series[again][:1]]
    where = "".join(f" in {name}" for name in series_in_words(keys))
    raise StackbikeError(
        f"{file} has {again.sum():,} row(s) that repeat a time of their series, such as "
        f"{task.frequency.written(time[:1])[0]}{where}. Say what they are: --repeats sum for parts "
        "of a total, --repeats mean for several readings, or --repeats keep to forecast one such "
        "row. If a column tells them apart, name it with --series."
    )
