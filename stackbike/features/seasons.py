"""Terms that depend on the day alone: yearly waves, and growth."""

import numpy as np

from stackbike.features.grid import Grid

YEAR = 365.25
DAYS_FOR_YEARLY = 400


def yearly_waves(grid: Grid) -> np.ndarray:
    """Harmonics for each day, the higher ones scaled down so that a ridge damps them.

    Until the past has repeated itself, only the broadest seasons can be told from chance.
    """
    if grid.span < DAYS_FOR_YEARLY:
        return np.empty((grid.days, 0))
    count, scale = (2, 0.07) if grid.span < 2 * YEAR else (12, 0.3)
    order = np.arange(1, count + 1)
    angle = 2 * np.pi / YEAR * np.outer(grid.first_day + np.arange(grid.days), order)
    return scale * np.hstack([np.sin(angle) / order, np.cos(angle) / order])


def growth(grid: Grid, share: float) -> np.ndarray:
    """A line through the past, of which `share` carries on beyond it and slowly levels off."""
    day = np.arange(grid.days)
    inside = np.clip(day, grid.day[0], grid.day[grid.known - 1])
    beyond = grid.span / 2 * np.tanh(2 * (day - inside) / grid.span)
    return ((inside + share * beyond) / grid.span)[:, None]
