"""What a table learner is given, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from stackbike.models.family import Params

Loss = Literal["squared", "absolute", "poisson", "tweedie"]
Model = Callable[[np.ndarray], np.ndarray]  # from features to predictions
TWEEDIE_POWER = 1.3  # between Poisson counts at 1 and gamma amounts at 2
LEAST_RECENCY = 0.02  # the weight that the oldest rows keep
SMALL_ERROR = 0.2  # of the mean error, below which an absolute loss is treated as a squared one


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A plain regression, with a target of about unit size and weights of mean 1."""

    features: np.ndarray
    target: np.ndarray
    weights: np.ndarray
    loss: Loss

    def fit(self, estimator: Any) -> Model:
        """With a scikit-learn estimator."""
        return estimator.fit(self.features, self.target, sample_weight=self.weights).predict

    def reweighted(self, predicted: np.ndarray) -> np.ndarray:
        """Weights under which least squares moves from these predictions toward the loss."""
        if self.loss != "absolute":
            return self.weights
        error = np.abs(self.target - predicted)
        weights = self.weights / np.maximum(error, SMALL_ERROR * error.mean() + 1e-9)
        return weights / weights.mean()


Learner = Callable[[TrainingSet, Params, int], Model]


def chunks(table: np.ndarray, rows: int = 20_000) -> list[np.ndarray]:
    """So that a model which widens its features needs little memory."""
    return np.array_split(table, len(table) // rows + 1)
