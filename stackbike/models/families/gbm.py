"""scikit-learn's histogram gradient booster."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.features.table import binned
from stackbike.models.family import Family, Params
from stackbike.models.tabular import make_lesson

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

    lesson = make_lesson(problem, params, binned)
    booster = HistGradientBoostingRegressor(
        loss="absolute_error" if lesson.absolute else "squared_error",
        early_stopping=False,  # it would stop on random rows, which flatter
        random_state=seed,
        **{name: params[name] for name in PASSED_ON},
    )
    return lesson.teach(booster)


def cost(params: Params) -> float:
    return 0.05 + params["max_iter"] * params["max_leaf_nodes"] * 6e-5


FAMILY = Family(predict, cost)
