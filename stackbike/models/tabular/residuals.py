"""What table learners share: they learn the part of demand that a baseline leaves."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stackbike.features.encoders import Encoder
from stackbike.models.family import Family, Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.structural.baseline import Recipe, fit_baseline, noise_weights, outage_weights
from stackbike.models.structural.estimators import TINY
from stackbike.models.tabular.residual_features import feature_matrix
from stackbike.models.tabular.training import LEAST_RECENCY, Learner, TrainingSet

OPTIONAL_GROUPS = ("context", "season", "lags")
CLIP = 4  # standard deviations


@dataclass(frozen=True, eq=False)
class Residuals(TrainingSet):
    """With the future rows' features, and the way back from predictions for them."""

    future: np.ndarray
    offset: np.ndarray
    unit: np.ndarray

    def to_forecast(self, predicted: np.ndarray) -> np.ndarray:
        return self.offset + self.unit * predicted


def residual_family(learner: Learner, encode: Encoder, cost: Callable[[Params], float]) -> Family:
    def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
        training = residual_training_set(problem, params, encode)
        return training.to_forecast(learner(training, params, seed)(training.future))

    return structural_family(predict, sees_covariates=True, cost=cost)


def baseline_values(problem: Problem, params: Params) -> np.ndarray:
    """The chosen baseline in the metric's scale, for the past rows and then the future ones."""
    kind, known = params["baseline"], len(problem.demand)
    if kind == "none":
        return np.full(len(problem.split.rows), problem.values.mean())
    if kind == "profile":
        linked = fit_baseline(problem, Recipe()).without_level
    else:
        recipe = Recipe(
            params["width"], kind == "full", params["yearly"], params["trend"], params["drift"]
        )
        linked = fit_baseline(problem, recipe).total
    raw = problem.link.inverse(linked.astype(float))
    if problem.link.multiplicative and problem.metric.point == "mean":
        # A mean of logs falls short of the mean, which is what these metrics reward.
        series, count = problem.timeline.series[problem.split.rows], problem.timeline.series_count
        actual, fitted = (
            np.bincount(series[:known], x, count) + 1 for x in (problem.demand, raw[:known])
        )
        raw = raw * (actual / fitted)[series]
    return problem.metric.to_scale(raw)


def residual_training_set(problem: Problem, params: Params, encode: Encoder) -> Residuals:
    split, metric = problem.split, problem.metric
    sample, known = split.sample, len(split.sample)
    offset = baseline_values(problem, params)[split.design]
    # On the raw scale the learner gets relative errors, weighted back to what the metric counts.
    unit = problem.unit(offset)
    actual = problem.values[sample]
    target = (actual - offset[:known]) / unit[:known]

    weights = metric.training_weights(actual, offset[:known]) * metric.penalty(unit[:known])
    weights = weights * problem.weights[sample] + TINY
    if metric.point == "geometric mean":  # in logs, quiet rows are mostly noise
        weights *= noise_weights(problem)[sample]
    if params["outliers"] == "discount":
        weights *= outage_weights(problem)[sample]
    if params["half_life"] and split.is_forward:
        period, days = problem.timeline.period, problem.timeline.frequency.period_days
        age = days * (period[split.past[-1]] - period[split.past[sample]])
        weights *= LEAST_RECENCY + 0.5 ** (age / params["half_life"])
    weights /= weights.mean()
    spread = np.sqrt(np.average(target**2, weights=weights)) + TINY
    if params["outliers"] == "clip" and params["baseline"] != "none":
        target = np.clip(target, -CLIP * spread, CLIP * spread)

    groups = ("calendar", "covariates", "baseline", *(g for g in OPTIONAL_GROUPS if params[g]))
    features = feature_matrix(problem, groups, encode)
    return Residuals(
        features=features[:known],
        target=(target / spread).astype(np.float32),
        weights=weights.astype(np.float32),
        future=features[known:],
        loss=metric.training_loss,
        offset=offset[known:],
        unit=unit[known:] * spread,
    )
