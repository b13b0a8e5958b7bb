"""LightGBM."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.features.table import BINS, binned
from stackbike.models.family import Family, Params
from stackbike.models.tabular import make_lesson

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

    lesson = make_lesson(problem, params, binned)
    settings = {name: params[name] for name in PASSED_ON} | {
        "objective": "l1" if lesson.absolute else params["loss"],
        "alpha": 1.5,  # where the Huber loss turns linear, in standard deviations
        "max_bin": BINS // 2,
        "force_col_wise": True,
        "deterministic": True,
        "num_threads": 1,
        "seed": seed,
        "verbosity": -1,
    }
    data = lightgbm.Dataset(lesson.features, lesson.target, weight=lesson.weights)
    booster = lightgbm.train(settings, data, params["rounds"], keep_training_booster=True)
    return lesson.answer(np.asarray(booster.predict(lesson.future, num_threads=1)))


def cost(params: Params) -> float:
    return 0.03 + params["rounds"] * (params["num_leaves"] + 20) * 1.2e-5


FAMILY = Family(predict, cost)
