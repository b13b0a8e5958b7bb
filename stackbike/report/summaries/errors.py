"""The blend's errors on held-out rows, for one target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation

from stackbike.metrics.builtin import Metric
from stackbike.report.summaries.history import History, sum_series
from stackbike.report.summaries.models import Blend


@dataclass(frozen=True, eq=False)
class Errors:
    history: History
    rows: pd.DataFrame  # the history's columns, and predicted, residual, loss and weight

    @classmethod
    def of(cls, blend: Blend, history: History) -> "Errors":
        truth, target = blend.truth, history.task.settings.targets.index(history.target)
        actual, guess = truth.values[:, target], blend.held_out[:, target]
        weight = truth.weights[:, target]
        rows = history.rows.iloc[blend.project.folds.rows].assign(
            predicted=truth.metric.from_scale(guess),
            residual=actual - guess,
            loss=weight * truth.metric.losses(actual, guess),
            weight=weight * truth.metric.divisors(actual),
        )
        return cls(history, rows.sort_index())

    @property
    def metric(self) -> Metric:
        return self.history.task.metric

    def by(self, key: str | pd.Series) -> pd.DataFrame:
        """Each group's score, its share of the whole loss, and its mean actual and predicted."""
        groups = self.rows.groupby(key)
        sums, table = groups[["loss", "weight"]].sum(), groups[["value", "predicted"]].mean()
        table["score"] = self.metric.finish((sums["loss"] / sums["weight"]).to_numpy())
        table["share"] = sums["loss"] / (sums["loss"].sum() or 1)
        return table[sums["weight"] > 0]

    def total(self, column: str) -> pd.Series:
        return sum_series(*(self.rows[name].to_numpy() for name in (column, "time", "series")))

    @cached_property
    def days(self) -> pd.DataFrame:
        """With `surprise`: the day's mean residual, in robust standard deviations."""
        day = self.rows["time"].dt.floor("D")
        bias = self.rows["residual"].groupby(day).mean()
        spread = median_abs_deviation(bias, scale="normal") or bias.std() or np.inf
        return self.by(day).assign(surprise=(bias - bias.median()) / spread)
