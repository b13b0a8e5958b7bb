"""scikit-learn's histogram gradient booster."""

from stackbike.features.encoders import binned
from stackbike.models.family import Params
from stackbike.models.tabular.residuals import residual_family
from stackbike.models.tabular.training import Model, TrainingSet

# It has no Tweedie loss, and Poisson is the nearest.
LOSSES = {
    "squared": "squared_error",
    "absolute": "absolute_error",
    "poisson": "poisson",
    "tweedie": "poisson",
}
PASSED_ON = (
    "max_iter",
    "learning_rate",
    "max_leaf_nodes",
    "min_samples_leaf",
    "max_features",
    "l2_regularization",
)


def fit(training: TrainingSet, params: Params, seed: int) -> Model:
    from sklearn.ensemble import HistGradientBoostingRegressor

    booster = HistGradientBoostingRegressor(
        loss=LOSSES[training.loss],
        early_stopping=False,  # it would stop on random rows, which flatter
        random_state=seed,
        **{name: params[name] for name in PASSED_ON},
    )
    return training.fit(booster)


def cost(params: Params) -> float:
    return 0.05 + params["max_iter"] * params["max_leaf_nodes"] * 6e-5


FAMILY = residual_family(fit, binned, cost)
