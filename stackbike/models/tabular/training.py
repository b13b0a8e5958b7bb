"""What a table learner is given."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """A plain regression, with a target of variance 1 and weights of mean 1."""

    features: np.ndarray
    target: np.ndarray
    weights: np.ndarray
    future: np.ndarray
    absolute: bool  # whether the loss should be the absolute error
    offset: np.ndarray
    unit: np.ndarray

    def to_forecast(self, predicted: np.ndarray) -> np.ndarray:
        """From predictions of `target` for the future rows to the metric's scale."""
        return self.offset + self.unit * predicted

    def fit_predict(self, estimator: Any) -> np.ndarray:
        """Fit a scikit-learn estimator, and forecast with it."""
        estimator.fit(self.features, self.target, sample_weight=self.weights)
        return self.to_forecast(estimator.predict(self.future))
