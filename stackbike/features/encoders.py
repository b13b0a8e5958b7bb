"""Code a column for a learner, by the values that are known from the past."""

from collections.abc import Callable

import numpy as np

Encoder = Callable[[np.ndarray, np.ndarray], np.ndarray]
BINS = 127
USUAL_RANGE = (0.002, 0.998)  # quantiles: a typing error must not flatten the column
MARGIN = 0.25  # of that range, by which a value may still lie outside it
MOST_DEVIATIONS = 5


def binned(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Quantile bins for trees, with missing values in bin 0."""
    edges = np.unique(known)
    if len(edges) > BINS:
        edges = np.unique(np.quantile(known, np.linspace(0, 1, BINS)))
    bins = 1 + np.searchsorted((edges[1:] + edges[:-1]) / 2, values)
    return np.where(np.isnan(values), 0, bins).astype(np.uint8)


def standardised(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Mean 0 and variance 1 for smooth models, with missing values at the mean."""
    low, high = np.quantile(known, USUAL_RANGE)
    if high > low:
        margin = MARGIN * (high - low)
        values, known = (np.clip(x, low - margin, high + margin) for x in (values, known))
    scores = np.nan_to_num((values - known.mean()) / known.std())
    return np.clip(scores, -MOST_DEVIATIONS, MOST_DEVIATIONS).astype(np.float32)
