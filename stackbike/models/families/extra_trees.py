"""Extremely randomised trees: a forest whose splits fall at random."""

from stackbike.features.encoders import binned
from stackbike.models.families import rf
from stackbike.models.family import Params
from stackbike.models.tabular.residuals import residual_family
from stackbike.models.tabular.training import Model, TrainingSet


def fit(training: TrainingSet, params: Params, seed: int) -> Model:
    from sklearn.ensemble import ExtraTreesRegressor

    return rf.grow(ExtraTreesRegressor, training, params, seed)


FAMILY = residual_family(fit, binned, cost=lambda params: rf.cost(params) / 2)
