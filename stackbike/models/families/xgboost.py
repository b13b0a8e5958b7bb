"""XGBoost."""

import numpy as np

from stackbike.features.encoders import BINS, binned
from stackbike.models.family import Params
from stackbike.models.tabular.residuals import residual_family
from stackbike.models.tabular.training import TWEEDIE_POWER, Model, TrainingSet

OBJECTIVES: dict[str, Params] = {
    "squared": {"objective": "reg:squarederror"},
    "absolute": {"objective": "reg:absoluteerror"},
    "poisson": {"objective": "count:poisson"},
    "tweedie": {"objective": "reg:tweedie", "tweedie_variance_power": TWEEDIE_POWER},
}
PASSED_ON = (
    "learning_rate",
    "max_depth",
    "min_child_weight",
    "subsample",
    "colsample_bytree",
    "reg_lambda",
)


def fit(training: TrainingSet, params: Params, seed: int) -> Model:
    import xgboost

    settings = {name: params[name] for name in PASSED_ON} | OBJECTIVES[training.loss]
    settings |= {"max_bin": BINS // 2, "nthread": 1, "seed": seed}
    data = xgboost.QuantileDMatrix(
        training.features, training.target, weight=training.weights, max_bin=BINS // 2, nthread=1
    )
    booster = xgboost.train(settings, data, params["rounds"])
    return lambda features: booster.inplace_predict(np.ascontiguousarray(features))


def cost(params: Params) -> float:
    return 0.03 + params["rounds"] * 1.5 ** params["max_depth"] * 8e-5


FAMILY = residual_family(fit, binned, cost)
