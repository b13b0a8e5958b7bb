"""Slow levels: of all series together, of each one, and of each part of the day."""

import numpy as np

from stackbike.features.grid import Grid
from stackbike.features.smoothing import SHORT_WIDTH, TINY, random_walk, totals


def _daily_means(
    grid: Grid, residual: np.ndarray, by_day: np.ndarray, shape: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Each group's daily effect, and a weight for it that is about 1 on a usual day."""
    past = by_day[: grid.known]
    weight = totals(past, grid.precision, shape)
    sums = totals(past, grid.precision * residual / grid.gain[: grid.known], shape)
    usual = np.average(weight, weights=weight + TINY**2)
    return sums / (weight + TINY), 2 * weight / (weight + usual + TINY)


def slow_level(
    grid: Grid,
    residual: np.ndarray,
    group: np.ndarray | int,
    count: int,
    width: float,
    pull: float = 0,
) -> np.ndarray:
    by_day, shape = grid.by_day(group, count)
    mean, weight = _daily_means(grid, residual, by_day, shape)
    level = random_walk(weight, (weight * mean).ravel(), width**2 / grid.step_days, pull)
    return grid.gain * level[by_day]


def shared_terms(grid: Grid, residual: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Seasons and growth, as far as the slow level would not explain them as well.

    `terms` is days by columns.
    """
    mean, weight = _daily_means(grid, residual, *grid.by_day(0, 1))
    table = np.column_stack([terms, mean[0]])
    weighted = weight.T * table
    # Weekly and monthly rows are totals, with less noise than a day has.
    level = random_walk(weight, weighted, SHORT_WIDTH**2 * grid.step_days)
    products, penalty = weighted.T @ (table - level), 0.05 / grid.step_days
    slopes = np.linalg.solve(
        products[:-1, :-1] + penalty * np.eye(terms.shape[1]), products[:-1, -1]
    )
    effect = (terms @ slopes)[grid.day]
    return grid.gain * (effect - effect[: grid.known].mean())


def own_terms(grid: Grid, residual: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Each series' departure from the shared seasons and growth. `terms` is days by columns."""
    by_day, shape = grid.by_day(grid.series, grid.series_count)
    mean, weight = _daily_means(grid, residual, by_day, shape)
    terms = np.column_stack([np.full(grid.days, 10), terms])
    size = terms.shape[1]
    products = (terms[:, :, None] * terms[:, None]).reshape(grid.days, -1)
    gram = (weight @ products).reshape(-1, size, size) + np.eye(size)
    slopes = np.linalg.solve(gram, ((weight * mean) @ terms)[..., None])[..., 0]
    return grid.gain * (slopes @ terms.T).ravel()[by_day]


def shape_drift(grid: Grid, residual: np.ndarray, width: float) -> np.ndarray:
    """A slow level for each slot of working days and of days off: shared, then by series."""
    cells = 2 * grid.slots
    drift = slow_level(grid, residual, grid.cell % cells, cells, width, pull=0.03)
    # A sparse panel gets fewer parts of the day, or none, so that memory follows the rows.
    parts = min(grid.slots, 12, 2 * len(grid.day) // (grid.series_count * grid.days))
    if grid.series_count > 1 and parts:
        group = (grid.series * 2 + grid.off) * parts + grid.slot * parts // grid.slots
        left = residual - drift[: grid.known]
        drift += slow_level(grid, left, group, grid.series_count * 2 * parts, width, pull=0.1)
    return drift
