"""The meta-learner: stored predictions in, weights out.

It is linear with no intercept, and its weights add up to 1. They start from a prior that favours
the members with the best scores, and least squares moves them as far as the evidence allows.
Predictions are shaped members by rows by targets.
"""

from dataclasses import dataclass, replace

import numpy as np

from stackbike.ensemble.contribution import harm_no_fold
from stackbike.ensemble.simplex import fewest_members, least_squares
from stackbike.evaluation.actuals import Actuals

# A member's prior is its score to the power of minus the sharpness, and a ridge holds the weights
# near that prior. These values are for one series on three folds; more evidence frees the weights.
SHARPNESS, RIDGE, USUAL_FOLDS = 5, 2, 3
SEARCH_EVIDENCE = 10  # at which a searched member counts as a start does, and above it for more
LEAST_FOLD_PERIODS = 3  # a shorter fold counts as part of one
FREE_RIDGE = 0.0003  # toward the plain mean, just enough to share weight between twins
OUTCLASSED = 2  # times the best score: such a member would only mend a bias, and may run wild
MARGIN = 0.05  # by which free weights must do better, since the folds are few
BLOCKS = 4  # stretches of time, in each of which free weights must win
WORST_PERIOD = 3  # times the median period's loss: no outage may count for more
MOST_DEPARTURE = 0.001  # of the loss: how far a blend of fewer members may lie from the full one
TELLING_PERIODS = 100  # in fewer, members stand in for each other by chance
MOST_ROWS = 50_000
REWEIGHTINGS = 5
TINY = 1e-12


def combine(predictions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.einsum("mrt,mt->rt", predictions, weights.astype(predictions.dtype)).astype(float)


def equal_weights(predictions: np.ndarray) -> np.ndarray:
    members, _, targets = predictions.shape
    return np.full((members, targets), 1 / members)


@dataclass(frozen=True, eq=False)
class Blender:
    allow_negative: bool = False
    credit: np.ndarray | float = 1  # what each member counts for in the prior, before its score
    searched: np.ndarray | bool = False  # picked for doing well on these rows, and maybe by luck
    few: bool = True  # drop the members that others can stand in for

    def fit(self, predictions: np.ndarray, actuals: Actuals) -> np.ndarray:
        """Weights as members by targets. With no rows to go by, they are equal."""
        if not (rows := len(actuals.period)):
            return equal_weights(predictions)
        if rows > MOST_ROWS:
            kept = np.random.default_rng(0).random(rows) < MOST_ROWS / rows
            predictions, actuals = predictions[:, kept], actuals[kept]
        weights = np.zeros((len(predictions), predictions.shape[2]))
        for target, column in enumerate(weights.T):
            own, wanted = predictions[..., [target]], actuals.target(target)
            kept = self._admitted(own, wanted)
            column[kept] = self._among(kept)._fit(own[kept], wanted)
        return weights

    def held_out(self, predictions: np.ndarray, actuals: Actuals) -> np.ndarray:
        """Each fold, blended by weights that were chosen without it, or anything later."""
        blended = np.empty(actuals.values.shape)
        for fold in np.unique(actuals.fold):
            own, evidence = actuals.fold == fold, actuals.evidence_for(fold)
            weights = self.fit(predictions[:, evidence], actuals[evidence])
            blended[own] = combine(predictions[:, own], weights)
        return blended

    def _admitted(self, predictions: np.ndarray, actuals: Actuals) -> np.ndarray:
        """The starts, and the searched members that harm their blend in no fold."""
        kept = ~np.broadcast_to(self.searched, len(predictions))
        if kept.all() or not kept.any():
            return np.ones_like(kept)
        weights = replace(self._among(kept), few=False)._fit(predictions[kept], actuals)
        blend = combine(predictions[kept], weights[:, None])
        kept[~kept] = harm_no_fold(actuals, blend, predictions[~kept])
        return kept

    def _among(self, kept: np.ndarray) -> "Blender":
        credit, searched = (np.broadcast_to(x, len(kept)) for x in (self.credit, self.searched))
        return replace(self, credit=credit[kept], searched=searched[kept])

    def _fit(self, predictions: np.ndarray, actuals: Actuals) -> np.ndarray:
        actuals = _without_outages(predictions, actuals)
        scores = np.array([actuals.score(each) for each in predictions]) + TINY
        series = _independent_series(predictions[scores.argmin()], actuals)
        periods = actuals.period_rank.max() + 1
        folds = min(len(np.unique(actuals.fold)), periods / LEAST_FOLD_PERIODS)
        evidence = series * folds / USUAL_FOLDS
        credit = self.credit * np.where(self.searched, evidence / SEARCH_EVIDENCE, 1)
        prior = credit * (scores.min() / scores) ** (SHARPNESS * np.sqrt(evidence)) + TINY
        prior /= prior.sum()

        cautious = RIDGE / evidence / prior
        held = self.searched | (scores > OUTCLASSED * scores.min())
        free = np.where(held, cautious, FREE_RIDGE * len(prior))
        products = _error_products(predictions, actuals, prior)
        proven = periods >= 2 * BLOCKS and self._wins_everywhere(products, free, cautious)
        penalty = free if proven else cautious
        weights = least_squares(products.sum(axis=0), penalty, self.allow_negative)
        # Any other loss becomes a weighted squared one, reweighted until it settles.
        for _ in range(REWEIGHTINGS * (not actuals.metric.is_least_squares)):
            products = _error_products(predictions, actuals, weights)
            weights = least_squares(products.sum(axis=0), penalty, self.allow_negative)
        if self.few and not self.allow_negative:
            tolerance = MOST_DEPARTURE * min(1, series * periods / TELLING_PERIODS)
            weights = fewest_members(products.sum(axis=0), weights, tolerance)
        # Only a metric with jumps, such as SMAPE's at zero, can make a mix worse than its parts.
        if actuals.score(combine(predictions, weights[:, None])) > (1 + MARGIN) * (prior @ scores):
            return np.eye(len(scores))[scores.argmin()]
        return weights

    def _wins_everywhere(self, products: np.ndarray, one: np.ndarray, other: np.ndarray) -> bool:
        """Whether one penalty beats the other in every block, when learned from the rest."""

        def loss(own: np.ndarray, penalty: np.ndarray) -> float:
            weights = least_squares(products.sum(axis=0) - own, penalty, self.allow_negative)
            return weights @ own @ weights

        wins = (loss(own, one) < (1 - MARGIN) ** 2 * loss(own, other) for own in products)
        return len(products) == BLOCKS and all(wins)


def _error_products(predictions: np.ndarray, actuals: Actuals, weights: np.ndarray) -> np.ndarray:
    """Blocks by members by members, in units of the loss that these weights have."""
    values = actuals.values[:, 0]
    errors = (predictions[..., 0] - values).astype(np.float32)
    emphasis = actuals.metric.as_least_squares(values, values + weights @ errors)
    errors *= np.sqrt(emphasis * (actuals.weights * actuals.scaling.factor)[:, 0])
    block = actuals.period_rank * BLOCKS // (actuals.period_rank.max() + 1)
    parts = (errors[:, block == number].astype(float) for number in np.unique(block))
    products = np.array([part @ part.T for part in parts])
    return products / (weights @ products.sum(axis=0) @ weights + TINY)


def _independent_series(forecast: np.ndarray, actuals: Actuals) -> float:
    """Series share their luck, so they count as the root of the number that bear the loss."""
    losses = actuals.metric.terms(actuals.values, forecast, actuals.weights, actuals.scaling)[0]
    by_series = np.bincount(actuals.scaling.series, losses[:, 0])
    return max(1.0, by_series.sum() / (np.linalg.norm(by_series) + TINY))


def _without_outages(predictions: np.ndarray, actuals: Actuals) -> Actuals:
    """Less weight for the periods in which every member is far worse than it usually is."""
    losses = np.array([actuals.by_period(each)[0][:, 0] for each in predictions])
    losses = losses / np.bincount(actuals.period_rank) + TINY
    excess = (losses / np.median(losses, axis=1, keepdims=True)).min(axis=0)
    share = np.minimum(WORST_PERIOD / excess, 1)[actuals.period_rank, None]
    return replace(actuals, weights=actuals.weights * share)
