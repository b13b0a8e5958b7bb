"""A small multilayer perceptron."""

import warnings

import numpy as np

from stackbike.features.problem import Problem
from stackbike.features.table import standardised
from stackbike.models.family import Family, Params
from stackbike.models.tabular import make_lesson

BATCH = 128
SNAPSHOTS = 6


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.neural_network import MLPRegressor

    lesson = make_lesson(problem, params, standardised)
    features, rows = np.ascontiguousarray(lesson.features), len(lesson.target)
    network = MLPRegressor(
        hidden_layer_sizes=(params["units"], params["units"] // 2),
        alpha=params["alpha"],
        learning_rate_init=params["learning_rate"],
        batch_size=min(BATCH, rows),
        random_state=np.random.RandomState(seed),
    )
    # Large tables need fewer passes. The last passes are averaged, which cancels the noise of
    # the gradient steps at no cost.
    epochs = max(3, round(params["epochs"] * min(1, 10_000 / rows) ** 0.7))
    snapshots = []
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for remaining in reversed(range(epochs)):
            network.partial_fit(features, lesson.target, sample_weight=lesson.weights)
            if remaining < min(SNAPSHOTS, epochs / 2):
                snapshots.append(network.predict(lesson.future))
    return lesson.answer(np.mean(snapshots, axis=0))


def cost(params: Params) -> float:
    return 0.03 + params["epochs"] * (params["units"] + 100) * 8e-5


FAMILY = Family(predict, cost)
