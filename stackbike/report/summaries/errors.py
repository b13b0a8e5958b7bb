"""The blend's errors on held-out rows, for one target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.stats import median_abs_deviation

from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import Folds
from stackbike.metrics.metric import Metric
from stackbike.metrics.own import OwnScore
from stackbike.report.summaries.history import TargetHistory


@dataclass(frozen=True, eq=False)
class HeldOutErrors:
    history: TargetHistory
    # The history's columns, and predicted, residual, loss and weight. Folds may overlap, and a
    # row then comes once for each fold that held it out, as it does in the blend's score.
    rows: pd.DataFrame

    @classmethod
    def of(cls, history: TargetHistory, folds: Folds, scaled: np.ndarray) -> "HeldOutErrors":
        metric, target = history.task.metric, history.column
        actuals = Actuals.of(history.task, folds)
        loss, weight = metric.terms(actuals.values, scaled, actuals.weights, actuals.scaling)
        rows = history.rows.iloc[folds.rows].assign(
            predicted=metric.from_scale(scaled[:, target]),
            residual=(actuals.values - scaled)[:, target],
            loss=loss[:, target],
            weight=weight[:, target],
        )
        return cls(history, rows.reset_index(drop=True))

    @property
    def metric(self) -> Metric:
        """The one whose losses these are. A user's function has none for a single row."""
        metric = self.history.task.metric
        return metric.trained_as if isinstance(metric, OwnScore) else metric

    def by(self, key: str | pd.Series) -> pd.DataFrame:
        """Each group's score, its share of the whole loss, and its mean actual and predicted."""
        groups = self.rows.groupby(key, observed=True)
        sums, table = groups[["loss", "weight"]].sum(), groups[["value", "predicted"]].mean()
        table["score"] = self.metric.finish((sums["loss"] / sums["weight"]).to_numpy())
        table["share"] = sums["loss"] / (sums["loss"].sum() or 1)
        return table[sums["weight"] > 0]

    @cached_property
    def periods(self) -> pd.DataFrame:
        """With `surprise`: the period's mean residual, in robust standard deviations."""
        bias = self.rows.groupby("period")["residual"].mean()
        spread = median_abs_deviation(bias, scale="normal") or bias.std() or np.inf
        return self.by("period").assign(surprise=((bias - bias.median()) / spread).fillna(0))
