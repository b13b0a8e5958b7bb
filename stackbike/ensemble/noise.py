"""How restless each series has lately been, measured on its history alone."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

MEMORY = 50  # half-lives: older steps weigh too little to be read
BORROWED = 1.5  # steps' worth of the typical series' noise, which steadies a short history
CALMEST = 0.05  # of that noise: a series that has not moved yet still may
SPIKE = 3  # times the mean change: no one change counts for more
QUICK_FADING = 3  # the power of the weights, for the latest spell
SMOOTHED = 4  # steps averaged to find a level, where no short season says how many
DRIFT_LAGS = 7  # doubling from a quarter of that average's length


@dataclass(frozen=True, eq=False)
class Noise:
    """A row a series. Jitter and drift are shares of the level."""

    level: np.ndarray  # the mean absolute value; 0 without a history
    jitter: np.ndarray  # the error of the best naive forecast, one step ahead
    lately: np.ndarray  # the noise of the latest spell, over the usual
    lags: np.ndarray
    drift: np.ndarray  # how far the level moves in each of `lags` steps

    def drift_in(self, steps: np.ndarray, series: np.ndarray) -> np.ndarray:
        """Outside the lags that were measured, it grows as a random walk does."""
        place = np.interp(np.log(steps), np.log(self.lags), np.arange(len(self.lags)))
        below, above = np.floor(place).astype(int), np.ceil(place).astype(int)
        low, high = self.drift[series, below], self.drift[series, above]
        within = np.clip(steps, self.lags[0], self.lags[-1])
        return (low + (high - low) * (place - below)) * np.sqrt(steps / within)


def measure_noise(
    values: np.ndarray,
    series: np.ndarray,
    age: np.ndarray,
    count: int,
    seasons: tuple[int, ...],
    half_life: int,
) -> Noise:
    """`age` counts the steps from each value to the end of its series."""
    seasons = tuple(season for season in seasons if season <= MEMORY * half_life)
    length = min(age.max() + 1, MEMORY * half_life + max(seasons, default=0))
    recent = age < length
    grid = np.full((count, length), np.nan, np.float32)  # the latest step comes first
    grid[series[recent], age[recent]] = values[recent]
    # Weights fade slowly after the first half-life, so a calm season does not erase a rough one.
    weights = half_life / (half_life + np.arange(length, dtype=np.float32))
    level = _size(grid, weights)[0].astype(float)

    steps = _changes(grid, 1)
    misses = [steps, *(_changes(grid, season) for season in seasons)]
    misses += [_changes(steps, season) / np.sqrt(2) for season in seasons]
    misses = [_capped(each, weights) for each in misses]
    jitter = np.fmin.reduce([_share_of(level, each, weights) for each in misses])
    lately = np.mean([_latest_over_usual(each, weights) for each in misses[:2]], axis=0)

    width = next((season for season in seasons if season <= 4 * half_life), SMOOTHED)
    smooth = _moving_mean(grid, width)
    lags = max(1, width // 4) * 2 ** np.arange(DRIFT_LAGS)
    moves = (_capped(_changes(smooth, lag), weights) for lag in lags.tolist())
    drift = np.column_stack([_share_of(level, each, weights) for each in moves])
    measured = max(1, np.isfinite(drift[0]).sum())
    drift = np.fmax.accumulate(np.nan_to_num(drift[:, :measured]), axis=1)
    return Noise(level, np.nan_to_num(jitter, nan=1), lately, lags[:measured], drift)


def _size(cells: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each series' weighted mean absolute value, and how many steps' worth it rests on."""
    weights = weights[: cells.shape[1]]
    evidence = np.isfinite(cells) @ weights
    return np.nan_to_num(np.abs(cells)) @ weights / np.where(evidence, evidence, 1), evidence


def _capped(changes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.minimum(np.abs(changes), SPIKE * _size(changes, weights)[0][:, None])


def _latest_over_usual(changes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    usual = _size(changes, weights)[0]
    latest, evidence = _size(changes, weights**QUICK_FADING)
    ratio = np.divide(latest, usual, out=np.ones(len(usual)), where=usual > 0)
    return (evidence * ratio + BORROWED) / (evidence + BORROWED)


def _share_of(level: np.ndarray, changes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each series' mean change, drawn towards the typical one. NaN if no series shows any."""
    mean, evidence = _size(changes, weights)
    known = (evidence > 0) & (level > 0)
    if not mean.any():
        return np.full(len(level), 0 if known.any() else np.nan)
    own, evidence = mean / np.where(known, level, 1), evidence * known
    typical, trust = np.median(own[known & (own > 0)]), evidence / (evidence + BORROWED)
    return np.maximum(own, CALMEST * typical) ** trust * typical ** (1 - trust)


def _changes(grid: np.ndarray, lag: int) -> np.ndarray:
    return grid[:, :-lag] - grid[:, lag:]


def _moving_mean(grid: np.ndarray, width: int) -> np.ndarray:
    """NaN where half of the steps or more are missing, and at both ends."""
    total, present = (
        uniform_filter1d(cells, width, axis=1)[:, width // 2 : grid.shape[1] - (width - 1) // 2]
        for cells in (np.nan_to_num(grid), np.isfinite(grid).astype(np.float32))
    )
    return total / np.where(present > 0.5, present, np.nan)
