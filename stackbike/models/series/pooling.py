"""What a series' cycles have in common with those of its relatives."""

import numpy as np
import pandas as pd

from stackbike.features.arithmetic import divide, weighted_mean

MOST_GROUPINGS = 8
DOUBT = 4  # multiplies the variance of a series' own slope on the common cycle
FREE_PHASES = 12  # neighbouring phases share their noise, so a cycle has about this many that count


def common_part(
    cycles: np.ndarray, weights: np.ndarray, static: pd.DataFrame
) -> tuple[np.ndarray, np.ndarray]:
    """Each series' cycles as the others predict them, and the weight behind each cell.

    Arrays are cycles by phases by series. Every static column offers the mean of the series that
    share a value, and a regression says how much each such mean counts.
    """
    from scipy.optimize import nnls

    spread = weighted_mean(cycles**2, weights, axis=(0, 1))
    if len(static) == 1 or not spread.any():
        return np.zeros_like(cycles), weights
    precision = 1 / (spread + np.median(spread[spread > 0]))
    votes, means, supports = weights * precision, [], []
    weighted = cycles * votes
    for codes in _groupings(static):
        support = _over_others(votes, codes)
        mean = divide(_over_others(weighted, codes), support)
        if not (backed := support > 0).all():
            mean = np.where(backed, mean, weighted_mean(mean, support))
        means.append(mean)
        supports.append(support)
    own, root = weighted_mean(cycles, weights), np.sqrt(votes.sum(axis=0))
    design = np.column_stack([(root * weighted_mean(each, weights)).ravel() for each in means])
    shares = nnls(design, (root * own).ravel())[0]
    common, support = np.zeros((2, *cycles.shape))
    for used in np.flatnonzero(shares):
        common += shares[used] * means[used]
        support += divide(shares[used], supports[used].max(axis=(0, 1))) * supports[used]
    return common * _slopes(own, weighted_mean(common, weights), weights.sum(axis=0)), support


def _groupings(static: pd.DataFrame) -> np.ndarray:
    """All series as one group, then by each column that makes groups of two or more."""
    columns = (pd.factorize(static[name], use_na_sentinel=False)[0] for name in static)
    useful = [codes for codes in columns if codes.max() < len(codes) / 2][:MOST_GROUPINGS]
    return np.unique([np.zeros(len(static), int), *useful], axis=0)


def _over_others(values: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Sums over the other series of each one's group."""
    order = np.argsort(codes, kind="stable")
    edges = np.flatnonzero(np.diff(codes[order], prepend=-1))
    # Unlike indexing, `take` keeps the layout in memory, which the sums that follow depend on.
    sums = np.add.reduceat(values.take(order, axis=-1), edges, axis=-1)
    return sums.take(codes, axis=-1) - values


def _slopes(own: np.ndarray, common: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """How strongly each series follows the common cycle: 1, unless it shows otherwise."""
    variance, covariance = weighted_mean(common**2, weights), weighted_mean(common * own, weights)
    left = weighted_mean((own - divide(covariance, variance) * common) ** 2, weights)
    noise = DOUBT * left / min(len(own), FREE_PHASES)
    return divide(covariance + noise, variance + noise, 1).clip(0)
