"""Seasonal indices: classical ones, shrunk by their noise and pooled across related series."""

from dataclasses import dataclass

import numpy as np

from stackbike.features.arithmetic import centred_sum, divide, fading, quantiles, weighted_mean
from stackbike.models.series.batches import Batch
from stackbike.models.series.pooling import common_part
from stackbike.models.series.shrinking import shrunk_cycle
from stackbike.task.frequency import DAY, YEAR_DAYS

LEAST_FACTOR = 0.05  # out of season, a value says nothing about the level
LONG_CYCLE = 50  # phases
USUAL_PHASES = np.array([0.1, 0.9])  # quantiles of their effects, far outside which one is a spike
OUTLYING = 3.5  # standard deviations from the other cycles, beyond which a value counts less
# Multiples of their noise that cycles give up. A series' own has more luck in it than it shows,
# whereas the common one is also scaled back by each series' fit to it.
OWN_DOUBT, COMMON_DOUBT = 1.25, 0.6
SPORADIC_DOUBT = 3  # more, where two rare sales can share a phase by chance


@dataclass(frozen=True, eq=False)
class Season:
    """What the seasons do to some cells: they show an ordinary value * factor + shift."""

    factor: np.ndarray
    shift: np.ndarray

    def remove(self, table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Ordinary values, and their reliability: a small factor magnifies the noise."""
        factor, shift = self.factor[: len(table)], self.shift[: len(table)]
        ordinary = divide(table - shift, factor * (factor > LEAST_FACTOR), np.nan)
        return ordinary, np.where(np.isnan(ordinary), 0, np.minimum(factor, 1))

    def restore(self, ordinary: np.ndarray) -> np.ndarray:
        return ordinary * self.factor + self.shift

    def with_effect(self, effect: np.ndarray, unit: np.ndarray) -> "Season":
        """An effect adds in its series' unit, or multiplies where the unit is NaN."""
        factor = np.where(np.isnan(unit), np.maximum(1 + effect, 0), 1)
        return Season(self.factor * factor, self.shift + np.nan_to_num(unit) * effect)


def fit_seasons(batch: Batch, half_life: float, pooled: bool) -> tuple[Season, Season]:
    """For the observed table, and for the rows to forecast. `half_life` counts cycles."""
    steps, columns = np.arange(len(batch.observed))[:, None], np.arange(len(batch.series))
    shapes = batch.observed.shape, batch.step.shape
    table, future = (Season(np.ones(shape), np.zeros(shape)) for shape in shapes)
    unit = np.where(batch.multiplies, np.nan, np.nanstd(batch.past, axis=0))
    for length in batch.seasons:
        ordinary, reliability = table.remove(batch.past)
        trend = _trend(ordinary, reliability, length)
        size = np.where(batch.multiplies, trend, unit)
        reliability *= np.isfinite(trend) & (size > 0)
        reliability *= np.nan_to_num(divide(size, weighted_mean(size, reliability)).clip(0, 1))
        departures = np.nan_to_num(divide(ordinary - trend, size))

        clock = _Clock.of(batch, length)
        recency = fading(len(ordinary), half_life * length)
        cycles, weights = clock.fold(departures, reliability * recency)
        effects = _effects(batch, cycles, weights, pooled)
        table = table.with_effect(effects[clock.phase(steps, columns), columns], unit)
        wanted = clock.phase(batch.step, batch.column), batch.column
        future = future.with_effect(effects[wanted], unit[batch.column])
    return table, future


def _trend(table: np.ndarray, weights: np.ndarray, length: int) -> np.ndarray:
    """A centred mean of one cycle, carried on to each series' ends. NaN for a shorter series."""
    steps, columns, half = np.arange(len(table))[:, None], np.arange(table.shape[1]), length // 2
    total, weight = (centred_sum(x, length) for x in (np.nan_to_num(table) * weights, weights))
    trend = divide(total, weight, np.nan)
    seen, end = weights > 0, len(table) - 1
    first, last = seen.argmax(axis=0) + half, end - seen[::-1].argmax(axis=0) - half
    whole = first <= last + 1
    first, last = np.minimum(first, end), np.maximum(last, first).clip(0, end)
    # Under two cycles the slope is mostly noise, and dividing by a whole cycle shrinks it.
    reach = np.minimum(last - first, length)
    before = (trend[first + reach, columns] - trend[first, columns]) * np.minimum(steps - first, 0)
    after = (trend[last, columns] - trend[last - reach, columns]) * np.maximum(steps - last, 0)
    carried = trend[steps.clip(first, last), columns] + np.nan_to_num(before + after) / length
    return np.where(whole, carried, np.nan)


def _effects(batch: Batch, cycles: np.ndarray, weights: np.ndarray, pooled: bool) -> np.ndarray:
    """Phases by series."""
    left = cycles - weighted_mean(cycles, weights)
    spread = np.sqrt(weighted_mean(left**2, weights, axis=(0, 1)))
    weights = weights / np.maximum(divide(np.abs(left), OUTLYING * spread), 1) ** 2
    doubt = OWN_DOUBT + SPORADIC_DOUBT * batch.sporadic
    if not pooled:
        return shrunk_cycle(_without_one_offs(cycles, weights), weights, doubt)
    static = batch.problem.timeline.static.iloc[batch.series]
    common, support = common_part(cycles, weights, static)
    own = shrunk_cycle(_without_one_offs(cycles - common, weights), weights, doubt)
    return own + shrunk_cycle(common, support, COMMON_DOUBT)


def _without_one_offs(cycles: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """In a long cycle, an outage or a spike at a phase seen only once is not yet a season."""
    if cycles.shape[1] < LONG_CYCLE:
        return cycles
    seen = (weights > 0).sum(axis=0)
    low, high = quantiles(np.where(seen, weighted_mean(cycles, weights), np.nan), USUAL_PHASES)
    margin = (high - low) / 2
    return np.where(seen == 1, cycles.clip(low - margin, high + margin), cycles)


@dataclass(frozen=True, eq=False)
class _Clock:
    """Places a cell in a cycle, at the same phase for all series."""

    phases: int
    length: float  # in steps
    offset: np.ndarray  # from the latest step of any series to each series' first row

    @classmethod
    def of(cls, batch: Batch, length: int) -> "_Clock":
        frequency = batch.problem.timeline.frequency
        offset = batch.start - batch.start.max() - len(batch.past) + 1
        if length in frequency.seasons[-1:] and "month" not in frequency.unit:
            # Whole weeks would slip against the year, and its hours need no index each.
            year = YEAR_DAYS * DAY / frequency.seconds
            return cls(min(round(year), int(YEAR_DAYS)), year, offset)
        return cls(length, length, offset)

    def _ticks(self, step: np.ndarray, column: np.ndarray) -> np.ndarray:
        return np.rint((step + self.offset[column]) * (self.phases / self.length)).astype(np.int64)

    def phase(self, step: np.ndarray, column: np.ndarray) -> np.ndarray:
        return self._ticks(step, column) % self.phases

    def fold(self, table: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means and their weights, as cycles by phases by series."""
        columns = np.arange(table.shape[1])
        ticks = self._ticks(np.arange(len(table))[:, None], columns)
        ticks -= ticks[0] // self.phases * self.phases
        shape = (ticks.max() // self.phases + 1, self.phases, len(columns))
        cell = (ticks * len(columns) + columns).ravel()
        total, weight = (
            np.bincount(cell, x.ravel(), np.prod(shape)).reshape(shape)
            for x in (table * weights, weights)
        )
        return divide(total, weight), weight
