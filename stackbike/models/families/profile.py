"""Seasonal profiles that follow recent weeks: the baseline, with no learner on top."""

import numpy as np

from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.residuals import baseline_values


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    return baseline_values(problem, params)[len(problem.demand) :]


FAMILY = structural_family(predict, sees_covariates=True, cost=lambda params: 0.04)
