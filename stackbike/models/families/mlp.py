"""A small multilayer perceptron."""

import warnings
from copy import deepcopy

import numpy as np

from stackbike.features.encoders import standardised
from stackbike.models.family import Params
from stackbike.models.tabular.residuals import residual_family
from stackbike.models.tabular.training import Model, TrainingSet

LEAST_BATCH, MOST_BATCHES = 128, 200
LEAST_EPOCHS, SNAPSHOTS = 3, 6
FULL_EPOCH_ROWS, EPOCH_DECAY = 10_000, 0.7  # larger tables need fewer passes


def fit(training: TrainingSet, params: Params, seed: int) -> Model:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    features, rows = np.ascontiguousarray(training.features), len(training.target)
    network = MLPRegressor(
        hidden_layer_sizes=(params["units"], params["units"] // 2),
        alpha=params["alpha"],
        learning_rate_init=params["learning_rate"],
        batch_size=min(max(LEAST_BATCH, rows // MOST_BATCHES), rows),
        random_state=np.random.RandomState(seed),
    )
    share = min(1, FULL_EPOCH_ROWS / rows) ** EPOCH_DECAY
    epochs = max(LEAST_EPOCHS, round(params["epochs"] * share))
    # The last passes are averaged, which cancels the noise of the gradient steps at no cost.
    snapshots, weights = [], training.weights
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for remaining in reversed(range(epochs)):
            network.partial_fit(features, training.target, sample_weight=weights)
            if remaining < min(SNAPSHOTS, epochs / 2):
                snapshots.append(deepcopy(network))
            if training.loss == "absolute":
                weights = training.reweighted(network.predict(features))
    return lambda features: np.mean([each.predict(features) for each in snapshots], axis=0)


def cost(params: Params) -> float:
    return 0.03 + params["epochs"] * (params["units"] + 100) * 8e-5


FAMILY = residual_family(fit, standardised, cost)
