"""Demand that is often zero, as the chance of a sale and its size, each smoothed apart."""

from dataclasses import dataclass

import numpy as np

from stackbike.features.arithmetic import divide, fading, fading_mean
from stackbike.models.series.batches import DISTANCES, Batch
from stackbike.models.series.indices import Season

SPANS = (0.5, 2)  # half-lives are averaged, as IMAPA averages over sizes of bucket
KNOTS = 11  # chances at which the record is checked
AMPLE_CASES = 50  # near a knot, from which the record counts as much as the smoothed chance
RECORD_HALF_LIFE = 2  # in half-lives of the chance


@dataclass(frozen=True, eq=False)
class Sales:
    """For each row to forecast, without the seasons."""

    chance: np.ndarray
    size: np.ndarray

    @property
    def mean(self) -> np.ndarray:
        return self.chance * self.size

    def chance_at(self, mean: np.ndarray) -> np.ndarray:
        """Orders come at random, so twice the mean squares the chance of having none."""
        return 1 - (1 - self.chance).clip(0) ** divide(np.maximum(mean, 0), self.mean, 1)


def smooth_sales(batch: Batch, season: Season, periods: float, sales: float) -> Sales:
    """The half-life of the chance counts periods, and that of the size counts sales."""
    half_life = periods * batch.problem.timeline.frequency.slots

    def chances(table: np.ndarray) -> np.ndarray:
        return _smoothed(table != 0, season.remove(table)[1], half_life)

    past, cells = chances(batch.past), (batch.origin, batch.column)
    latest = (past if batch.observed is batch.past else chances(batch.observed))[cells]
    record = season.remove(batch.past)[1] * fading(len(past), RECORD_HALF_LIFE * half_life)
    chance = latest.copy()
    for share, ahead in zip(batch.nearness, DISTANCES, strict=True):
        ahead = min(ahead, len(past) // 2 + 1)
        misses = _misses(past[:-ahead], batch.past[ahead:] != 0, record[ahead:])
        chance += share * np.interp(latest, np.linspace(0, 1, KNOTS), misses)
    ordinary, reliability = season.remove(batch.observed)
    size = _smoothed(ordinary, reliability * (batch.observed != 0), sales)[cells]
    return Sales(np.nan_to_num(chance).clip(0, 1), np.nan_to_num(size))


def _smoothed(values: np.ndarray, weights: np.ndarray, half_life: float) -> np.ndarray:
    tables = [np.where(weights > 0, x, np.nan) for x in (values * weights, weights)]
    means = ([fading_mean(x, half_life * span) for x in tables] for span in SPANS)
    return np.mean([total / weight for total, weight in means], axis=0)


def _misses(chance: np.ndarray, sold: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """At each knot, how much more often the panel went on to sell than the chance had said.

    A run of sales is partly luck, so high chances tend to fall and low ones to rise.
    """
    cases = (chance > 0) & (weights > 0)
    chance, sold, weights = chance[cases], sold[cases], weights[cases]
    knot = np.rint(chance * (KNOTS - 1)).astype(int)
    total, count = (np.bincount(knot, x, KNOTS) for x in (weights * (sold - chance), weights))
    return total / (count + AMPLE_CASES)
