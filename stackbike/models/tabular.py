"""What table learners share: they learn the part of demand that a baseline leaves."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from stackbike.features.baseline import Recipe, fit_baseline, steadiness, trust
from stackbike.features.problem import Problem
from stackbike.models.family import Params

Encoder = Callable[[Problem, tuple[str, ...]], np.ndarray]
OPTIONAL_GROUPS = ("context", "season", "lags")
CLIP = 4  # standard deviations


@dataclass(frozen=True, eq=False)
class Lesson:
    """A plain regression, with a target of variance 1 and weights of mean 1."""

    features: np.ndarray
    target: np.ndarray
    weights: np.ndarray
    future: np.ndarray
    absolute: bool  # whether the loss should be the absolute error
    offset: np.ndarray
    unit: np.ndarray

    def answer(self, predicted: np.ndarray) -> np.ndarray:
        """From predictions of `target` for the future rows to the metric's scale."""
        return self.offset + self.unit * predicted

    def teach(self, estimator: Any) -> np.ndarray:
        """Fit a scikit-learn estimator, and answer with it."""
        estimator.fit(self.features, self.target, sample_weight=self.weights)
        return self.answer(estimator.predict(self.future))


def baseline_values(problem: Problem, params: Params) -> np.ndarray:
    """The chosen baseline in the metric's scale, for the past rows and then the future ones."""
    kind, known = params["baseline"], len(problem.demand)
    if kind == "none":
        return np.full(len(problem.split.rows), problem.values.mean())
    if kind == "profile":
        baseline = fit_baseline(problem, Recipe())
        linked = baseline.profile + baseline.covariates
    else:
        recipe = Recipe(
            params["width"], kind == "full", params["yearly"], params["trend"], params["drift"]
        )
        linked = fit_baseline(problem, recipe).total
    raw = problem.from_link(linked.astype(float))
    if problem.multiplicative and not problem.metric.log and problem.metric.power == 2:
        # A mean of logs falls short of the mean, which is what these metrics reward.
        series, count = problem.timeline.series[problem.split.rows], problem.timeline.series_count
        actual, fitted = (
            np.bincount(series[:known], x, count) + 1 for x in (problem.demand, raw[:known])
        )
        raw = raw * (actual / fitted)[series]
    return problem.metric.to_scale(raw)


def make_lesson(problem: Problem, params: Params, encode: Encoder) -> Lesson:
    split, metric = problem.split, problem.metric
    sample, known = split.sample, len(split.sample)
    offset = baseline_values(problem, params)[split.design]
    # On the raw scale the learner gets relative errors, weighted back to what the metric counts.
    relative = problem.multiplicative and not metric.log
    unit = 1 + offset if relative else np.ones(len(offset))
    truth = problem.values[sample]
    target = (truth - offset[:known]) / unit[:known]

    weights = metric.emphasis(truth, offset[:known]) * unit[:known] ** metric.power
    weights = weights * problem.timeline.weight[split.past[sample]] + 1e-9
    if metric.log:
        weights *= steadiness(problem)[sample]
    if params["outliers"] == "discount":
        weights *= trust(problem)[sample]
    if params["half_life"] and split.is_forward:
        age = problem.timeline.day[split.past[-1]] - problem.timeline.day[split.past[sample]]
        weights *= 0.02 + 0.5 ** (age / params["half_life"])
    weights /= weights.mean()
    spread = np.sqrt(np.average(target**2, weights=weights)) + 1e-9
    if params["outliers"] == "clip" and params["baseline"] != "none":
        target = np.clip(target, -CLIP * spread, CLIP * spread)

    groups = ("calendar", "covariates", "profile", *(g for g in OPTIONAL_GROUPS if params[g]))
    features = encode(problem, groups)
    return Lesson(
        features=features[:known],
        target=(target / spread).astype(np.float32),
        weights=weights.astype(np.float32),
        future=features[known:],
        absolute=metric.power == 1,
        offset=offset[known:],
        unit=unit[known:] * spread,
    )
