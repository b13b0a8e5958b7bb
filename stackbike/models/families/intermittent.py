"""Teunter, Syntetos and Babai's method: smooth the chance of a sale and its size apart."""

import numpy as np

from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.series.history import History, forecast_each, why_no_history
from stackbike.models.series.indices import fit_seasons
from stackbike.models.series.points import best_point
from stackbike.models.series.tables import (
    divide,
    fading_mean,
)
from stackbike.models.structural.adjustments import structural_family
from stackbike.task.task import Task

LEAST_ZEROS = 0.1  # of all rows
SPANS = (1 / 3, 1, 3)  # half-lives are averaged, as IMAPA averages over sizes of bucket
SEASON_HALF_LIFE = 20  # cycles: rare sales need many


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    return forecast_each(problem, lambda history: _forecast(history, params))


def _forecast(history: History, params: Params) -> np.ndarray:
    season, future = fit_seasons(history, SEASON_HALF_LIFE, pooled=True)
    ordinary, trust = season.remove(history.observed)
    sold, cells = history.observed != 0, (history.origin, history.column)
    half_life = params["half_life"] * history.problem.timeline.frequency.slots

    def smoothed(values: np.ndarray, weights: np.ndarray, half_life: float) -> np.ndarray:
        tables = [np.where(weights > 0, x, np.nan) for x in (values * weights, weights)]
        means = ([fading_mean(x, half_life * span)[cells] for x in tables] for span in SPANS)
        return np.mean([divide(*pair) for pair in means], axis=0)

    chance = smoothed(sold, trust, half_life)
    usual = chance * smoothed(ordinary, trust * sold, params["size_half_life"])
    mean = future.restore(usual)
    # A season brings more orders, and so fewer steps without one.
    chance = 1 - (1 - chance).clip(0) ** divide(np.maximum(mean, 0), usual, 1)
    return best_point(history, mean, season.remove(history.past)[0], chance)


def why_unsuited(task: Task) -> str | None:
    if (zeros := np.mean(task.targets == 0)) < LEAST_ZEROS:
        return f"it is for demand that is often zero, and only {zeros:.0%} of these rows are"
    return why_no_history(task)


FAMILY = structural_family(predict, cost=lambda params: 0.03, why_unsuited=why_unsuited)
