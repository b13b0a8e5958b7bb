"""The actual values of the out-of-fold rows, and scores against them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stackbike.evaluation.folds import Folds
from stackbike.evaluation.scaling import scaling_of
from stackbike.metrics.metric import TINY, Metric, Scaling
from stackbike.task.task import Task

RESAMPLES = 1000
RANGE = (0.05, 0.95)


@dataclass(frozen=True, eq=False)
class Actuals:
    metric: Metric
    values: np.ndarray  # rows by targets, in the metric's scale
    weights: np.ndarray  # the same shape
    scaling: Scaling
    period: np.ndarray
    fold: np.ndarray
    cutoff: np.ndarray | None = None  # the last period that each row's fold saw, if none is later

    @classmethod
    def of(cls, task: Task, folds: Folds) -> "Actuals":
        rows = folds.rows
        values = task.metric.to_scale(task.targets[rows])
        weights = np.broadcast_to(task.row_weights(task.train)[rows, None], values.shape)
        each = [scaling_of(task, fold.past, task.train.series[fold.held]) for fold in folds.folds]
        scaling = Scaling(*map(np.concatenate, zip(*each, strict=True)))
        cutoffs = np.array([folds.period[fold.past].max() for fold in folds.folds])
        cutoff = cutoffs[folds.numbers] if folds.in_order else None
        return cls(task.metric, values, weights, scaling, folds.period[rows], folds.numbers, cutoff)

    def __getitem__(self, rows: np.ndarray | slice) -> "Actuals":
        scaling = Scaling(*(column[rows] for column in self.scaling))
        cutoff = None if self.cutoff is None else self.cutoff[rows]
        values, weights = self.values[rows], self.weights[rows]
        return Actuals(
            self.metric, values, weights, scaling, self.period[rows], self.fold[rows], cutoff
        )

    @cached_property
    def period_rank(self) -> np.ndarray:
        """Each row's period, counted among those that are present."""
        return np.unique(self.period, return_inverse=True)[1]

    def of_folds(self, numbers: Sequence[int]) -> "Actuals":
        return self[np.isin(self.fold, numbers)]

    def target(self, column: int) -> "Actuals":
        scaling = self.scaling._replace(factor=self.scaling.factor[:, [column]])
        values, weights = self.values[:, [column]], self.weights[:, [column]]
        return replace(self, values=values, weights=weights, scaling=scaling)

    def evidence_for(self, fold: int) -> np.ndarray:
        """The rows that may choose a fold's weights: those before it, if time matters."""
        if self.cutoff is None:
            return self.fold != fold
        return self.period <= self.cutoff[self.fold == fold][0]

    def score(self, forecast: np.ndarray) -> float:
        return self.metric.score(self.values, forecast, self.weights, self.scaling)

    def by_period(self, forecast: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Total losses and their divisors, as periods by targets."""
        losses, divisors = (
            np.column_stack([np.bincount(self.period_rank, column) for column in terms.T])
            for terms in self.metric.terms(self.values, forecast, self.weights, self.scaling)
        )
        return losses, divisors

    def score_range(self, forecast: np.ndarray) -> tuple[float, float]:
        """The middle 90% of scores when whole periods are drawn again."""
        losses, divisors = self.by_period(forecast)
        count = len(losses)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        draws = np.vstack([np.ones(count), draws])
        pooled, *scores = self.metric.finish(
            draws @ losses / np.maximum(draws @ divisors, TINY)
        ).mean(axis=1)
        # A metric that does not simply pool its rows moves in proportion to one that does.
        low, high = np.quantile(scores, RANGE) * self.score(forecast) / (pooled or 1)
        return float(low), float(high)
