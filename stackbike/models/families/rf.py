"""scikit-learn's random forest."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.features.table import binned
from stackbike.models.family import Family, Params
from stackbike.models.tabular import make_lesson

PASSED_ON = ("n_estimators", "max_features", "min_samples_leaf")


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.ensemble import RandomForestRegressor

    return grow(RandomForestRegressor, problem, params, seed)


def grow(kind: type, problem: Problem, params: Params, seed: int) -> np.ndarray:
    lesson = make_lesson(problem, params, binned)
    forest = kind(
        bootstrap=True,
        max_samples=max(1, round(params["max_samples"] * len(lesson.target))),
        random_state=seed,
        **{name: params[name] for name in PASSED_ON},
    )
    return lesson.teach(forest)


def cost(params: Params) -> float:
    return 0.03 + params["n_estimators"] * params["max_features"] * params["max_samples"] * 0.08


FAMILY = Family(predict, cost)
