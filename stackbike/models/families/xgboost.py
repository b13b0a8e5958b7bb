"""XGBoost."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.features.table import BINS, binned
from stackbike.models.family import Family, Params
from stackbike.models.tabular import make_lesson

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

    lesson = make_lesson(problem, params, binned)
    settings = {name: params[name] for name in PASSED_ON} | {
        "objective": "reg:absoluteerror" if lesson.absolute else "reg:squarederror",
        "max_bin": BINS // 2,
        "nthread": 1,
        "seed": seed,
    }
    data = xgboost.QuantileDMatrix(
        lesson.features, lesson.target, weight=lesson.weights, max_bin=BINS // 2, nthread=1
    )
    booster = xgboost.train(settings, data, params["rounds"])
    return lesson.answer(booster.inplace_predict(np.ascontiguousarray(lesson.future)))


def cost(params: Params) -> float:
    return 0.03 + params["rounds"] * 1.5 ** params["max_depth"] * 8e-5


FAMILY = Family(predict, cost)
