"""The answers for the out-of-fold rows, and scores against them."""

from dataclasses import dataclass

import numpy as np

from stackbike.features.folds import Folds
from stackbike.task.metrics import Metric
from stackbike.task.task import Task

RESAMPLES = 1000


@dataclass(frozen=True, eq=False)
class Truth:
    metric: Metric
    values: np.ndarray  # rows by targets, in the metric's scale
    weights: np.ndarray
    day: np.ndarray
    fold: np.ndarray

    @classmethod
    def of(cls, task: Task, folds: Folds) -> "Truth":
        rows = folds.rows
        values = task.metric.to_scale(task.targets[rows])
        weights = task.row_weights(task.train.time[rows])
        return cls(task.metric, values, weights, task.train.day[rows], folds.numbers)

    def __getitem__(self, rows: np.ndarray | slice) -> "Truth":
        return Truth(
            self.metric, self.values[rows], self.weights[rows], self.day[rows], self.fold[rows]
        )

    def score(self, guess: np.ndarray) -> float:
        return self.metric.score_scaled(self.values, guess, self.weights)

    def by_day(self, per_row: np.ndarray) -> np.ndarray:
        """Weighted sums of a quantity, as days by targets."""
        day = np.unique(self.day, return_inverse=True)[1]
        weighted = self.metric.counted(self.values, self.weights) * per_row
        return np.column_stack([np.bincount(day, column) for column in weighted.T])

    def daily_losses(self, guess: np.ndarray) -> np.ndarray:
        return self.by_day(self.metric.losses(self.values, guess))

    def score_range(self, guess: np.ndarray) -> tuple[float, float]:
        """The middle 90% of scores when whole days are drawn again."""
        losses, counts = self.daily_losses(guess), self.by_day(np.ones_like(guess))
        days = len(losses)
        draws = np.random.default_rng(0).multinomial(days, np.full(days, 1 / days), RESAMPLES)
        scores = self.metric.summarise(draws @ losses / np.maximum(draws @ counts, 1e-9))
        low, high = np.quantile(scores, [0.05, 0.95])
        return float(low), float(high)
