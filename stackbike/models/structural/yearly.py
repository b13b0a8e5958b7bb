"""The yearly season, as waves: those that all series share, and each series' own."""

import numpy as np

from stackbike.models.structural.estimators import TINY, random_walk
from stackbike.models.structural.grid import Grid
from stackbike.models.structural.growth import growth_line

YEARS_FOR_SEASON = 0.7  # from here on, a season may be plain enough to tell from a trend
YEARS_TO_REPEAT, YEARS_FOR_DETAIL = 1.1, 1.9
# Harmonics, and the scale that a ridge then damps: for a first repeat, for two years, and for a
# season so plain that it needs no repeat.
BROAD_WAVES, FINE_WAVES, PLAIN_WAVES = (2, 0.07), (12, 0.3), (2, 0.7)
MOST_LEFT = 0.08  # of the slow change that a line leaves. One random walk in twenty gets below it
SLOW = 1 / 24  # of a year: the width of those changes
LEAST_SPARE = 4  # periods beyond a fit's terms, to measure its noise by
MOST_MEMORY = 0.95  # at 1, noise would explain any slow wave
TIE_BREAK = 1e-3  # a ridge, for a series with fewer periods than terms
MOST_SCORE = 25  # squared, so that a few strong seasons do not vouch for a whole panel
PANEL_SAY = 0.25  # in how seasonal a series is taken to be


def yearly_waves(grid: Grid, residual: np.ndarray) -> np.ndarray:
    """Periods by harmonics: the sines and then the cosines, the higher ones scaled down."""
    years = grid.span / grid.frequency.periods_per_year
    if years >= YEARS_FOR_DETAIL:
        return _waves(grid, *FINE_WAVES)
    if years >= YEARS_FOR_SEASON and _is_plain(grid, residual):
        return _waves(grid, *PLAIN_WAVES)
    return _waves(grid, *BROAD_WAVES) if years >= YEARS_TO_REPEAT else np.empty((grid.periods, 0))


def own_season(grid: Grid, residual: np.ndarray, waves: np.ndarray) -> np.ndarray:
    """Each series' departure from the shared season, as far as its own wandering allows."""
    by_period, shape = grid.by_period(grid.series, grid.series_count)
    mean, weight = grid.period_means(residual, by_period, shape)
    waves = waves / np.abs(waves[: grid.span]).max(0)
    terms = np.column_stack([np.ones(grid.periods), growth_line(grid), waves])
    size = terms.shape[1]
    products = (terms[:, :, None] * terms[:, None]).reshape(grid.periods, -1)
    gram, sums = (weight @ products).reshape(-1, size, size), (weight * mean) @ terms

    inverse = np.linalg.inv(gram + TIE_BREAK * np.eye(size))
    slopes = np.einsum("sij,sj->si", inverse, sums)
    spare = np.count_nonzero(weight, axis=1) - size
    noise = _noise_by_wave(grid, (mean - slopes @ terms.T) * np.sqrt(weight), spare, size // 2 - 1)
    usable = spare >= LEAST_SPARE
    score = slopes[:, 2:] ** 2 / (noise * np.diagonal(inverse, axis1=1, axis2=2)[:, 2:])
    signal = _signal_to_noise(score, usable)

    information = np.diagonal(gram, axis1=1, axis2=2)[:, 2:] + TINY
    penalty = np.column_stack([np.full((len(gram), 2), TIE_BREAK), information / (signal + TINY)])
    slopes = np.linalg.solve(gram + penalty[:, None] * np.eye(size), sums[..., None])[..., 0]
    return grid.gain * (slopes[:, 2:] @ terms[:, 2:].T).ravel()[by_period]


def _waves(grid: Grid, count: int, scale: float) -> np.ndarray:
    year = grid.frequency.periods_per_year
    order = np.arange(1, int(min(count, year / 2)) + 1)
    # A quarter of a period on, so that no wave is zero throughout.
    angle = 2 * np.pi / year * np.outer(grid.first_period + np.arange(grid.periods) + 0.25, order)
    return scale * np.hstack([np.sin(angle) / order, np.cos(angle) / order])


def _is_plain(grid: Grid, residual: np.ndarray) -> bool:
    """Whether one wave explains nearly all of the slow change, which a line could not."""
    mean, weight = grid.period_means(residual, *grid.by_period(0, 1))
    wave, root = _waves(grid, 1, 1), np.sqrt(weight[0])
    if np.count_nonzero(root) < 2 * LEAST_SPARE:
        return False

    def slow_left(terms: np.ndarray) -> float:
        terms = np.column_stack([np.ones(grid.periods), terms])
        left = mean[0] - terms @ np.linalg.lstsq(terms * root[:, None], mean[0] * root)[0]
        stiffness = (SLOW * grid.frequency.periods_per_year) ** 2
        return float(weight[0] @ random_walk(weight, weight[0] * left, stiffness) ** 2)

    return slow_left(wave) < MOST_LEFT * slow_left(growth_line(grid))


def _noise_by_wave(grid: Grid, left: np.ndarray, spare: np.ndarray, harmonics: int) -> np.ndarray:
    """Series by waves. Noise that remembers its last value mimics the slow waves the most."""
    squares = (left**2).sum(axis=1, keepdims=True) + TINY
    memory = np.clip((left[:, 1:] * left[:, :-1]).sum(1, keepdims=True) / squares, 0, MOST_MEMORY)
    angle = 2 * np.pi / grid.frequency.periods_per_year * np.tile(np.arange(harmonics) + 1, 2)
    colour = (1 - memory**2) / (1 - 2 * memory * np.cos(angle) + memory**2)
    return squares / np.maximum(spare, 1)[:, None] * colour


def _signal_to_noise(score: np.ndarray, usable: np.ndarray) -> np.ndarray:
    """Series by waves: how strong each wave is in the panel, times how seasonal the series is."""
    by_wave = usable @ np.minimum(score, MOST_SCORE) / max(usable.sum(), 1)
    by_wave = np.maximum(np.tile(by_wave.reshape(2, -1).mean(axis=0), 2) - 1, TINY)
    by_series = np.maximum((score - 1).sum(axis=1), 0) / by_wave.sum()
    return np.outer(usable * (PANEL_SAY + (1 - PANEL_SAY) * by_series), by_wave)
