"""Exponential smoothing: many smoothers run at once, and each series averages those that fit it.

They are judged one step ahead and further on, and a row takes the verdict for its own distance.
So a series can follow its last values at first, and return to a slower level later.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from stackbike.features.arithmetic import divide, fading, fading_mean, filled, lagged, weighted_mean
from stackbike.models.series.batches import DISTANCES, STEADY, Batch
from stackbike.models.series.indices import Season, fit_seasons
from stackbike.models.series.points import best_point

ALPHAS = (0.02, 0.05, 0.1, 0.2, 0.35, 0.55, 0.8, 1.0)
FITTED_STEPS, FIT_HALF_LIFE = 600, 200  # an older step would count for under an eighth
FIRST_VALUES = 10  # give the first level, and are never called odd
ODD = 5  # times the usual change from step to step
CHANGE_HALF_LIFE = 12
SLOPE_STEPS = 20  # a history this long keeps half of its slope, unless the line is straight
TREND_PENALTY = 1.0  # in log likelihood, as AIC charges for a parameter
POOLING_ROUNDS = 15
POOLING_PRIOR = 0.5  # series that each smoother is taken to suit, so that none is ruled out


class Smoother(NamedTuple):
    alpha: float  # the share of an error that moves the level
    beta: float = 0  # the share of that move that goes into the trend
    phi: float = 0  # the share of the trend that lasts to the next step
    drift: float = 0  # the share of the whole history's slope that is added at each step


class _State(NamedTuple):
    """Smoothers by series."""

    level: np.ndarray
    trend: np.ndarray
    drift: np.ndarray


@dataclass(frozen=True, eq=False)
class _Inputs:
    """Steps by series. Each cell is known by its own step, apart from the first level."""

    values: np.ndarray  # without seasons, and 0 in gaps
    reliability: np.ndarray
    count: np.ndarray  # of values so far
    change: np.ndarray  # the usual one from step to step, before this step
    limit: np.ndarray  # an error beyond it is odd
    slope: np.ndarray
    first_level: np.ndarray

    @classmethod
    def of(cls, batch: Batch, season: Season, table: np.ndarray, start: int) -> "_Inputs":
        ordinary, reliability = season.remove(table)
        slope = _slopes(batch, ordinary, reliability)[start:]
        ordinary, reliability = ordinary[start:], reliability[start:]
        count = np.cumsum(reliability > 0, axis=0)
        changes = np.abs(ordinary - lagged(filled(ordinary)))
        change = np.nan_to_num(lagged(fading_mean(changes, CHANGE_HALF_LIFE)))
        dense = batch.sporadic <= STEADY  # elsewhere, large values are the demand
        limit = np.where(dense & (count > FIRST_VALUES), ODD * change, np.finfo(np.float32).max)
        fitted, known = (x[start:] for x in season.remove(batch.past))
        first = weighted_mean(fitted, known * (np.cumsum(known > 0, axis=0) <= FIRST_VALUES))
        inputs = np.nan_to_num(ordinary), reliability, count, change, limit, slope, first
        return cls(*(x.astype(np.float32) for x in inputs))


def smooth(
    batch: Batch, smoothers: Sequence[Smoother], season_half_life: float, pooled: bool
) -> np.ndarray:
    """The metric's best point for each row to forecast."""
    season, future = fit_seasons(batch, season_half_life, pooled)
    grid = np.array(smoothers, np.float32).T[:, :, None]
    start = max(0, min(batch.origin.min(), len(batch.past) - 1) - FITTED_STEPS)
    inputs = _Inputs.of(batch, season, batch.past, start)
    weights, last = _judge(inputs, grid)
    width = len(batch.series)
    cells, cell = np.unique((batch.origin - start) * width + batch.column, return_inverse=True)
    if batch.observed is batch.past and (batch.origin == len(batch.past) - 1).all():
        state = _State(*(x[:, cells % width] for x in last))
    else:
        observed = _Inputs.of(batch, season, batch.observed, start)
        state = _states_at(observed, grid, *np.divmod(cells, width))

    mean, phi = np.zeros(len(cell)), grid[2]
    for share, weight in zip(batch.nearness, weights[:, :, cells % width], strict=True):
        level, drift = ((weight * x).sum(axis=0)[cell] for x in (state.level, state.drift))
        growth = drift * batch.ahead
        for each in np.unique(phi[phi > 0]):
            trend = (weight * state.trend * (phi == each)).sum(axis=0)[cell]
            growth += trend * _lasting(each, batch.ahead)
        mean += share * batch.grown(level, growth)
    return best_point(batch, season, future.restore(mean))


def _lasting(phi: np.ndarray, ahead: np.ndarray | int) -> np.ndarray:
    """How many steps' worth of a damped trend add up over this distance."""
    return phi * (1 - phi**ahead) / (1 - phi)


def _slopes(batch: Batch, ordinary: np.ndarray, reliability: np.ndarray) -> np.ndarray:
    """For each cell, the slope of a straight line through the raw values up to its own."""
    raw = batch.problem.metric.from_scale(ordinary)
    x, y = np.arange(len(raw))[:, None], np.nan_to_num(raw)
    n, sx, sy, sxx, sxy, syy = ((reliability * v).cumsum(0) for v in (1, x, y, x * x, x * y, y * y))
    xx, xy, yy = sxx - divide(sx * sx, n), sxy - divide(sx * sy, n), syy - divide(sy * sy, n)
    unexplained = divide((1 - divide(xy**2, xx * yy)) * n, n - 2, 1).clip(0, 1)
    slope = divide(xy, xx + unexplained * SLOPE_STEPS**3 / 12)
    if batch.logged:
        slope /= 1 + np.nan_to_num(fading_mean(raw, 1)).clip(0)
    return slope


def _run(inputs: _Inputs, grid: np.ndarray) -> Iterator[tuple[_State, np.ndarray]]:
    """The state after each step, and that step's error, cut to what is not odd."""
    alpha, beta, phi, share = grid
    level = np.tile(inputs.first_level, (len(alpha), 1))
    trend = drift = previous = np.zeros_like(level)
    # Until a slow smoother has seen enough, it keeps the mean of all that it has seen.
    least_alpha = 1 / (inputs.count + FIRST_VALUES / 2)
    for step, value in enumerate(inputs.values):
        reliability, trend = inputs.reliability[step], phi * trend
        level = level + trend + drift
        error = (value - level) * (reliability > 0)
        # An odd value is all but ignored, until the next one bears it out.
        limit = inputs.limit[step] + 2 * np.maximum(previous * np.sign(error), 0) + 1e-20
        believed = limit / np.maximum(np.abs(error), limit)
        previous, error = error * reliability, error * believed
        move = error * believed**2 * np.maximum(alpha, least_alpha[step]) * reliability
        level, trend, drift = level + move, trend + beta * move, share * inputs.slope[step]
        yield _State(level, trend, drift), error


def _judge(inputs: _Inputs, grid: np.ndarray) -> tuple[np.ndarray, _State]:
    """Weights, as distances by smoothers by series; and the last state."""
    _, beta, phi, _ = grid
    counted = inputs.reliability * (inputs.count > 1) * fading(len(inputs.values), FIT_HALF_LIFE)
    scale = inputs.change + weighted_mean(inputs.change, counted)
    root = divide(np.sqrt(counted), scale).astype(np.float32)
    losses = np.full((len(DISTANCES), len(beta), root.shape[1]), 1e-9, np.float32)
    pending = [(ahead, _lasting(phi, ahead), deque[np.ndarray]()) for ahead in DISTANCES[1:]]
    for step, (state, error) in enumerate(_run(inputs, grid)):
        losses[0] += (root[step] * error) ** 2
        for loss, (ahead, lasting, forecasts) in zip(losses[1:], pending, strict=True):
            if step >= ahead:
                weight = root[step] * (inputs.count[step - ahead] > 0)
                loss += (weight * (inputs.values[step] - forecasts.popleft())) ** 2
            forecasts.append(state.level + lasting * state.trend + ahead * state.drift)

    # Distant errors overlap, so they are weaker evidence, and share the verdict with the first.
    evidence = counted.sum(axis=0) / np.sqrt(DISTANCES)[:, None, None]
    fit = -evidence / 4 * (np.log(losses) + np.log(losses[0])) - TREND_PENALTY * (beta > 0)
    weights = likelihood = np.exp(fit - fit.max(axis=1, keepdims=True))
    for _ in range(POOLING_ROUNDS):  # what suits the other series is likelier to suit this one
        shares = weights / weights.sum(axis=1, keepdims=True)
        weights = likelihood * (shares.sum(axis=2, keepdims=True) + POOLING_PRIOR)
    return weights / weights.sum(axis=1, keepdims=True), state


def _states_at(inputs: _Inputs, grid: np.ndarray, step: np.ndarray, column: np.ndarray) -> _State:
    """The state after each of these cells, which are in the order of their steps."""
    edges = np.searchsorted(step, np.arange(step[-1] + 2))
    found = np.empty((3, grid.shape[1], len(step)), np.float32)
    for first, last, (state, _) in zip(edges, edges[1:], _run(inputs, grid), strict=False):
        if last > first:
            found[:, :, first:last] = [x[:, column[first:last]] for x in state]
    return _State(*found)
