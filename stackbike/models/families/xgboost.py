"""XGBoost."""

import numpy as np

from stackbike.features.encoders import BINS, binned
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.residuals import residual_training_set

PASSED_ON = (
    "learning_rate",
    "max_depth",
    "min_child_weight",
    "subsample",
    "colsample_bytree",
    "reg_lambda",
)


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    import xgboost

    training = residual_training_set(problem, params, binned)
    settings = {name: params[name] for name in PASSED_ON} | {
        "objective": "reg:absoluteerror" if training.absolute else "reg:squarederror",
        "max_bin": BINS // 2,
        "nthread": 1,
        "seed": seed,
    }
    data = xgboost.QuantileDMatrix(
        training.features, training.target, weight=training.weights, max_bin=BINS // 2, nthread=1
    )
    booster = xgboost.train(settings, data, params["rounds"])
    return training.to_forecast(booster.inplace_predict(np.ascontiguousarray(training.future)))


def cost(params: Params) -> float:
    return 0.03 + params["rounds"] * 1.5 ** params["max_depth"] * 8e-5


FAMILY = structural_family(predict, cost=cost)
