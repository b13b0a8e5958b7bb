"""The last value, or the last one at the same point of a season, with or without growth."""

import numpy as np

from stackbike.features.arithmetic import (
    by_cycle,
    divide,
    fading_mean,
    filled,
    lagged,
    quantiles,
    trailing_mean,
)
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.seasons import season_lengths
from stackbike.models.series.batches import Batch, forecast_each, why_irregular
from stackbike.models.structural.adjustments import structural_family
from stackbike.task.frequency import WEEK

MOST_GROWTH = 1.0  # in one cycle, as a share: a series that starts from nothing shows any ratio


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    def forecast(batch: Batch) -> np.ndarray:
        values = np.full(len(batch.rows), np.nan)
        for length in _lengths(problem, params["season"]):
            if length <= len(batch.observed) and np.isnan(values).any():
                values = np.where(np.isnan(values), _repeated(batch, length, params), values)
        return values

    return forecast_each(problem, forecast)


def _lengths(problem: Problem, season: str) -> list[int]:
    """The season's length, then the shorter ones, for rows whose point of it was never seen."""
    frequency, lengths = problem.timeline.frequency, (1, *season_lengths(problem))
    week = frequency.steps_in(WEEK) if frequency.has_weekdays else lengths[-1]
    length = {"none": 1, "day": frequency.slots, "week": week, "year": lengths[-1]}[season]
    return [length, *(other for other in lengths[::-1] if other < length and length % other == 0)]


def _repeated(batch: Batch, length: int, params: Params) -> np.ndarray:
    observed, width = batch.observed, len(batch.series)
    padded = np.pad(observed, ((0, length), (0, 0)), constant_values=np.nan)
    cycles = by_cycle(padded, length, np.nan)
    if params["median"]:
        usual = _trailing_median(cycles, round(2 / params["latest"] - 1))
    else:
        usual = trailing_mean(cycles, params["latest"])
    usual = usual.reshape(-1, width)
    cycles_ahead = -(-batch.ahead // length)
    values = usual[batch.step - (cycles_ahead - 1) * length, batch.column]
    if not params["growth"]:
        return values

    metric = batch.problem.metric
    half_life = params["growth_half_life"] * batch.problem.timeline.frequency.slots
    actual, expected = metric.from_scale(observed), metric.from_scale(usual[: len(observed)])
    # A value that follows a gap has grown for longer than a cycle.
    errors = np.where(np.isnan(lagged(observed, length)), np.nan, actual - expected)
    change, size = (
        np.nan_to_num(fading_mean(x, half_life))[batch.origin, batch.column]
        for x in (errors, actual - errors)
    )
    raw = metric.from_scale(values)
    if length > 1:
        scales = batch.multiplies[batch.column] | batch.logged
        change = np.where(scales, raw * np.minimum(divide(change, size), MOST_GROWTH), change)
    lasting = np.cumsum(params["damping"] ** np.arange(cycles_ahead.max()))[cycles_ahead - 1]
    # The change was measured from a mean that lags by 1 / latest cycles, and so spans as many.
    raw += params["growth"] * change * (1 + (lasting - 1) * params["latest"])
    return metric.to_scale(np.maximum(raw, 0) if batch.logged else raw)


def _trailing_median(table: np.ndarray, count: int) -> np.ndarray:
    """Of the last `count` rows before each. It holds over longer gaps."""
    padded = np.pad(table, ((count, 0), (0, 0)), constant_values=np.nan)[:-1].astype(np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(padded, count, axis=0)
    return filled(quantiles(np.moveaxis(windows, -1, 0), np.array([0.5]))[0])


FAMILY = structural_family(predict, version=3, cost=lambda params: 0.01, why_unsuited=why_irregular)
