"""Terms that depend on the period alone: yearly waves, and growth."""

import numpy as np

from stackbike.models.structural.grid import Grid

YEARS_FOR_SEASON = 400 / 365.25  # until the year has begun to repeat, a season may be a trend
# Harmonics, and the scale that a ridge then damps: for a first repeat, and for two full years.
BROAD_WAVES, FINE_WAVES = (2, 0.07), (12, 0.3)


def yearly_waves(grid: Grid) -> np.ndarray:
    """Harmonics for each period, the higher ones scaled down."""
    year = grid.frequency.periods_per_year
    if grid.span < YEARS_FOR_SEASON * year:
        return np.empty((grid.periods, 0))
    count, scale = BROAD_WAVES if grid.span < 2 * year else FINE_WAVES
    order = np.arange(1, min(count, year / 2) + 1)
    angle = 2 * np.pi / year * np.outer(grid.first_period + np.arange(grid.periods), order)
    return scale * np.hstack([np.sin(angle) / order, np.cos(angle) / order])


def growth(grid: Grid, share: float) -> np.ndarray:
    """A line through the past, of which `share` carries on beyond it and slowly levels off."""
    period = np.arange(grid.periods)
    inside = np.clip(period, grid.period[0], grid.period[grid.known - 1])
    beyond = grid.span / 2 * np.tanh(2 * (period - inside) / grid.span)
    return ((inside + share * beyond) / grid.span)[:, None]
