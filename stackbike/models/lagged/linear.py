"""A ridge regression on lags and covariates, whose slopes change with the distance ahead."""

import numpy as np

from stackbike.models.tabular.training import TrainingSet

REWEIGHTINGS = 4  # toward an absolute loss
PENALTY_CHOICES = 2  # the first passes choose the penalty, and the rest keep it
BLOCKS = 4  # stretches of time, each held out in turn
PENALTIES = np.logspace(-3, 1, 9)  # for each case


def ridge_slopes(training: TrainingSet, step: np.ndarray, caution: float) -> np.ndarray:
    """Cases come in time order. Held-out stretches choose the penalty, and `caution` scales it."""
    edges = np.searchsorted(step, np.linspace(step[0], step[-1] + 1, BLOCKS + 1)[1:-1])
    table, weights = np.column_stack([training.features, training.target]), training.weights
    for number in range(REWEIGHTINGS if training.loss == "absolute" else 1):
        blocks = np.split(table * np.sqrt(weights, dtype=np.float32)[:, None], edges)
        products = np.array([block.T @ block for block in blocks], float)
        if number < PENALTY_CHOICES:
            penalty = caution * _best_penalty(products, len(step) * PENALTIES)
        slopes = _solve(products.sum(axis=0), np.array([penalty]))[0, :-1].astype(np.float32)
        weights = training.reweighted(training.features @ slopes)
    return slopes


def _best_penalty(products: np.ndarray, penalties: np.ndarray) -> float:
    losses = np.zeros(len(penalties))
    for own in products:
        fits = _solve(products.sum(axis=0) - own, penalties)
        losses += (fits @ own * fits).sum(axis=1)
    return penalties[losses.argmin()]


def _solve(products: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """For each penalty the slopes, and then -1 for the target, whose products come last."""
    values, vectors = np.linalg.eigh(products[:-1, :-1])
    slopes = products[-1, :-1] @ vectors / (np.maximum(values, 0) + penalties[:, None]) @ vectors.T
    return np.column_stack([slopes, -np.ones(len(penalties))])
