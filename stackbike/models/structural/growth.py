"""Growth and decline: through each series' past, and how far they carry on."""

import numpy as np

from stackbike.models.structural.estimators import TINY
from stackbike.models.structural.grid import Grid

STEADY = (0.8, 0.95)  # of recent variance that a line explains: from ignoring it to following it
LEAST_WIDTH = 6  # periods behind a recent slope
LEAST_PERIODS = 8  # fewer lie on a line by chance


def growth_line(grid: Grid) -> np.ndarray:
    """A value for each period, which climbs by 1 over the past."""
    return np.arange(grid.periods) / grid.span


def grown(grid: Grid, slopes: np.ndarray) -> np.ndarray:
    """Each series' slope on `growth_line`, held still outside the series' own past."""
    first, last = grid.extents
    inside = np.clip(grid.period, first[grid.series], last[grid.series])
    return grid.gain * slopes[grid.series] * (inside - (first + last)[grid.series] / 2) / grid.span


def carried_on(
    grid: Grid, level: np.ndarray, left: np.ndarray, slopes: np.ndarray, share: float, width: float
) -> np.ndarray:
    """What to add to `level` past each series' end, as `share` of its growth slowly levels off.

    `left` is what the past would have been without profile, covariates and season.
    """
    first, last = (each[grid.series] for each in grid.extents)
    rows = np.flatnonzero(grid.period > last)
    series, reach = grid.series[rows], (last - first + 1)[rows] / 2
    ahead = share * reach * np.tanh((grid.period - last)[rows] / reach)
    change = slopes[series] / grid.span * ahead
    if grid.link.multiplicative:
        # Growth goes on by the same amount a period, and does not compound.
        change = np.minimum(change, np.log1p(np.abs(change)))

    straightness, end, slope = (each[series] for each in _recent_lines(grid, left, width))
    straight = end + slope * ahead
    if grid.link.multiplicative:
        straight = np.log(np.maximum(straight, TINY))
    added = np.zeros(len(level))
    added[rows] = (1 - straightness) * grid.gain[rows] * change
    added[rows] += straightness * (straight - level[rows])
    return added


def _recent_lines(grid: Grid, left: np.ndarray, width: float) -> tuple[np.ndarray, ...]:
    """For each series, a line in the target's own units: how steadily it is kept to, where it
    ends, and its slope. A running total or a steady decline is straight there, and not in logs."""
    series, count = grid.series[: grid.known], grid.series_count
    age = (grid.extents[1][series] - grid.period[: grid.known]).astype(float)
    values = np.exp(left) if grid.link.multiplicative else left
    running = grid.running_totals
    widths = np.where(running, LEAST_WIDTH, max(LEAST_WIDTH, grid.width(width)))[series]

    def means(width: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
        weight = np.maximum(grid.weights, running[series]) * np.exp(-age / width)
        total = np.bincount(series, weight, count) + TINY**2
        return [np.bincount(series, weight * x, count) / total for x in columns]

    mean_age, mean = means(widths, age, values)
    time, off = mean_age[series] - age, values - mean[series]
    spread, product, variance = means(widths, time**2, time * off, off**2)
    slope = product / (spread + TINY)
    straightness = np.interp(slope * product / (variance + TINY), STEADY, [0, 1])
    straightness = np.maximum(straightness, running)
    straightness *= np.bincount(series, minlength=count) >= LEAST_PERIODS * grid.slots
    (end,) = means(widths / LEAST_WIDTH, values + slope[series] * age)
    return straightness, end, slope
