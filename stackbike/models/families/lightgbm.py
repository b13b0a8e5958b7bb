"""LightGBM."""

import numpy as np

from stackbike.features.encoders import BINS, binned
from stackbike.models.family import Params
from stackbike.models.tabular.residuals import residual_family
from stackbike.models.tabular.training import TWEEDIE_POWER, Model, TrainingSet

HUBER_BEND = 1.5  # standard deviations
OBJECTIVES = {"squared": "l2", "absolute": "l1", "poisson": "poisson", "tweedie": "tweedie"}
PASSED_ON = (
    "learning_rate",
    "num_leaves",
    "min_data_in_leaf",
    "feature_fraction",
    "lambda_l2",
    "extra_trees",
)


def fit(training: TrainingSet, params: Params, seed: int) -> Model:
    import lightgbm

    robust = training.loss == "squared" and params["loss"] == "huber"
    settings = {name: params[name] for name in PASSED_ON} | {
        "objective": "huber" if robust else OBJECTIVES[training.loss],
        "alpha": HUBER_BEND,
        "tweedie_variance_power": TWEEDIE_POWER,
        "max_bin": BINS // 2,
        "force_col_wise": True,
        "deterministic": True,
        "num_threads": 1,
        "seed": seed,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(training.features, training.target, weight=training.weights)
    booster = lightgbm.train(settings, data, params["rounds"], keep_training_booster=True)
    return lambda features: np.asarray(booster.predict(features, num_threads=1))


def cost(params: Params) -> float:
    return 0.03 + params["rounds"] * (params["num_leaves"] + 20) * 1.2e-5


FAMILY = residual_family(fit, binned, cost)
