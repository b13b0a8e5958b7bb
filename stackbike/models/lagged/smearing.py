"""A forecast of logs falls short of the mean, and most of all where counts are small."""

import numpy as np

from stackbike.metrics.metric import Metric

BANDS = 8  # of the fitted values, each with its own shortfall


def smeared(logs: np.ndarray, fitted: np.ndarray, actual: np.ndarray, metric: Metric) -> np.ndarray:
    """Forecasts in log1p, raised by what like `fitted` ones lacked of their raw `actual` values."""
    weights = metric.training_weights(actual, np.expm1(fitted))
    weights = weights / (weights.mean() or 1)
    bands = np.array_split(np.argsort(fitted), min(BANDS, len(fitted)))
    wanted, got = (
        np.array([1 + weights[rows] @ x[rows] for rows in bands])
        for x in (1 + actual, np.exp(fitted))
    )
    lift = np.interp(logs, [fitted[rows].mean() for rows in bands], np.log(wanted / got))
    return np.where(logs > 0, np.maximum(logs + lift, 0), logs)
