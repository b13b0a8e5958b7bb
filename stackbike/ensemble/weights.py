"""The meta-learner: stored predictions in, weights out.

It is linear with no intercept. Weights add up to 1 and shrink toward the plain mean, by as much as
held-out folds ask for. Predictions are shaped members by rows by targets.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from stackbike.evaluation.actuals import Actuals

# Strongest first, in units of the best member's loss times the number of members.
SHRINKAGES = (0.1, 0.03, 0.01, 0.003, 0.001, 0.0003)
USUAL_SHRINKAGE = 0.01
# Racing chose the members on the same folds, which flatters sharp weights. So a weaker shrinkage
# has to lower the held-out loss by this much.
MARGIN = 0.02
WORST_PERIOD = 3  # times the median period's loss: no outage may count for more
EVIDENCE_PERIODS = 50  # with this many held-out periods, a searched trial counts as half a start
LEAST_WEIGHT = 0.01  # a smaller one is not worth its refit
MOST_ROWS = 100_000
REWEIGHTINGS = 10


def combine(predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("mrt,mt->rt", predictions, weights.astype(predictions.dtype)).astype(float)


def equal_weights(predictions: np.ndarray) -> np.ndarray:
    members, _, targets = predictions.shape
    return np.full((members, targets), 1 / members)


def _period_weights(period: np.ndarray, losses: np.ndarray) -> np.ndarray:
    """Less weight for the periods on which every member is far worse than it usually is."""
    period = np.unique(period, return_inverse=True)[1]
    by_period = np.array([np.bincount(period, own) for own in losses]) / np.bincount(period) + 1e-12
    excess = (by_period / np.median(by_period, axis=1, keepdims=True)).min(axis=0)
    return np.clip(WORST_PERIOD / excess, 1e-3, 1)[period]


@dataclass(frozen=True, eq=False)
class Blender:
    shrinkage: float | None = None  # None chooses it on held-out folds
    allow_negative: bool = False
    searched: np.ndarray | bool = False  # members that were picked for doing well on these periods

    def fit(self, predictions: np.ndarray, actuals: Actuals) -> np.ndarray:
        """Weights as members by targets."""
        if (rows := len(actuals.period)) > MOST_ROWS:
            kept = np.random.default_rng(0).random(rows) < MOST_ROWS / rows
            predictions, actuals = predictions[:, kept], actuals[kept]
        targets = range(predictions.shape[2])
        return np.column_stack([self._fit_target(predictions[..., t], actuals, t) for t in targets])

    def held_out(self, predictions: np.ndarray, actuals: Actuals) -> np.ndarray:
        """Each fold, blended by weights and shrinkage that were chosen without it."""
        blended = np.empty(actuals.values.shape)
        for fold in np.unique(actuals.fold):
            own = actuals.fold == fold
            blended[own] = combine(
                predictions[:, own], self.fit(predictions[:, ~own], actuals[~own])
            )
        return blended

    def _fit_target(self, predictions: np.ndarray, actuals: Actuals, target: int) -> np.ndarray:
        values, metric = actuals.values[:, target], actuals.metric
        errors = predictions - values
        folds = [actuals.fold == fold for fold in np.unique(actuals.fold)]
        weights = np.full(len(errors), 1 / len(errors))
        counted = (
            actuals.weights[:, target]
            * actuals.scaling.factor[:, target]
            * _period_weights(actuals.period, metric.penalty(errors))
        )
        doubt = np.ones(len(errors)) + self.searched * EVIDENCE_PERIODS / len(
            np.unique(actuals.period)
        )
        penalty = doubt * (1 / doubt).sum()
        emphasis = np.empty(0)
        # Any other loss becomes a weighted squared one, reweighted until it settles.
        for _ in range(REWEIGHTINGS):
            before, emphasis = (
                emphasis,
                counted * metric.as_least_squares(values, values + weights @ errors),
            )
            if np.array_equal(before, emphasis):
                break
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
