"""scikit-learn's random forest."""

import numpy as np

from stackbike.features.encoders import binned
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.residuals import residual_training_set

PASSED_ON = ("n_estimators", "max_features", "min_samples_leaf")


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.ensemble import RandomForestRegressor

    return grow(RandomForestRegressor, problem, params, seed)


def grow(kind: type, problem: Problem, params: Params, seed: int) -> np.ndarray:
    training = residual_training_set(problem, params, binned)
    forest = kind(
        bootstrap=True,
        max_samples=max(1, round(params["max_samples"] * len(training.target))),
        random_state=seed,
        **{name: params[name] for name in PASSED_ON},
    )
    return training.fit_predict(forest)


def cost(params: Params) -> float:
    return 0.03 + params["n_estimators"] * params["max_features"] * params["max_samples"] * 0.08


FAMILY = structural_family(predict, cost=cost)
