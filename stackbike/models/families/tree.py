"""A single regression tree."""

from stackbike.features.encoders import binned
from stackbike.models.family import Params
from stackbike.models.tabular.residuals import residual_family
from stackbike.models.tabular.training import Model, TrainingSet

PASSED_ON = ("max_depth", "min_samples_leaf", "max_features")


def fit(training: TrainingSet, params: Params, seed: int) -> Model:
    from sklearn.tree import DecisionTreeRegressor

    settings = {name: params[name] for name in PASSED_ON}
    return training.fit(DecisionTreeRegressor(random_state=seed, **settings))


FAMILY = residual_family(fit, binned, cost=lambda params: 0.03 + params["max_depth"] * 0.004)
