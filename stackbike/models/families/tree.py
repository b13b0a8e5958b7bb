"""A single regression tree."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.features.table import binned
from stackbike.models.family import Family, Params
from stackbike.models.tabular import make_lesson

PASSED_ON = ("max_depth", "min_samples_leaf", "max_features")


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.tree import DecisionTreeRegressor

    tree = DecisionTreeRegressor(random_state=seed, **{name: params[name] for name in PASSED_ON})
    return make_lesson(problem, params, binned).teach(tree)


FAMILY = Family(predict, cost=lambda params: 0.03 + params["max_depth"] * 0.004)
