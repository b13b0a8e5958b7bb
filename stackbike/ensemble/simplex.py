"""Weights that add up to 1, from the products of the members' errors."""

import numpy as np
from scipy.optimize import nnls

LEAST_WEIGHT = 0.01  # a smaller one is not worth its refit
LIGHTEST_FIRST = 0.001
TIE_BREAK = 1e-5  # a ridge that shares weight between twins, and changes nothing else


def least_squares(products: np.ndarray, penalty: np.ndarray, allow_negative: bool) -> np.ndarray:
    """Minimise w'Pw plus the penalties on w². These draw w toward their inverses."""
    # With weights that add up to 1, this is the same as solving Aw = 1 and rescaling.
    scale = 1 / np.sqrt(products.diagonal() + penalty)
    penalised = (products + np.diag(penalty)) * np.outer(scale, scale)
    if allow_negative:
        weights = scale * np.linalg.solve(penalised, scale)
    else:
        values, vectors = np.linalg.eigh(penalised)
        root = np.sqrt(np.maximum(values, (penalty * scale**2).min()))
        weights = (
            scale * nnls((vectors * root).T, scale @ vectors / root, maxiter=50 * len(root))[0]
        )
    return weights / weights.sum()


def fewest_members(products: np.ndarray, weights: np.ndarray, tolerance: float) -> np.ndarray:
    """Drop the member whose loss shows least, while the others can stand in for it."""
    pull = products @ weights
    departures = products - pull - pull[:, None] + weights @ pull  # from the full blend

    def mimic(members: np.ndarray) -> tuple[float, np.ndarray]:
        own = departures[np.ix_(members, members)]
        fitted = np.zeros(len(weights))
        fitted[members] = least_squares(own, TIE_BREAK / weights[members], allow_negative=False)
        return fitted @ departures @ fitted, fitted

    kept = mimic(np.flatnonzero(weights >= min(LEAST_WEIGHT / 10, weights.max())))[1]
    while len(members := np.flatnonzero(kept)) > 1:
        departure, fewer = zip(*(mimic(members[members != m]) for m in members), strict=True)
        if min(departure) > tolerance:
            break
        # Among near twins, the one that had least weight goes.
        kept = fewer[np.argmin(np.array(departure) + LIGHTEST_FIRST * weights[members])]
    kept[kept < LEAST_WEIGHT] = 0
    return kept / kept.sum()
