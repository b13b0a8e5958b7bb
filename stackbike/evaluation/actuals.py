"""The actual values of the out-of-fold rows, and scores against them."""

from dataclasses import dataclass

import numpy as np

from stackbike.evaluation.folds import Folds
from stackbike.metrics.metric import TINY, Metric
from stackbike.task.task import Task

RESAMPLES = 1000
RANGE = (0.05, 0.95)


@dataclass(frozen=True, eq=False)
class Actuals:
    metric: Metric
    values: np.ndarray  # rows by targets, in the metric's scale
    weights: np.ndarray  # the same shape
    period: np.ndarray
    fold: np.ndarray

    @classmethod
    def of(cls, task: Task, folds: Folds) -> "Actuals":
        rows = folds.rows
        values = task.metric.to_scale(task.targets[rows])
        weights = np.broadcast_to(task.row_weights(task.train)[rows, None], values.shape)
        return cls(task.metric, values, weights, task.train_periods[rows], folds.numbers)

    def __getitem__(self, rows: np.ndarray | slice) -> "Actuals":
        return Actuals(
            self.metric, self.values[rows], self.weights[rows], self.period[rows], self.fold[rows]
        )

    def score(self, forecast: np.ndarray) -> float:
        return self.metric.score(self.values, forecast, self.weights)

    def by_period(self, per_row: np.ndarray) -> np.ndarray:
        """Weighted sums of a quantity, as periods by targets."""
        period = np.unique(self.period, return_inverse=True)[1]
        return np.column_stack([np.bincount(period, x) for x in (self.weights * per_row).T])

    def period_losses(self, forecast: np.ndarray) -> np.ndarray:
        return self.by_period(self.metric.losses(self.values, forecast))

    def score_range(self, forecast: np.ndarray) -> tuple[float, float]:
        """The middle 90% of scores when whole periods are drawn again."""
        losses = self.period_losses(forecast)
        divisors, count = self.by_period(self.metric.divisors(self.values)), len(losses)
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        scores = self.metric.finish(draws @ losses / np.maximum(draws @ divisors, TINY))
        low, high = np.quantile(scores.mean(axis=1), RANGE)
        return float(low), float(high)
