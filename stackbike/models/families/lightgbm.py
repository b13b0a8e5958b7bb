"""LightGBM."""

import numpy as np

from stackbike.features.encoders import BINS, binned
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.residuals import residual_training_set

HUBER_BEND = 1.5  # standard deviations
PASSED_ON = (
    "learning_rate",
    "num_leaves",
    "min_data_in_leaf",
    "feature_fraction",
    "lambda_l2",
    "extra_trees",
)


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    import lightgbm

    training = residual_training_set(problem, params, binned)
    settings = {name: params[name] for name in PASSED_ON} | {
        "objective": "l1" if training.absolute else params["loss"],
        "alpha": HUBER_BEND,
        "max_bin": BINS // 2,
        "force_col_wise": True,
        "deterministic": True,
        "num_threads": 1,
        "seed": seed,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(training.features, training.target, weight=training.weights)
    booster = lightgbm.train(settings, data, params["rounds"], keep_training_booster=True)
    return training.to_forecast(np.asarray(booster.predict(training.future, num_threads=1)))


def cost(params: Params) -> float:
    return 0.03 + params["rounds"] * (params["num_leaves"] + 20) * 1.2e-5


FAMILY = structural_family(predict, cost=cost)
