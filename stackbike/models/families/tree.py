"""A single regression tree."""

import numpy as np

from stackbike.features.encoders import binned
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.residuals import residual_training_set

PASSED_ON = ("max_depth", "min_samples_leaf", "max_features")


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.tree import DecisionTreeRegressor

    tree = DecisionTreeRegressor(random_state=seed, **{name: params[name] for name in PASSED_ON})
    return residual_training_set(problem, params, binned).fit_predict(tree)


FAMILY = structural_family(predict, cost=lambda params: 0.03 + params["max_depth"] * 0.004)
