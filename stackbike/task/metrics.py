"""Metrics. Each one also sets the scale and the loss that the models and the blender work in."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

RowFunction = Callable[[np.ndarray, np.ndarray], np.ndarray]
TINY = 1e-6


def _even(truth: np.ndarray, guess: np.ndarray) -> np.ndarray:
    return np.ones_like(truth, dtype=float)


def _inverse(size: np.ndarray) -> np.ndarray:
    return np.divide(1.0, size, out=np.zeros_like(size, dtype=float), where=size > TINY)


def _poisson_deviance(truth: np.ndarray, guess: np.ndarray) -> np.ndarray:
    guess = np.maximum(guess, TINY)
    return 2 * (truth * np.log(np.maximum(truth, TINY) / guess) - truth + guess)


@dataclass(frozen=True)
class Metric:
    """The mean over rows of `emphasis * |error| ** power`, in the metric's scale."""

    name: str
    label: str
    power: int
    log: bool = False
    root: bool = False
    emphasis: RowFunction = _even
    exact_loss: RowFunction | None = None  # where the formula above only approximates it
    allows_negative: bool = True
    skips_zeros: bool = False

    def to_scale(self, values: np.ndarray) -> np.ndarray:
        return np.log1p(values) if self.log else values

    def from_scale(self, values: np.ndarray) -> np.ndarray:
        return np.expm1(values) if self.log else values

    def losses(self, truth: np.ndarray, guess: np.ndarray) -> np.ndarray:
        """Each row's loss, for values that are already in the metric's scale."""
        if self.exact_loss:
            return self.exact_loss(truth, guess)
        return self.emphasis(truth, guess) * np.abs(truth - guess) ** self.power

    def counted(self, truth: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Each row's share in the mean, for each target."""
        return weights[:, None] * (
            np.abs(truth) > TINY if self.skips_zeros else np.ones_like(truth)
        )

    def summarise(self, mean_losses: np.ndarray) -> np.ndarray:
        """From mean losses by target, in the last axis, to a score."""
        return (np.sqrt(mean_losses) if self.root else mean_losses).mean(axis=-1)

    def score_scaled(self, truth: np.ndarray, guess: np.ndarray, weights: np.ndarray) -> float:
        counted = self.counted(truth, weights)
        total = (counted * self.losses(truth, guess)).sum(axis=0)
        return float(self.summarise(total / np.maximum(counted.sum(axis=0), TINY)))

    def score(self, truth: np.ndarray, guess: np.ndarray, weights: np.ndarray) -> float:
        """Score raw values, shaped rows by targets. Several targets give their mean score."""
        return self.score_scaled(self.to_scale(truth), self.to_scale(guess), weights)


def _per_truth(truth: np.ndarray, guess: np.ndarray) -> np.ndarray:
    return _inverse(np.abs(truth))


def _per_midpoint(truth: np.ndarray, guess: np.ndarray) -> np.ndarray:
    return 2 * _inverse(np.abs(truth) + np.abs(guess))


def _per_variance(truth: np.ndarray, guess: np.ndarray) -> np.ndarray:
    # The offset keeps rows forecast at zero from taking all the weight.
    return 1 / (np.maximum(guess, 0) + 0.1)


METRICS = {
    metric.name: metric
    for metric in (
        Metric("rmsle", "RMSLE", 2, log=True, root=True, allows_negative=False),
        Metric("weighted_rmsle", "weighted RMSLE", 2, log=True, root=True, allows_negative=False),
        Metric("rmse", "RMSE", 2, root=True),
        Metric("mae", "MAE", 1),
        Metric("mape", "MAPE", 1, emphasis=_per_truth, skips_zeros=True),
        Metric("smape", "SMAPE", 1, emphasis=_per_midpoint),
        Metric(
            "poisson",
            "Poisson deviance",
            2,
            emphasis=_per_variance,
            exact_loss=_poisson_deviance,
            allows_negative=False,
        ),
    )
}
