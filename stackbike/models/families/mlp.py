"""A small multilayer perceptron."""

import warnings

import numpy as np

from stackbike.features.encoders import standardised
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.residuals import residual_training_set

BATCH = 128
SNAPSHOTS = 6
FULL_EPOCH_ROWS, EPOCH_DECAY = 10_000, 0.7  # larger tables need fewer passes


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    training = residual_training_set(problem, params, standardised)
    features, rows = np.ascontiguousarray(training.features), len(training.target)
    network = MLPRegressor(
        hidden_layer_sizes=(params["units"], params["units"] // 2),
        alpha=params["alpha"],
        learning_rate_init=params["learning_rate"],
        batch_size=min(BATCH, rows),
        random_state=np.random.RandomState(seed),
    )
    # The last passes are averaged, which cancels the noise of the gradient steps at no cost.
    epochs = max(3, round(params["epochs"] * min(1, FULL_EPOCH_ROWS / rows) ** EPOCH_DECAY))
    snapshots = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for remaining in reversed(range(epochs)):
            network.partial_fit(features, training.target, sample_weight=training.weights)
            if remaining < min(SNAPSHOTS, epochs / 2):
                snapshots.append(network.predict(training.future))
    return training.to_forecast(np.mean(snapshots, axis=0))


def cost(params: Params) -> float:
    return 0.03 + params["epochs"] * (params["units"] + 100) * 8e-5


FAMILY = structural_family(predict, cost=cost)
