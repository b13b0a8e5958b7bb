"""Periods that say little about the next ones: outages, storms, one-off crowds."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from stackbike.models.problem import Problem
from stackbike.models.structural.estimators import TINY, totals
from stackbike.models.structural.grid import Grid

WINDOW = 15  # periods: a departure that fills most of this is a new level, not an outage
TOLERANCE = 2  # times the departure that a series keeps within for USUAL_PERCENT of its periods
USUAL_PERCENT = 90
LEAST_UNLIKE = 2 / 3  # of an odd end: how far it lies from the period before, and from last year's
LEAST_WEIGHT = 0.01  # before it is squared
WILD = 2  # times the tolerance, for a last period to be mended
LEAST_WILD = 0.2  # in logs: a smaller jump may well last, however smooth the series


@dataclass(frozen=True, eq=False)
class Outages:
    """Arrays for the past rows."""

    weights: np.ndarray  # 1 in ordinary periods, near 0 in an outage or a storm
    odd_end: np.ndarray  # in the link scale: how far a series' last period strays, if wildly


def find_outages(problem: Problem, grid: Grid, expected: np.ndarray) -> Outages:
    by_period, shape = grid.by_period(grid.series, grid.series_count)
    past, expected = by_period[: grid.known], expected[: grid.known]
    count = totals(past, None, shape)
    departure = totals(past, grid.linked - expected, shape) / np.maximum(count, 1)
    limit, odd_end = np.full(shape, TINY), np.zeros(shape, np.float32)
    year = grid.frequency.periods_per_year
    for series in np.flatnonzero(count.any(axis=1)):
        seen = np.flatnonzero(count[series])
        own = departure[series, seen]
        # As a table of one row, since SciPy's path for vectors is wrong on short ones.
        level = median_filter(own[None], (1, WINDOW), mode="mirror")[0]
        departure[series, seen] = own = own - level
        limit[series] += TOLERANCE * np.sort(np.abs(own))[len(own) * USUAL_PERCENT // 100]
        # An end is not odd where the period before led up to it, or where last year did the same.
        alike = np.append(own[-2:-1], own[np.abs(seen[-1] - seen - year) <= 0.5])
        if len(alike) and np.abs(own[-1] - alike).min() > LEAST_UNLIKE * abs(own[-1]):
            odd_end[series, seen[-1]] = own[-1]
    if problem.link.multiplicative:
        # Where counts are small, a sale in one period and none in the next is only chance.
        sales = totals(past, problem.link.inverse(expected), shape)
        limit = np.maximum(limit, TOLERANCE / np.sqrt(1 + sales))
    odd_end *= np.abs(odd_end) > np.maximum(WILD * limit, LEAST_WILD * problem.link.multiplicative)
    weights = np.clip(limit / (np.abs(departure) + TINY), LEAST_WEIGHT, 1).astype(np.float32) ** 2
    return Outages(weights.ravel()[past], odd_end.ravel()[past])
