"""Slow levels of all series, of each one and of each slot; and slopes measured beside them."""

import numpy as np

from stackbike.models.structural.estimators import SHORT_WIDTH, TINY, random_walk
from stackbike.models.structural.grid import Grid

RIDGE = 0.05  # on the shared seasons and growth
OWN_RIDGE = 1  # on the growth of one series
PULL = 0.03  # with which a drift fades toward zero
ROWS_ALIKE = 3  # neighbouring periods that share their luck, and are worth one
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


def shared_slopes(grid: Grid, residual: np.ndarray, terms: np.ndarray) -> np.ndarray:
    """Of seasons and growth, as far as the slow level would not explain them as well.

    `terms` is periods by columns.
    """
    mean, weight = grid.period_means(residual, *grid.by_period(0, 1))
    table = np.column_stack([terms, mean[0]])
    weighted = weight.T * table
    level = random_walk(weight, weighted, SHORT_WIDTH**2)
    # Long periods are totals, with less noise than short ones.
    products, penalty = weighted.T @ (table - level), RIDGE / grid.frequency.period_days
    return np.linalg.solve(products[:-1, :-1] + penalty * np.eye(terms.shape[1]), products[:-1, -1])


def own_slopes(grid: Grid, residual: np.ndarray, line: np.ndarray) -> np.ndarray:
    """Each series' departure from the shared growth. `line` has a value for each period."""
    mean, weight = grid.period_means(residual, *grid.by_period(grid.series, grid.series_count))
    centred = line - (weight @ line / (weight.sum(axis=1) + TINY))[:, None]
    return (weight * centred * mean).sum(axis=1) / ((weight * centred**2).sum(axis=1) + OWN_RIDGE)


def own_response(grid: Grid, effect: np.ndarray) -> np.ndarray:
    """How many times the shared covariate effect each series shows, shrunk toward once."""
    known, count = grid.known, grid.series_count

    def surprises(values: np.ndarray) -> np.ndarray:
        left = values - grid.profile(values)[0][:known]
        return left - slow_level(grid, left, grid.series, count, 2 * SHORT_WIDTH)[:known]

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(grid.series[:known], grid.weights * values, count)

    cause = surprises(effect[:known])
    left = surprises(grid.linked) - cause
    noise = ROWS_ALIKE * np.sqrt(grid.slots) * total(left**2) / (total(np.ones(known)) + TINY)
    extra = total(cause * left) / (total(cause**2) + TINY)
    precision = total(cause**2) / (noise + TINY)
    # The variance between series that their noise does not account for.
    spread = max(0, (extra**2 * precision - 1).sum()) / (precision.sum() + TINY)
    return 1 + extra * precision * spread / (precision * spread + 1)


def shape_drift(grid: Grid, residual: np.ndarray, width: float) -> np.ndarray:
    """A slow level for each slot at work and off: shared, then by series."""
    off, slot = grid.off, grid.slot
    drift = slow_level(grid, residual, off * grid.slots + slot, 2 * grid.slots, width, PULL)
    # A sparse panel gets fewer parts of the period, or none, so that memory follows the rows.
    parts = min(grid.slots, MOST_PARTS, 2 * grid.known // (grid.series_count * grid.span))
    if grid.series_count > 1 and parts:
        group = (grid.series * 2 + off) * parts + slot * parts // grid.slots
        left = residual - drift[: grid.known]
        drift += slow_level(grid, left, group, grid.series_count * 2 * parts, width, PULL)
    return drift
