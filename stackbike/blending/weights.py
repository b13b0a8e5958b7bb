"""The meta-learner: stored predictions in, weights out.

It is linear with no intercept. Weights add up to 1 and shrink toward the plain mean, by as much as
held-out folds ask for. Predictions are shaped members by rows by targets.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from stackbike.blending.truth import Truth

# Strongest first, in units of the best member's loss times the number of members.
SHRINKAGES = (0.1, 0.03, 0.01, 0.003, 0.001, 0.0003)
USUAL_SHRINKAGE = 0.01
# Racing chose the members on these same days, which flatters sharp weights. So a weaker shrinkage
# has to lower the held-out loss by this much.
MARGIN = 0.02
WORST_DAY = 3  # times the median day's loss: no outage may count for more
EVIDENCE_DAYS = 50  # with this many held-out days, a searched trial counts as half a start
LEAST_WEIGHT = 0.01  # a smaller one is not worth its refit
MOST_ROWS = 100_000
REWEIGHTINGS = 10


def combine(predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("mrt,mt->rt", predictions, weights.astype(predictions.dtype)).astype(float)


def equal_weights(predictions: np.ndarray) -> np.ndarray:
    members, _, targets = predictions.shape
    return np.full((members, targets), 1 / members)


def _day_weights(day: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """Less weight for the days on which every member is far worse than it usually is."""
    day = np.unique(day, return_inverse=True)[1]
    daily = np.array([np.bincount(day, own) for own in losses]) / np.bincount(day) + 1e-12
    excess = (daily / np.median(daily, axis=1, keepdims=True)).min(axis=0)
    return np.clip(WORST_DAY / excess, 1e-3, 1)[day]


@dataclass(frozen=True, eq=False)
class Blender:
    shrinkage: float | None = None  # None chooses it on held-out folds
    allow_negative: bool = False
    searched: np.ndarray | bool = False  # members that were picked for doing well on these days

    def fit(self, predictions: np.ndarray, truth: Truth) -> np.ndarray:
        """Weights as members by targets."""
        if (rows := len(truth.day)) > MOST_ROWS:
            kept = np.random.default_rng(0).random(rows) < MOST_ROWS / rows
            predictions, truth = predictions[:, kept], truth[kept]
        targets = range(predictions.shape[2])
        return np.column_stack([self._fit_target(predictions[..., t], truth, t) for t in targets])

    def held_out(self, predictions: np.ndarray, truth: Truth) -> np.ndarray:
        """Each fold, blended by weights and shrinkage that were chosen without it."""
        blended = np.empty(truth.values.shape)
        for fold in np.unique(truth.fold):
            own = truth.fold == fold
            blended[own] = combine(predictions[:, own], self.fit(predictions[:, ~own], truth[~own]))
        return blended

    def _fit_target(self, predictions: np.ndarray, truth: Truth, target: int) -> np.ndarray:
        values, metric = truth.values[:, target], truth.metric
        errors = predictions - values
        folds = [truth.fold == fold for fold in np.unique(truth.fold)]
        weights = np.full(len(errors), 1 / len(errors))
        trusted = truth.weights * _day_weights(truth.day, np.abs(errors) ** metric.power)
        doubt = np.ones(len(errors)) + self.searched * EVIDENCE_DAYS / len(np.unique(truth.day))
        penalty = doubt * (1 / doubt).sum()
        # Any other loss becomes a weighted squared one, reweighted until it settles.
        for _ in range(1 if metric.root else REWEIGHTINGS):
            error = weights @ errors
            emphasis = trusted * metric.emphasis(values, values + error)
            if metric.power == 1:
                emphasis /= np.maximum(np.abs(error), 0.1 * np.abs(error).mean() + 1e-12)
            weighted = errors * np.sqrt(emphasis)
            products = [(part := weighted[:, rows]) @ part.T for rows in folds]
            weights = self._solve(
                np.sum(products, axis=0), penalty * self._shrinkage(products, penalty)
            )
        return weights

    def _shrinkage(self, products: list[np.ndarray], penalty: np.ndarray) -> float:
        if self.shrinkage is not None or len(products) < 2:
            return self.shrinkage or USUAL_SHRINKAGE
        total = np.sum(products, axis=0)

        def held_out_loss(shrinkage: float) -> float:
            fits = [self._solve(total - own, penalty * shrinkage) for own in products]
            return sum(fit @ own @ fit for fit, own in zip(fits, products, strict=True))

        losses = np.array([held_out_loss(shrinkage) for shrinkage in SHRINKAGES])
        return SHRINKAGES[np.argmax(losses <= (1 + MARGIN) * losses.min())]

    def _solve(self, products: np.ndarray, penalty: np.ndarray) -> np.ndarray:
        """Minimise w'Pw plus the penalties on w², where P holds products of the members' errors."""
        size = len(products)
        penalised = products / (products.diagonal().min() + 1e-12) + np.diag(penalty)
        # With weights that add up to 1, this is the same as solving Aw = 1 and rescaling.
        if self.allow_negative:
            weights = np.linalg.solve(penalised, np.ones(size))
            return weights / weights.sum()
        values, vectors = np.linalg.eigh(penalised)
        root = np.sqrt(np.maximum(values, penalty.min()))
        weights = nnls((vectors * root).T, vectors.sum(axis=0) / root, maxiter=50 * size)[0]
        weights[weights < min(LEAST_WEIGHT * weights.sum(), weights.max() / 4)] = 0
        return weights / weights.sum()
