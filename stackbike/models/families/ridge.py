"""Ridge regression on the standardised features."""

from stackbike.features.encoders import standardised
from stackbike.models.family import Params
from stackbike.models.tabular.residuals import residual_family
from stackbike.models.tabular.training import Model, TrainingSet


def fit(training: TrainingSet, params: Params, seed: int) -> Model:
    from sklearn.linear_model import Ridge

    return training.fit(Ridge(params["alpha"]))


FAMILY = residual_family(fit, standardised, cost=lambda params: 0.03)
