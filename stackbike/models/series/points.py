"""From a forecast of the mean to the point that the metric asks for."""

import numpy as np

from stackbike.features.arithmetic import centred_sum, divide, quantiles, weighted_mean
from stackbike.models.series.batches import STEADY, Batch
from stackbike.models.series.indices import Season
from stackbike.models.series.sales import Sales, smooth_sales

RECENT_STEPS = 200  # that give the distribution's shape
NEIGHBOURS = 13  # a value's size is measured against the mean of these
PANEL_VALUES = 30  # the panel's shape counts as this many of a series' own values
LEVELS = np.linspace(0, 0.5, 11)  # at which that shape is measured
HALF_LIVES = 12, 10  # of the chance of a sale, in periods, and of its size, in sales


def best_point(
    batch: Batch, season: Season, mean: np.ndarray, sales: Sales | None = None
) -> np.ndarray:
    if batch.problem.metric.point != "median":
        return mean
    chance = np.ones(len(mean))
    # Where zeros come in spells, a series that is selling will go on selling.
    doubtful = batch.sporadic[batch.column] > STEADY
    doubtful |= batch.observed[batch.origin, batch.column] == 0
    if doubtful.any():
        sales = sales or smooth_sales(batch, season, *HALF_LIVES)
        chance = np.where(doubtful, sales.chance_at(mean), 1)
    ordinary = season.remove(batch.past)[0]
    sizes = _relative_sizes(np.where(batch.past > 0, ordinary, np.nan)[-RECENT_STEPS:])
    count = np.isfinite(sizes).sum(axis=0) * batch.multiplies
    if not count.any():
        return mean
    # The zeros take up the lowest levels, so the median is a lower quantile of the other values.
    shape = quantiles(sizes, LEVELS)
    usual = np.median(shape[:, count > 0], axis=1, keepdims=True)
    shape = usual + np.nan_to_num(shape - usual) * count / (count + PANEL_VALUES)
    level = np.rint((1 - divide(0.5, chance)).clip(0, 0.5) / LEVELS[1]).astype(int)
    median = np.where(chance > 0.5, divide(mean, chance) * shape[level, batch.column], 0)
    return np.where(batch.multiplies[batch.column], median, mean)


def _relative_sizes(values: np.ndarray) -> np.ndarray:
    seen = np.isfinite(values)
    total, count = (centred_sum(x, NEIGHBOURS) for x in (np.nan_to_num(values), seen))
    sizes = divide(values * count, total, np.nan)
    return divide(sizes, weighted_mean(sizes, seen), np.nan)
