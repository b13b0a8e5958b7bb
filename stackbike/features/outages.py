"""Days that say little about the next ones: outages, storms, one-off crowds."""

import numpy as np
from scipy.ndimage import median_filter

from stackbike.features.grid import Grid
from stackbike.features.problem import Problem
from stackbike.features.smoothing import TINY, totals

WINDOW_DAYS = 15  # a departure that fills most of this is a new level, not an outage
TOLERANCE = 2  # times the departure that a series exceeds on one day in ten


def day_weights(problem: Problem, grid: Grid, expected: np.ndarray) -> np.ndarray:
    """A weight for each past row, which falls as its series' day strays from `expected`."""
    by_day, shape = grid.by_day(grid.series, grid.series_count)
    past, expected = by_day[: grid.known], expected[: grid.known]
    count = totals(past, None, shape)
    departure = totals(past, grid.linked - expected, shape) / np.maximum(count, 1)
    limit = np.full(shape, TINY)
    for series in np.flatnonzero(count.any(axis=1)):
        seen = count[series] > 0
        own = departure[series, seen]
        departure[series, seen] = own = np.abs(own - median_filter(own, WINDOW_DAYS, mode="mirror"))
        limit[series] += TOLERANCE * np.sort(own)[len(own) * 9 // 10]
    if problem.multiplicative:
        # Where counts are small, a sale on one day and none on the next is only chance.
        limit = np.maximum(limit, 2 / np.sqrt(1 + totals(past, problem.from_link(expected), shape)))
    return np.clip(limit / (departure + TINY), 0.01, 1).ravel()[past].astype(np.float32) ** 2
