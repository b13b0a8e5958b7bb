"""scikit-learn's histogram gradient booster."""

import numpy as np

from stackbike.features.encoders import binned
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.residuals import residual_training_set

PASSED_ON = (
    "max_iter",
    "learning_rate",
    "max_leaf_nodes",
    "min_samples_leaf",
    "max_features",
    "l2_regularization",
)


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.ensemble import HistGradientBoostingRegressor

    training = residual_training_set(problem, params, binned)
    booster = HistGradientBoostingRegressor(
        loss="absolute_error" if training.absolute else "squared_error",
        early_stopping=False,  # it would stop on random rows, which flatter
        random_state=seed,
        **{name: params[name] for name in PASSED_ON},
    )
    return training.fit_predict(booster)


def cost(params: Params) -> float:
    return 0.05 + params["max_iter"] * params["max_leaf_nodes"] * 6e-5


FAMILY = structural_family(predict, cost=cost)
