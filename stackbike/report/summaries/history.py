"""One target's past, by row and on a regular grid of times."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from stackbike.report.words import step_name
from stackbike.task.task import Task

DAY = np.timedelta64(1, "D")


@dataclass(frozen=True, eq=False)
class History:
    task: Task
    target: str
    day_off: np.ndarray  # for each train row
    series_labels: pd.Index

    @property
    def is_panel(self) -> bool:
        return len(self.task.series_names) > 1

    @property
    def has_hours(self) -> bool:
        return bool(self.task.step < DAY)

    @property
    def has_weekdays(self) -> bool:
        return bool(self.task.step < 7 * DAY)

    @property
    def unit(self) -> str:
        """What `total` measures."""
        return f"{self.target} per {step_name(self.task.step)}"

    @cached_property
    def rows(self) -> pd.DataFrame:
        train, time = self.task.train, pd.DatetimeIndex(self.task.train.time)
        columns = {
            "time": time,
            "hour": time.hour,
            "weekday": time.day_of_week,
            "off": self.day_off,
        }
        value = self.task.outcomes[self.target]
        return pd.DataFrame(columns | {"series": train.series, "value": value})

    @cached_property
    def total(self) -> pd.Series:
        return self.summed(self.rows["value"])

    def summed(self, values: pd.Series) -> pd.Series:
        return sum_series(values.to_numpy(), self.task.train.time, self.task.train.series)

    @cached_property
    def usual(self) -> pd.Series:
        """For each row, the mean of its series at that hour on that kind of day."""
        keys = ["series", "hour", "off"] if self.has_weekdays else ["series"]
        return self.rows.groupby(keys)["value"].transform("mean")

    @cached_property
    def steps(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Rows and their covariates. A panel has one row a time, or size would drown all else."""
        rows, covariates = self.rows, self.task.train.covariates
        if not self.is_panel:
            return rows, covariates
        by_time = covariates.groupby(rows["time"])
        shared = {
            name: by_time[name].mean() if is_numeric_dtype(values) else by_time[name].first()
            for name, values in covariates.items()
            if is_numeric_dtype(values) or by_time[name].nunique().max() == 1
        }
        rows = rows.groupby("time").first().assign(value=self.total, time=self.total.index)
        return rows, pd.DataFrame(shared, rows.index)

    def busiest(self, count: int) -> pd.Index:
        return self.rows.groupby("series")["value"].sum().nlargest(count).index


def sum_series(values: np.ndarray, time: np.ndarray, series: np.ndarray) -> pd.Series:
    """By time, all series together. Rows that repeat a time and series count once."""
    return pd.Series(values).groupby([time, series]).mean().groupby(level=0).sum()


def on_grid(values: pd.Series, step: np.timedelta64) -> pd.Series:
    """With a blank for each absent step. Gaps are rounded one by one, so months fit too."""
    seconds = values.index.to_numpy("datetime64[s]").astype(np.int64)
    gaps = np.diff(seconds, prepend=seconds[0]) / (step / np.timedelta64(1, "s"))
    position = gaps.round().astype(int).cumsum()
    grid = np.arange(position[-1] + 1)
    times = np.interp(grid, position, seconds).round().astype("datetime64[s]")
    return values.groupby(position).mean().reindex(grid).set_axis(pd.DatetimeIndex(times))


def coverage(task: Task) -> pd.DataFrame:
    """For each step of the train period, the series with a train row, a test row, or neither."""
    train, test = task.train, task.test
    inside = (test.time > train.time[0]) & (test.time < train.time[-1])
    time = np.concatenate([train.time, test.time[inside]])
    series = np.concatenate([train.series, test.series[inside]])
    known = pd.Series(train.series).groupby(train.time).nunique()
    either = pd.Series(series).groupby(time).nunique()
    known = on_grid(known.reindex(either.index, fill_value=0), task.step).fillna(0)
    either = on_grid(either, task.step).fillna(0)
    missing = (len(np.unique(series)) - either).clip(lower=0)
    return pd.DataFrame({"train": known, "test": either - known, "missing": missing})


def histogram(samples: dict[str, pd.Series], bins: int = 40) -> pd.DataFrame:
    """Each sample's percentage in shared bins. The outermost values join the end bins."""
    pooled = pd.concat(samples.values()).dropna()
    if not is_numeric_dtype(pooled) or pooled.nunique() <= bins:
        shares = pd.DataFrame({name: x.value_counts(normalize=True) for name, x in samples.items()})
        return 100 * shares.reindex(pooled.value_counts().index[:bins]).fillna(0).sort_index()
    low, high = pooled.quantile([0.001, 0.999], interpolation="nearest")
    width = (high - low) / bins or 1
    middle = low + width / 2
    if (pooled % 1 == 0).all():  # each bin must hold equally many whole numbers
        width = np.ceil(width)
        middle = low + (width - 1) / 2
    shares = pd.DataFrame(
        {
            name: ((x.clip(low, high) - low) // width).value_counts(normalize=True)
            for name, x in samples.items()
        }
    )
    return 100 * shares.fillna(0).sort_index().rename(lambda position: middle + position * width)
