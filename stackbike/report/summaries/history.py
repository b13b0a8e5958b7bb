"""One target's past, by row and on a regular grid of times."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from stackbike.report.calendar import PageCalendar
from stackbike.stacking.situations import multiplies
from stackbike.store.forecasts import Backtest, Forecast
from stackbike.task.frequency import MONTH
from stackbike.task.keys import series_labels
from stackbike.task.task import Task


@dataclass(frozen=True, eq=False)
class TargetHistory:
    task: Task
    target: str
    day_off: np.ndarray  # for each train row
    series_labels: pd.Index

    @property
    def is_panel(self) -> bool:
        return len(self.task.series_names) > 1

    @property
    def calendar(self) -> PageCalendar:
        return PageCalendar(self.task.frequency)

    @property
    def column(self) -> int:
        return self.task.settings.targets.index(self.target)

    @property
    def unit(self) -> str:
        """What `total` measures."""
        return f"{self.target} per {self.task.frequency}"

    @cached_property
    def rows(self) -> pd.DataFrame:
        """With a column for each of `cycles`. A step or period goes by the first time in it."""
        train = self.task.train
        return self.calendar.cycles(train.time).assign(
            time=_first_in(self.task.frequency.steps(train.time), train.time),
            period=_first_in(self.task.train_periods, train.time),
            off=self.day_off & self.task.frequency.has_weekdays,
            series=train.series,
            value=self.task.outcomes[self.target],
        )

    def tested(self, test: Backtest) -> pd.DataFrame:
        """The rows of a backtest, with their predictions."""
        return self.rows.iloc[test.rows].assign(**self._predictions(test))

    def ahead(self, forecast: Forecast) -> pd.DataFrame:
        """A forecast's times, series and predictions. A series that the task lacks comes last."""
        time = _first_in(self.task.frequency.steps(forecast.time), forecast.time)
        names = pd.Index([*self.task.series_names, *pd.unique(forecast.series)]).unique()
        series = names.get_indexer(forecast.series)
        return pd.DataFrame({"time": time, "series": series, **self._predictions(forecast)})

    def _predictions(self, source: Forecast | Backtest) -> dict[str, np.ndarray]:
        """Of two or more quantiles, the outer are `low` and `high`."""
        columns = {"predicted": source.values}
        if len(source.levels) > 1:
            columns |= {"low": source.quantiles[0], "high": source.quantiles[-1]}
        return {name: values[:, self.column] for name, values in columns.items()}

    @cached_property
    def cycles(self) -> list[str]:
        """Shortest first. Years and numbered periods have none."""
        return list(self.calendar.cycles(self.task.train.time[:0]))

    @cached_property
    def steps(self) -> pd.DataFrame:
        """The rows of all series together."""
        return self.rows.groupby("time").first().assign(value=total(self.rows, "value"))

    @property
    def total(self) -> pd.Series:
        return self.steps["value"]

    def mean_by(self, *keys: str | pd.Index) -> pd.Series:
        """Of the total."""
        return self.steps.groupby(list(keys), observed=True)["value"].mean()

    @cached_property
    def multiplies(self) -> bool:
        """Whether shares and percentages make sense. A few refunds do not stop that."""
        return multiplies(self.rows["value"].to_numpy())

    @property
    def alike(self) -> dict[str, str]:
        """The columns that set what is usual for a row, in words."""
        step = self.task.frequency
        keys = {"hour": "hour"} if step.subdaily else {}
        if step.has_weekdays:
            keys["off"] = "kind of day"
        if step.dated and step.seconds < MONTH:
            keys["month"] = "month of the year"
        return keys

    @cached_property
    def usual(self) -> pd.Series:
        """For each row, the mean of its series among the rows that are `alike`."""
        return self.rows.groupby(["series", *self.alike], observed=True)["value"].transform("mean")

    @cached_property
    def step_covariates(self) -> pd.DataFrame:
        """Beside `steps`: numbers averaged over the series, and the text that they share."""
        covariates = self.task.train.covariates
        by_time = covariates.groupby(self.rows["time"])
        shared = {
            name: by_time[name].mean() if is_numeric_dtype(values) else by_time[name].first()
            for name, values in covariates.items()
            if is_numeric_dtype(values) or not self.is_panel or by_time[name].nunique().max() == 1
        }
        return pd.DataFrame(shared, self.steps.index)

    def busiest(self, count: int) -> pd.Index:
        return self.rows.groupby("series")["value"].sum().nlargest(count).index


def _first_in(group: np.ndarray, time: np.ndarray) -> pd.Series:
    return pd.Series(time).groupby(group).transform("min")


def labelled(task: Task, names: Mapping[str, str]) -> pd.Index:
    """Each series' label, or a zone's name where `names` has one."""
    return pd.Index(map(names.get, task.series_names, series_labels(task.series_keys)))


def total(rows: pd.DataFrame, column: str) -> pd.Series:
    """By time, all series together. Rows that repeat a time and series count once."""
    return rows.groupby(["time", "series"])[column].mean().groupby("time").sum()


def actual_and_predicted(rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"actual": total(rows, "value"), "predicted": total(rows, "predicted")})


def absences(task: Task) -> tuple[pd.Series, int]:
    """For each step of the train period, the series with no row in any file; and all series."""
    train, test = task.train, task.test
    inside = (test.time > train.time[0]) & (test.time < train.time[-1])
    time = np.concatenate([train.time, test.time[inside]])
    rows = pd.DataFrame({"time": time, "series": np.r_[train.series, test.series[inside]]})
    present = rows.groupby(task.frequency.steps(time)).agg({"time": "min", "series": "nunique"})
    count = rows["series"].nunique()
    on_grid = PageCalendar(task.frequency).on_grid(present.set_index("time")["series"])
    return count - on_grid.fillna(0), count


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
