"""A user's own Python function as the metric, named as `FILE.py:FUNCTION` or `MODULE:FUNCTION`.

Trials and blends are scored by the function. Training needs a loss for each row, which it cannot
give, so that comes from the built-in metric that ranks forecasts most like it.
"""

import importlib
import inspect
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.metrics.builtin import METRICS
from stackbike.metrics.metric import Metric

WEIGHT_ARGUMENTS = ("weights", "sample_weight")
PROBE_ROWS, PROBES = 200, 40


class OwnScore(Metric):
    """Mixed in before the built-in metric that models are trained for."""

    source: str | None  # a file's text, which travels with the task to every worker
    function: Callable[..., float]
    trained_as: Metric

    @property
    def weight_argument(self) -> str | None:
        return _weight_argument(self.function)

    def score(
        self, actual: np.ndarray, forecast: np.ndarray, weights: np.ndarray, *_: Any
    ) -> float:
        if np.isnan(forecast).any():
            return np.nan
        raw = [self.from_scale(np.asarray(values, float)).T for values in (actual, forecast)]
        argument, scores = self.weight_argument, []
        for values, guess, weight in zip(
            *raw, np.broadcast_to(weights, actual.shape).T, strict=True
        ):
            extra = {argument: weight} if argument else {}
            scores.append(_called(self.name, self.function, values, guess, **extra))
        return float(np.mean(scores))

    def __reduce__(self) -> tuple[Any, ...]:
        return _own_metric, (self.name, self.source)


def own_metric(reference: str, folder: Path) -> OwnScore:
    place = reference.rpartition(":")[0]
    if not place.endswith(".py"):
        return _own_metric(reference, None)
    if not (folder / place).is_file():
        raise StackbikeError(f"The metric {reference} needs the file {folder / place}. Add it.")
    return _own_metric(reference, (folder / place).read_text(encoding="utf-8-sig"))


@cache
def _own_metric(reference: str, source: str | None) -> OwnScore:
    place, _, name = reference.rpartition(":")
    scope: dict[str, Any] = {"__name__": "stackbike_own_metric"}
    try:
        if source is None:
            scope = vars(importlib.import_module(place))
        else:
            exec(compile(source, place, "exec"), scope)
    except Exception as error:
        raise StackbikeError(f"The metric's {place} cannot be run: {error!r}. Mend it.") from None
    if not callable(function := scope.get(name)):
        raise StackbikeError(f"{place} has no function {name}(actual, forecast). Add it.")
    nearest = _most_alike(reference, function)
    metric = type(name, (OwnScore, type(nearest)), {"label": name})()
    vars(metric).update(name=reference, source=source, function=function, trained_as=nearest)
    return metric


def _weight_argument(function: Callable[..., float]) -> str | None:
    accepted = inspect.signature(function).parameters
    return next((name for name in WEIGHT_ARGUMENTS if name in accepted), None)


def _probes() -> tuple[np.ndarray, list[np.ndarray]]:
    """Made-up values, and forecasts whose errors fall on large or small ones, evenly or rarely."""
    random = np.random.default_rng(0)
    actual, forecasts = np.ceil(random.lognormal(3, 1, PROBE_ROWS)), []
    for _ in range(PROBES):
        typical, power_of_size = random.uniform(0.1, 0.3), random.uniform(-0.4, 0.4)
        bias, luck = random.normal(0, 0.1), random.lognormal(0, random.random(), PROBE_ROWS)
        spread = typical * (actual / np.median(actual)) ** power_of_size * luck
        forecasts.append(actual * np.exp(np.clip(random.normal(bias, spread), -2, 2)))
    return actual, forecasts


def _most_alike(reference: str, function: Callable[..., float]) -> Metric:
    (actual, forecasts), ones = _probes(), np.ones(PROBE_ROWS)
    extra = {name: ones} if (name := _weight_argument(function)) else {}
    perfect, *scores = (
        _called(reference, function, actual, x, **extra) for x in (actual, *forecasts)
    )
    if perfect >= np.mean(scores):
        raise StackbikeError(
            f"The metric {reference} must be lower for better forecasts. Return its negative."
        )

    def likeness(metric: Metric) -> float:
        scaled = (metric.to_scale(values[:, None]) for values in forecasts)
        theirs = [metric.score(metric.to_scale(actual[:, None]), x, ones[:, None]) for x in scaled]
        return pd.Series(theirs).rank().corr(pd.Series(scores).rank())

    return max((metric for metric in METRICS.values() if metric.is_plain), key=likeness)


def _called(reference: str, function: Callable[..., float], *values: Any, **extra: Any) -> float:
    try:
        score = float(function(*(array.copy() for array in values), **extra))
    except Exception as error:
        raise StackbikeError(
            f"The metric {reference} failed: {error!r}. It must take two arrays, the actual values "
            "and the forecasts, and return one number."
        ) from None
    if not np.isfinite(score):
        raise StackbikeError(f"The metric {reference} gave {score}. Mend it, as for values of 0.")
    return score
