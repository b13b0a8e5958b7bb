"""A small multilayer perceptron, trained by Adam on weighted squared error.

scikit-learn's takes row weights only from 1.7, which notebooks lack, and is slower.
"""

from itertools import pairwise

import numpy as np

from stackbike.features.encoders import standardised
from stackbike.models.family import Params
from stackbike.models.tabular.residuals import residual_family
from stackbike.models.tabular.training import Model, TrainingSet

LEAST_BATCH, MOST_BATCHES = 128, 200
LEAST_EPOCHS, SNAPSHOTS = 3, 6
FULL_EPOCH_ROWS, EPOCH_DECAY = 10_000, 0.7  # larger tables need fewer passes
MEAN_DECAY, SQUARE_DECAY, EPSILON = 0.9, 0.999, 1e-8  # Adam's usual settings


def fit(training: TrainingSet, params: Params, seed: int) -> Model:
    features, rows = np.ascontiguousarray(training.features), len(training.target)
    random = np.random.RandomState(seed)
    widths = (features.shape[1], params["units"], params["units"] // 2, 1)
    network = Network([_random_layer(random, *shape, features.dtype) for shape in pairwise(widths)])
    adam = Adam(network.values, params["learning_rate"])
    batch_size = max(LEAST_BATCH, rows // MOST_BATCHES)
    share = min(1, FULL_EPOCH_ROWS / rows) ** EPOCH_DECAY
    epochs = max(LEAST_EPOCHS, round(params["epochs"] * share))
    # The last passes are averaged, which cancels the noise of the gradient steps at no cost.
    snapshots, weights = [], training.weights
    for remaining in reversed(range(epochs)):
        for batch in np.split(random.permutation(rows), range(batch_size, rows, batch_size)):
            cases = features[batch], training.target[batch], weights[batch].astype(features.dtype)
            adam.step(network.gradient(*cases, penalty=params["alpha"]))
        if remaining < min(SNAPSHOTS, epochs / 2):
            snapshots.append(Network(network.layers))
        if training.loss == "absolute":
            weights = training.reweighted(network.predict(features))
    return lambda features: np.mean([each.predict(features) for each in snapshots], axis=0)


def cost(params: Params) -> float:
    return 0.03 + params["epochs"] * (params["units"] + 100) * 3e-5


def _random_layer(
    random: np.random.RandomState, inputs: int, outputs: int, dtype: np.dtype
) -> np.ndarray:
    bound = np.sqrt(6 / (inputs + outputs))  # Glorot's
    return random.uniform(-bound, bound, (inputs + 1, outputs)).astype(dtype)


class Network:
    """Rectified layers and a linear output. A layer's last row holds its intercepts."""

    def __init__(self, layers: list[np.ndarray]) -> None:
        # The layers are views of one vector, so that a step moves them all at once.
        self.values = np.concatenate(layers, axis=None)
        parts = np.split(self.values, np.cumsum([layer.size for layer in layers[:-1]]))
        self.layers = [part.reshape(old.shape) for part, old in zip(parts, layers, strict=True)]

    def predict(self, features: np.ndarray) -> np.ndarray:
        return self._activations(features)[-1][:, 0]

    def gradient(
        self, features: np.ndarray, target: np.ndarray, weights: np.ndarray, penalty: float
    ) -> np.ndarray:
        """Of the squared error, with a ridge penalty on all but the intercepts."""
        *inputs, output = self._activations(features)
        error = (output - target[:, None]) * weights[:, None]
        parts: list[np.ndarray] = []
        for layer, seen in zip(self.layers[::-1], inputs[::-1], strict=True):
            parts[:0] = seen.T @ error + penalty * layer[:-1], error.sum(axis=0)
            if seen is not features:
                error = np.dot(error, layer[:-1].T) * (seen > 0)
        return np.concatenate(parts, axis=None) / weights.sum()

    def _activations(self, features: np.ndarray) -> list[np.ndarray]:
        found = [features]
        for layer in self.layers:
            values = found[-1] @ layer[:-1]
            values += layer[-1]
            found.append(values if layer is self.layers[-1] else np.maximum(values, 0, out=values))
        return found


class Adam:
    def __init__(self, values: np.ndarray, learning_rate: float) -> None:
        self.values, self.learning_rate, self.steps = values, learning_rate, 0
        self.mean, self.square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: np.ndarray) -> None:
        self.steps += 1
        self.mean = MEAN_DECAY * self.mean + (1 - MEAN_DECAY) * gradient
        self.square = SQUARE_DECAY * self.square + (1 - SQUARE_DECAY) * gradient**2
        rate = self.learning_rate * np.sqrt(1 - SQUARE_DECAY**self.steps)
        rate /= 1 - MEAN_DECAY**self.steps
        self.values -= rate * self.mean / (np.sqrt(self.square) + EPSILON)


FAMILY = residual_family(fit, standardised, cost)
