"""Least squares with two-way interactions and squares, reduced backward by AIC or BIC."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.features.table import standardised
from stackbike.models.elimination import Term, eliminate_backward
from stackbike.models.family import Family, Params
from stackbike.models.tabular import Lesson, make_lesson

CHUNK_ROWS = 20_000


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    lesson = make_lesson(problem, params, standardised)
    # Rows of one day share their weather, so a short history supports few products.
    days = len(np.unique(problem.timeline.day[problem.split.past]))
    left, right = _promising_pairs(lesson, min(params["products"], days // 2))

    def design(features: np.ndarray) -> np.ndarray:
        products = features[:, left] * features[:, right]
        return np.column_stack([np.ones(len(features)), features, products])

    factors: list[set[int | str]] = [{column} for column in range(lesson.features.shape[1])]
    factors += [{a, "squared" if a == b else b} for a, b in zip(left, right, strict=True)]
    terms = [Term([column], frozenset(each)) for column, each in enumerate(factors, start=1)]
    # Weighting the rows makes the intercept a column like any other. It is in no term, so it stays.
    root = np.sqrt(lesson.weights)
    table, target = design(lesson.features), root * lesson.target
    table *= root[:, None]
    kept = eliminate_backward(table, target, terms, params["criterion"], intercept=False).columns
    table = table[:, kept]
    slopes = np.linalg.solve(table.T @ table, table.T @ target)

    # Products run away on rows unlike any in the past, so inputs and outputs keep to its range.
    future = np.clip(lesson.future, lesson.features.min(axis=0), lesson.features.max(axis=0))
    chunks = np.array_split(future, len(future) // CHUNK_ROWS + 1)
    predicted = np.concatenate([design(chunk)[:, kept] @ slopes for chunk in chunks])
    return lesson.answer(np.clip(predicted, lesson.target.min(), lesson.target.max()))


def _promising_pairs(lesson: Lesson, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The pairs of features whose products best follow what the features alone leave."""
    from sklearn.linear_model import Ridge

    features, weights = lesson.features.astype(float), lesson.weights
    residual = lesson.target - Ridge().fit(features, lesson.target, weights).predict(features)
    covariance = (features.T * (weights * residual)) @ features
    variance = (features.T**2 * weights) @ features**2
    left, right = np.triu_indices(features.shape[1])
    strength = (covariance**2 / (variance + 1e-9))[left, right]
    best = np.argsort(-strength, kind="stable")[:count]
    return left[best], right[best]


FAMILY = Family(predict, cost=lambda params: 0.05 + params["products"] * 1e-3)
