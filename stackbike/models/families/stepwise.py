"""Least squares with two-way interactions and squares, reduced backward by AIC or BIC."""

import numpy as np

from stackbike.features.encoders import standardised
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.elimination import Term, eliminate_backward
from stackbike.models.tabular.residuals import residual_training_set
from stackbike.models.tabular.training import TrainingSet, chunks


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    training = residual_training_set(problem, params, standardised)
    # Rows of one period share their luck, so a short history supports few products.
    periods = len(np.unique(problem.timeline.period[problem.split.past]))
    left, right = _promising_pairs(training, min(params["products"], periods // 2))

    def design(features: np.ndarray) -> np.ndarray:
        products = features[:, left] * features[:, right]
        return np.column_stack([np.ones(len(features)), features, products])

    factors: list[set[int | str]] = [{column} for column in range(training.features.shape[1])]
    factors += [{a, "squared" if a == b else b} for a, b in zip(left, right, strict=True)]
    terms = [Term([column], frozenset(each)) for column, each in enumerate(factors, start=1)]
    # Weighting the rows makes the intercept a column like any other. It is in no term, so it stays.
    root = np.sqrt(training.weights)
    table, target = design(training.features), root * training.target
    table *= root[:, None]
    kept = eliminate_backward(table, target, terms, params["criterion"], intercept=False).columns
    table = table[:, kept]
    slopes = np.linalg.solve(table.T @ table, table.T @ target)

    # Products run away on rows unlike any in the past, so inputs and outputs keep to its range.
    future = np.clip(training.future, training.features.min(axis=0), training.features.max(axis=0))
    predicted = np.concatenate([design(chunk)[:, kept] @ slopes for chunk in chunks(future)])
    return training.to_forecast(np.clip(predicted, training.target.min(), training.target.max()))


def _promising_pairs(training: TrainingSet, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of features whose products best follow what the features alone leave."""
    from sklearn.linear_model import Ridge

    features, weights = training.features.astype(float), training.weights
    residual = training.target - Ridge().fit(features, training.target, weights).predict(features)
    covariance = (features.T * (weights * residual)) @ features
    variance = (features.T**2 * weights) @ features**2
    left, right = np.triu_indices(features.shape[1])
    strength = (covariance**2 / (variance + 1e-9))[left, right]
    best = np.argsort(-strength, kind="stable")[:count]
    return left[best], right[best]


FAMILY = structural_family(predict, cost=lambda params: 0.05 + params["products"] * 1e-3)
