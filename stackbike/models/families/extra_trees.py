"""Extremely randomised trees: a forest whose splits fall at random."""

import numpy as np

from stackbike.models.families import rf
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.ensemble import ExtraTreesRegressor

    return rf.grow(ExtraTreesRegressor, problem, params, seed)


FAMILY = structural_family(predict, cost=lambda params: rf.cost(params) / 2)
