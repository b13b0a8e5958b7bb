"""scikit-learn's random forest."""

from stackbike.features.encoders import binned
from stackbike.models.family import Params
from stackbike.models.tabular.residuals import residual_family
from stackbike.models.tabular.training import Model, TrainingSet

PASSED_ON = ("n_estimators", "max_features", "min_samples_leaf")


def fit(training: TrainingSet, params: Params, seed: int) -> Model:
    from sklearn.ensemble import RandomForestRegressor

    return grow(RandomForestRegressor, training, params, seed)


def grow(kind: type, training: TrainingSet, params: Params, seed: int) -> Model:
    forest = kind(
        bootstrap=True,
        max_samples=max(1, round(params["max_samples"] * len(training.target))),
        random_state=seed,
        **{name: params[name] for name in PASSED_ON},
    )
    return training.fit(forest)


def cost(params: Params) -> float:
    return 0.03 + params["n_estimators"] * params["max_features"] * params["max_samples"] * 0.15


FAMILY = residual_family(fit, binned, cost)
