"""Periods that say little about the next ones: outages, storms, one-off crowds."""

from dataclasses import dataclass

import numpy as np

from stackbike.models.problem import Problem
from stackbike.models.structural.estimators import TINY, running_medians, totals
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
    seen, departure = count > 0, np.zeros(shape)
    own, lengths = totals(past, grid.linked - expected, shape)[seen] / count[seen], seen.sum(axis=1)
    departure[seen] = own - running_medians(own, lengths[lengths > 0], WINDOW)
    # Unseen periods hold zeros, so they sort first.
    rank = np.minimum(shape[1] - lengths + lengths * USUAL_PERCENT // 100, shape[1] - 1)
    limit = TINY + TOLERANCE * np.take_along_axis(np.sort(np.abs(departure)), rank[:, None], axis=1)
    odd_end = _odd_ends(departure, seen, grid.frequency.periods_per_year)
    if problem.link.multiplicative:
        # Where counts are small, a sale in one period and none in the next is only chance.
        sales = totals(past, problem.link.inverse(expected), shape)
        limit = np.maximum(limit, TOLERANCE / np.sqrt(1 + sales))
    odd_end *= np.abs(odd_end) > np.maximum(WILD * limit, LEAST_WILD * problem.link.multiplicative)
    weights = np.clip(limit / (np.abs(departure) + TINY), LEAST_WEIGHT, 1).astype(np.float32) ** 2
    return Outages(weights.ravel()[past], odd_end.ravel()[past])


def _odd_ends(departure: np.ndarray, seen: np.ndarray, year: float) -> np.ndarray:
    """Each series' last departure, unless the one before led up to it or last year's was alike."""
    series, periods = np.arange(len(seen)), np.arange(seen.shape[1])
    last = np.max(seen * periods, axis=1, keepdims=True)
    earlier = seen & (periods < last)
    before = np.max(earlier * periods, axis=1, keepdims=True)
    compared = earlier & ((periods == before) | (np.abs(last - year - periods) <= 0.5))
    end = departure[series, last[:, 0]]
    nearest = np.abs(departure - end[:, None]).min(axis=1, where=compared, initial=np.inf)
    odd = np.zeros(seen.shape, np.float32)
    odd[series, last[:, 0]] = end * (compared.any(axis=1) & (nearest > LEAST_UNLIKE * np.abs(end)))
    return odd
