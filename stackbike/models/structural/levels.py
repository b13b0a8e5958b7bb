"""Slow levels: of all series together, of each one, and of each slot."""

import numpy as np

from stackbike.models.structural.grid import Grid
from stackbike.models.structural.smoothing import SHORT_WIDTH, TINY, random_walk

RIDGE = 0.05  # on the shared seasons and growth
FREE_CONSTANT = 10  # a column this large escapes the ridge
SHARED_PULL, OWN_PULL = (
    0.03,
    0.1,
)  # a drift fades toward zero; one series' own is less to be trusted
MOST_PARTS = 12  # of a period, in one series' own drift


def slow_level(
    grid: Grid,
    residual: np.ndarray,
    group: np.ndarray | int,
    count: int,
    width: float,
    pull: float = 0,
) -> np.ndarray:
    by_period, shape = grid.by_period(group, count)
    mean, weight = grid.period_means(residual, by_period, shape)
    level = random_walk(weight, (weight * mean).ravel(), grid.stiffness(width), pull)
    return grid.gain * level[by_period]


def shared_terms(grid: Grid, residual: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Seasons and growth, as far as the slow level would not explain them as well.

    `terms` is periods by columns.
    """
    mean, weight = grid.period_means(residual, *grid.by_period(0, 1))
    table = np.column_stack([terms, mean[0]])
    weighted = weight.T * table
    level = random_walk(weight, weighted, SHORT_WIDTH**2)
    # Long periods are totals, with less noise than short ones.
    products, penalty = weighted.T @ (table - level), RIDGE / grid.frequency.period_days
    slopes = np.linalg.solve(
        products[:-1, :-1] + penalty * np.eye(terms.shape[1]), products[:-1, -1]
    )
    effect = (terms @ slopes)[grid.period]
    return grid.gain * (effect - effect[: grid.known].mean())


def own_terms(grid: Grid, residual: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Each series' departure from the shared seasons and growth. `terms` is periods by columns."""
    by_period, shape = grid.by_period(grid.series, grid.series_count)
    mean, weight = grid.period_means(residual, by_period, shape)
    terms = np.column_stack([np.full(grid.periods, FREE_CONSTANT), terms])
    size = terms.shape[1]
    products = (terms[:, :, None] * terms[:, None]).reshape(grid.periods, -1)
    gram = (weight @ products).reshape(-1, size, size) + np.eye(size)
    slopes = np.linalg.solve(gram, ((weight * mean) @ terms)[..., None])[..., 0]
    return grid.gain * (slopes @ terms.T).ravel()[by_period]


def shape_drift(grid: Grid, residual: np.ndarray, width: float) -> np.ndarray:
    """A slow level for each slot at work and off: shared, then by series."""
    cells = 2 * grid.slots
    drift = slow_level(grid, residual, grid.cell % cells, cells, width, SHARED_PULL)
    # A sparse panel gets fewer parts of the period, or none, so that memory follows the rows.
    parts = min(grid.slots, MOST_PARTS, 2 * grid.known // (grid.series_count * grid.span))
    if grid.series_count > 1 and parts:
        group = (grid.series * 2 + grid.off) * parts + grid.slot * parts // grid.slots
        left = residual - drift[: grid.known]
        drift += slow_level(grid, left, group, grid.series_count * 2 * parts, width, OWN_PULL)
    return drift
