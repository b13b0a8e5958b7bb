"""Periods that say little about the next ones: outages, storms, one-off crowds."""

import numpy as np
from scipy.ndimage import median_filter

from stackbike.models.problem import Problem
from stackbike.models.structural.grid import Grid
from stackbike.models.structural.smoothing import TINY, totals

WINDOW = 15  # periods: a departure that fills most of this is a new level, not an outage
TOLERANCE = 2  # times the departure that a series exceeds in one period of ten
LEAST_WEIGHT = 0.01  # before it is squared


def period_weights(problem: Problem, grid: Grid, expected: np.ndarray) -> np.ndarray:
    """A weight for each past row, which falls as its series' period strays from `expected`."""
    by_period, shape = grid.by_period(grid.series, grid.series_count)
    past, expected = by_period[: grid.known], expected[: grid.known]
    count = totals(past, None, shape)
    departure = totals(past, grid.linked - expected, shape) / np.maximum(count, 1)
    limit = np.full(shape, TINY)
    for series in np.flatnonzero(count.any(axis=1)):
        seen = count[series] > 0
        own = departure[series, seen]
        departure[series, seen] = own = np.abs(own - median_filter(own, WINDOW, mode="mirror"))
        limit[series] += TOLERANCE * np.sort(own)[len(own) * 9 // 10]
    if problem.link.multiplicative:
        # Where counts are small, a sale in one period and none in the next is only chance.
        limit = np.maximum(
            limit, 2 / np.sqrt(1 + totals(past, problem.link.inverse(expected), shape))
        )
    return (
        np.clip(limit / (departure + TINY), LEAST_WEIGHT, 1).ravel()[past].astype(np.float32) ** 2
    )
