"""Seasonal profiles that follow recent weeks: the baseline, with no learner on top."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.models.family import Family, Params
from stackbike.models.tabular import baseline_values


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    return baseline_values(problem, params)[len(problem.demand) :]


FAMILY = Family(predict, cost=lambda params: 0.04)
