"""Extremely randomised trees: a forest whose splits fall at random."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.models.families import rf
from stackbike.models.family import Family, Params


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.ensemble import ExtraTreesRegressor

    return rf.grow(ExtraTreesRegressor, problem, params, seed)


FAMILY = Family(predict, cost=lambda params: rf.cost(params) / 2)
