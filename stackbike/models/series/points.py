"""From a forecast of the mean to the point that the metric asks for."""

import numpy as np

from stackbike.models.series.history import History
from stackbike.models.series.tables import (
    centred_sum,
    divide,
    fading,
    mean_of,
    quantiles,
)

RECENT_STEPS = 200  # that give the distribution's shape
NEIGHBOURS = 13  # a value's size is measured against the mean of these
PANEL_VALUES = 30  # the panel's shape counts as this many of a series' own values
ZEROS_HALF_LIFE = 24


def best_point(
    history: History, mean: np.ndarray, ordinary: np.ndarray, chance: np.ndarray | None = None
) -> np.ndarray:
    """`ordinary` is the past without its seasons; `chance` is that of a value other than zero."""
    if history.problem.metric.point != "median":
        return mean
    chance = _chance(history, mean) if chance is None else chance
    sizes = _relative_sizes(np.where(history.past > 0, ordinary, np.nan)[-RECENT_STEPS:])
    count = np.isfinite(sizes).sum(axis=0) * history.multiplies
    if not count.any():
        return mean
    # The zeros take up the lowest levels, so the median is a lower quantile of the other values.
    levels = np.linspace(0, 0.5, 11)
    shape = quantiles(sizes, levels)
    usual = np.median(shape[:, count > 0], axis=1, keepdims=True)
    shape = usual + np.nan_to_num(shape - usual) * count / (count + PANEL_VALUES)
    level = np.rint((1 - divide(0.5, chance)).clip(0, 0.5) / levels[1]).astype(int)
    median = np.where(chance > 0.5, divide(mean, chance) * shape[level, history.column], 0)
    return np.where(history.multiplies[history.column], median, mean)


def _chance(history: History, mean: np.ndarray) -> np.ndarray:
    """Orders come at random, so twice the recent mean squares the recent share of zeros."""
    past = history.past
    weights = fading(len(past), ZEROS_HALF_LIFE) * np.isfinite(past)
    zeros, recent = (mean_of(x, weights)[history.column] for x in (past == 0, past))
    return 1 - zeros ** divide(np.maximum(mean, 0), recent, 1)


def _relative_sizes(values: np.ndarray) -> np.ndarray:
    seen = np.isfinite(values)
    total, count = (centred_sum(x, NEIGHBOURS) for x in (np.nan_to_num(values), seen))
    sizes = divide(values * count, total, np.nan)
    return divide(sizes, mean_of(sizes, seen), np.nan)
