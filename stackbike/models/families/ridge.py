"""Ridge regression on the standardised features."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.features.table import standardised
from stackbike.models.family import Family, Params
from stackbike.models.tabular import make_lesson


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.linear_model import Ridge

    return make_lesson(problem, params, standardised).teach(Ridge(params["alpha"]))


FAMILY = Family(predict, cost=lambda params: 0.03)
