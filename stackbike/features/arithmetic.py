"""Arithmetic on tables with NaN in their gaps. It runs down the columns, as steps do."""

import numpy as np
import pandas as pd


def cell_means(cell: np.ndarray, values: np.ndarray, size: int) -> np.ndarray:
    """Of the known values that fall in each of `size` cells, or NaN."""
    known = ~np.isnan(values)
    total, count = (np.bincount(cell[known], x, size) for x in (values[known], None))
    return divide(total, count, np.nan)


def latest_rows(table: np.ndarray) -> np.ndarray:
    """For each cell, the last row up to its own that has a value, or -1."""
    return np.maximum.accumulate(np.where(np.isnan(table), -1, np.arange(len(table))[:, None]))


def filled(table: np.ndarray) -> np.ndarray:
    """Each gap takes the value before it."""
    return np.take_along_axis(table, latest_rows(table).clip(0), axis=0)


def lagged(table: np.ndarray, steps: int = 1) -> np.ndarray:
    return np.pad(table, ((steps, 0), (0, 0)), constant_values=np.nan)[: len(table)]


def fading_mean(table: np.ndarray, half_life: float) -> np.ndarray:
    """For each cell, an exponential mean of the values up to its own. It holds over gaps."""
    return _exponential_mean(table, 1 - 0.5 ** (1 / half_life))


def centred_sum(table: np.ndarray, length: int) -> np.ndarray:
    """Of a table without gaps. An even length takes half of each end."""
    totals = np.pad(table, ((length // 2 + 1, length // 2), (0, 0))).cumsum(axis=0)
    sums = totals[length:] - totals[:-length]
    return sums if length % 2 else (sums[1:] + sums[:-1]) / 2


def fading(steps: int, half_life: float) -> np.ndarray:
    """A column of weights that ends at 1."""
    return 0.5 ** (np.arange(steps)[::-1, None] / half_life)


def weighted_mean(
    table: np.ndarray, weights: np.ndarray, axis: int | tuple[int, ...] = 0
) -> np.ndarray:
    """A weighted mean that skips gaps, and is 0 where nothing has weight."""
    if not (known := np.isfinite(table)).all():
        table, weights = np.where(known, table, 0), weights * known
    table, weights = np.broadcast_arrays(table, weights)
    return divide((table * weights).sum(axis=axis), weights.sum(axis=axis))


def divide(top: np.ndarray | float, bottom: np.ndarray, otherwise: float = 0.0) -> np.ndarray:
    """`otherwise` stands wherever `bottom` is not above zero."""
    with np.errstate(all="ignore"):  # dividing under a mask is several times slower
        quotient = np.asarray(np.divide(top, bottom, dtype=float))
    np.copyto(quotient, otherwise, where=~(bottom > 0))
    return quotient


def by_cycle(table: np.ndarray, period: int, padding: float) -> np.ndarray:
    """One row for each cycle, so that the row above is one period earlier."""
    tail = np.full((-len(table) % period, table.shape[1]), padding)
    return np.vstack([table, tail]).reshape(-1, period * table.shape[1])


def trailing_mean(table: np.ndarray, weight: float) -> np.ndarray:
    """An exponential mean of earlier rows, with this weight on the latest. It holds over gaps."""
    return lagged(_exponential_mean(table, weight))


def quantiles(table: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Levels take the place of rows. `np.nanquantile` would take the columns one at a time."""
    ordered = np.sort(table, axis=0)
    position = np.multiply.outer(levels, np.maximum(np.isfinite(table).sum(axis=0) - 1, 0))
    ranks = (rounded(position).astype(int) for rounded in (np.floor, np.ceil))
    return np.mean([np.take_along_axis(ordered, rank, axis=0) for rank in ranks], axis=0)


def _exponential_mean(table: np.ndarray, weight: float) -> np.ndarray:
    if len(table) > table.shape[1]:
        return pd.DataFrame(table).ewm(alpha=weight, ignore_na=True).mean().to_numpy()
    # pandas takes the columns one at a time, which is slow for a wide table.
    means, total, count = np.empty(table.shape), np.zeros(table.shape[1]), np.zeros(table.shape[1])
    for step, values in enumerate(table):
        seen = np.isfinite(values)
        kept = 1 - weight * seen
        total, count = kept * total + np.where(seen, values, 0), kept * count + seen
        means[step] = divide(total, count, np.nan)
    return means
