"""A user's own scikit-learn estimator as a family. It learns what the baseline leaves."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.features.encoders import binned, standardised
from stackbike.models.family import Family, Params
from stackbike.models.problem import Problem
from stackbike.models.spaces.estimator import build
from stackbike.models.spaces.files import FOLDER, MODELLING, builtin_parameters
from stackbike.models.spaces.space import Space
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.residuals import residual_training_set

ASSUMED_COST = 0.3  # about that of a booster


def custom_family(name: str, estimator: dict[str, Any]) -> Family:
    encode = binned if estimator["features"] == "binned" else standardised

    def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
        from sklearn.utils.validation import has_fit_parameter

        training = residual_training_set(problem, params, encode)
        model = build(estimator, _passed_on(params), seed)
        if has_fit_parameter(model, "sample_weight"):
            model.fit(training.features, training.target, sample_weight=training.weights)
        else:
            rows = _repeated_by_weight(training.weights)
            model.fit(training.features[rows], training.target[rows])
        predicted = np.ravel(model.predict(training.future))
        if len(predicted) != len(training.future):
            raise ValueError(f"{name} gave {len(predicted)} values for {len(training.future)} rows")
        return training.to_forecast(predicted)

    return structural_family(predict, sees_covariates=True, cost=lambda params: ASSUMED_COST)


def check_estimator(space: Space) -> None:
    """Build the estimator at the edges of its space, so that a mistake shows before any trial."""
    assert space.estimator
    try:
        if twice := space.estimator["arguments"].keys() & _passed_on(space.defaults).keys():
            raise ValueError(f"`{min(twice)}` is in both `arguments` and [parameters]. Keep one")
        for params in _edges(space):
            _check_regressor(build(space.estimator, params, 0))
    except Exception as error:
        cause = str(error).rstrip(".")
        if isinstance(error, ModuleNotFoundError):
            cause += ". Install it, or keep your class in one .py file in the workspace"
        raise StackbikeError(
            f"{FOLDER}/{space.name}.toml: cannot use {space.estimator['class']}: {cause}."
        ) from None


def _check_regressor(model: Any) -> None:
    from sklearn.base import ClassifierMixin

    if isinstance(model, ClassifierMixin):
        raise TypeError("it is a classifier. Name a regressor")
    # scikit-learn has no public way to check values short of a fit.
    for part in (model, *model.get_params().values()):
        if hasattr(part, "_parameter_constraints") and not isinstance(part, type):
            part._validate_params()


def _edges(space: Space) -> Iterator[Params]:
    usual = _passed_on(space.defaults)
    yield usual
    for key in usual:
        yield from (usual | {key: value} for value in space.parameters[key].edges)


def _passed_on(params: Params) -> Params:
    """`estimator__width` reaches an estimator's `width`, which would else be a modelling choice."""
    shared = builtin_parameters(MODELLING)
    prefixed = {f"estimator__{key}": key for key in shared}
    return {prefixed.get(key, key): value for key, value in params.items() if key not in shared}


def _repeated_by_weight(weights: np.ndarray) -> np.ndarray:
    """Systematic resampling: as many rows, each as often as it weighs. Even weights keep all."""
    reach = np.cumsum(weights, dtype=float)
    return np.searchsorted(reach, (np.arange(len(reach)) + 0.5) * reach[-1] / len(reach))
