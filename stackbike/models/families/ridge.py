"""Ridge regression on the standardised features."""

import numpy as np

from stackbike.features.encoders import standardised
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.residuals import residual_training_set


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.linear_model import Ridge

    return residual_training_set(problem, params, standardised).fit_predict(Ridge(params["alpha"]))


FAMILY = structural_family(predict, cost=lambda params: 0.03)
