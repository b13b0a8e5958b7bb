"""How much of an estimate to keep, so that noise yields nothing."""

import numpy as np

from stackbike.models.structural.estimators import TINY

SURPRISE = 3  # noise passes a bar less than exp(-3) of the time, and in practice far less
MOST_WITNESSES = 100  # real noise is too unruly for a bar any closer to 1


def bar(witnesses: np.ndarray | float) -> np.ndarray:
    """What noise seldom exceeds, as a mean of squared scores: Laurent and Massart's bound."""
    ratio = SURPRISE / np.clip(witnesses, 1, MOST_WITNESSES)
    return 1 + 2 * np.sqrt(ratio) + 2 * ratio


def alone(squared_score: np.ndarray) -> np.ndarray:
    """The share to keep of each estimate: none up to the bar, and soon after it all."""
    return np.maximum(0, 1 - (bar(1) / (squared_score + TINY)) ** 2)


def together(mean_square: np.ndarray, witnesses: np.ndarray | float) -> np.ndarray:
    """The share to keep of estimates that are weak one by one, and too large as a group."""
    return np.maximum(0, 1 - bar(witnesses) / (mean_square + TINY))


def across(
    squared_score: np.ndarray, counts: np.ndarray, axis: int, worth: np.ndarray | float
) -> np.ndarray:
    """`together` along an axis, on which an estimate that `counts` is `worth` so many witnesses."""
    count = counts.sum(axis, keepdims=True)
    # Capped, so that one large effect does not vouch for the rest.
    total = (np.minimum(squared_score, bar(1)) * counts).sum(axis, keepdims=True)
    return together(total / np.maximum(count, 1), worth * count)
