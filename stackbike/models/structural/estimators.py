"""Estimators for noisy group means: over time, and across series."""

from functools import partial

import numpy as np
from scipy.linalg.lapack import dptsv
from scipy.ndimage import convolve1d, median_filter

TINY = 1e-9
LEAST_SERIES_TO_SHARE = 4
LEAST_SLOTS_TO_SMOOTH, SMOOTH = 12, (1, 2, 3, 2, 1)
LEAST_SCALE = 0.1  # of the average noise, so that a series without any does not set the pattern
MOST_DEPARTURES = 3  # times the mean one, beyond which a value is a peak and not noise
# Periods. Effects are fitted beside a level this nimble, so that growth cannot pass for a season or
# for warm weather.
SHORT_WIDTH = 7


def totals(group: np.ndarray, values: np.ndarray | None, shape: tuple[int, int]) -> np.ndarray:
    """Sum values by group, where a group is a flat position in an array of this shape."""
    return np.bincount(group, values, shape[0] * shape[1]).reshape(shape)


def random_walk(
    weights: np.ndarray, sums: np.ndarray, stiffness: float, pull: float = 0
) -> np.ndarray:
    """The slow level of each row of `weights`, which is groups by periods.

    It minimises the weighted squared error plus `stiffness` times the squared changes, so it
    crosses gaps in a straight line and stays flat past the last period. `pull` draws it to zero.
    `sums` has one entry for each weight, and may have several columns.
    """
    if weights.shape[1] == 1:
        return (sums.T / (weights[:, 0] + pull + TINY)).T
    diagonal = np.add(weights, 2 * stiffness + pull + TINY, dtype=float)
    # Each end is tied as if the walk went on for ever, so that no value depends on where it stops.
    half = pull / stiffness / 2
    diagonal[:, [0, -1]] -= stiffness * (1 + half - np.sqrt(half**2 + 2 * half))
    ties = np.full(weights.shape, -float(stiffness))
    ties[:, -1] = 0  # between one group and the next
    # `solveh_banded` calls the same routine, after copies that take longer than it does.
    *_, level, failed = dptsv(diagonal.ravel(), ties.ravel()[:-1], sums, True, True)
    if failed:
        raise np.linalg.LinAlgError("the weights of a level must not be negative")
    return level


def running_medians(values: np.ndarray, lengths: np.ndarray, window: int) -> np.ndarray:
    """Of series that are laid end to end and have these lengths. Each is mirrored at its ends."""
    half, ends, last = window // 2, lengths.cumsum()[:, None], lengths[:, None] - 1
    # Each series gets a margin at both ends, so that one filter serves them all.
    margins = np.hstack(np.broadcast_arrays(np.arange(-half, 0), last + 1 + np.arange(half)))
    mirrored = ends - 1 - np.abs(margins % np.maximum(2 * last, 1) - last)
    places = np.repeat(np.hstack([ends - last - 1, ends]), half)
    inside = np.insert(np.ones(len(values), bool), places, False)
    return median_filter(np.insert(values, places, values[mirrored.ravel()]), window)[inside]


def local_levels(table: np.ndarray, seen: np.ndarray, window: int) -> np.ndarray:
    """Running medians along each row's seen entries, which a peak does not move even at an end."""
    levels, half = np.zeros(table.shape), window // 2
    for row in np.flatnonzero(seen.any(axis=1)):
        own = table[row, seen[row]]
        if len(own) <= window:
            level = np.full(len(own), np.median(own))
        else:
            # Past the last whole window, the level keeps the slope of the whole row.
            inner = median_filter(own, window)[half:-half]
            ramp = (inner[-1] - inner[0]) / max(len(inner), window) * np.arange(1, half + 1)
            level = np.concatenate([inner[0] - ramp[::-1], inner, inner[-1] + ramp])
        # A median lies off the centre of skewed noise, such as small counts have.
        left = own - level
        reach = MOST_DEPARTURES * np.abs(left).mean()
        levels[row, seen[row]] = level + np.clip(left, -reach, reach).mean()
    return levels


def shrunk_means(
    count: np.ndarray, sums: np.ndarray, squares: np.ndarray, slots: int
) -> np.ndarray:
    """Means by series and cell, shrunk as far as their noise calls for.

    They shrink toward the patterns that many series share, or toward zero where there are few.
    """
    mean = sums / (count + TINY)
    scatter = squares - count * mean**2
    seen = count > 0
    freedom = np.maximum(count - 1, 0).sum(axis=1, keepdims=True)
    noise = np.maximum(scatter.sum(axis=1, keepdims=True), 0) / (freedom + TINY) + TINY
    cells = np.maximum(seen.sum(axis=1, keepdims=True), 1)

    common = np.zeros(count.shape)
    if seen.any(axis=1).sum() >= LEAST_SERIES_TO_SHARE:
        errors = np.where(seen, noise / np.maximum(count, 1), 0)
        scale = np.sqrt(errors.sum(axis=1, keepdims=True) / cells)
        scale += LEAST_SCALE * scale.mean()
        common = scale * _low_rank(mean / scale)
    own = np.where(seen, mean - common, 0)
    if slots >= LEAST_SLOTS_TO_SMOOTH and len(count) > 1:
        # A panel's thin series are mostly counting noise, which neighbouring hours average out.
        reach = partial(convolve1d, weights=SMOOTH, axis=1, mode="wrap")
        nearby = reach(count) + TINY
        overlap = convolve1d(count, np.square(SMOOTH), axis=1, mode="wrap") + TINY
        smooth = _shrunk(reach(count * own) / nearby, seen * nearby**2 / overlap, noise)
        common, own = common + smooth, np.where(seen, own - smooth, 0)
    return common + _shrunk(own, count, noise)


def _shrunk(mean: np.ndarray, count: np.ndarray, noise: np.ndarray) -> np.ndarray:
    """Toward zero, by how far each row's means exceed their noise."""
    excess = (count * mean**2 - noise * (count > 0)).sum(axis=1, keepdims=True)
    signal = np.maximum(excess / (count.sum(axis=1, keepdims=True) + TINY), 0)
    return mean * signal / (signal + noise / (count + TINY))


def _low_rank(matrix: np.ndarray) -> np.ndarray:
    """Remove unit noise from a matrix by Gavish and Donoho's shrinkage of singular values."""
    if len(matrix) < matrix.shape[1]:
        return _low_rank(matrix.T).T
    squares, patterns = np.linalg.eigh(matrix.T @ matrix)  # of the singular values, and quicker
    rows, columns = np.count_nonzero(matrix.any(axis=1)), np.count_nonzero(matrix.any(axis=0))
    kept = squares > (np.sqrt(rows) + np.sqrt(columns)) ** 2
    squares, patterns = squares[kept], patterns[:, kept]
    share = np.sqrt((squares - rows - columns) ** 2 - 4 * rows * columns) / squares
    return matrix @ patterns * share @ patterns.T
