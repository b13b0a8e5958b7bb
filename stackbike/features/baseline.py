"""The baseline that models start from: a weekly profile, covariate effects and slow levels.

The terms add up in the link scale. Each is fitted on the past of one split alone.
"""

from dataclasses import dataclass

import numpy as np

from stackbike.features.cache import shared
from stackbike.features.grid import Grid
from stackbike.features.levels import own_terms, shape_drift, shared_terms, slow_level
from stackbike.features.outages import day_weights
from stackbike.features.problem import Problem
from stackbike.features.regression import covariate_effect
from stackbike.features.seasons import growth, yearly_waves


@dataclass(frozen=True)
class Recipe:
    width: float = 28  # days over which the level changes
    covariates: bool = True
    yearly: bool = False
    trend: float = 0  # the share of past growth that carries on
    drift: float = 0  # days over which the shape of the day changes; 0 holds it fixed


@dataclass(frozen=True, eq=False)
class Baseline:
    """Terms for the past rows, then the future ones."""

    profile: np.ndarray
    covariates: np.ndarray
    level: np.ndarray
    usual: np.ndarray  # the profile as a table: series, working day or day off, slot

    @property
    def total(self) -> np.ndarray:
        return self.profile + self.covariates + self.level


@shared
def fit_baseline(problem: Problem, recipe: Recipe) -> Baseline:
    grid, covariates = _foundation(problem)
    return _backfit(grid, covariates * recipe.covariates, recipe)


@shared
def _foundation(problem: Problem) -> tuple[Grid, np.ndarray]:
    grid = Grid(problem, trust(problem))
    return grid, covariate_effect(grid)


def steadiness(problem: Problem) -> np.ndarray:
    """A weight for each past row: low at the hours and in the series that are mostly noise."""
    return 1 / _foundation(problem)[0].noise


@shared
def trust(problem: Problem) -> np.ndarray:
    """A weight for each past row: 1 on ordinary days, near 0 in an outage or a storm."""
    if problem.trust is not None:
        return problem.trust
    # A first look without covariates, which would bend to explain an outage.
    grid = Grid(problem, np.ones(len(problem.demand)))
    first = _backfit(grid, np.zeros(len(grid.day)), Recipe())
    grid = Grid(problem, day_weights(problem, grid, first.total))
    return day_weights(problem, grid, _backfit(grid, covariate_effect(grid), Recipe()).total)


def _backfit(grid: Grid, covariates: np.ndarray, recipe: Recipe) -> Baseline:
    """Each term in turn is fitted to what the others leave."""

    def left(*terms: np.ndarray) -> np.ndarray:
        return grid.linked - sum(term[: grid.known] for term in terms)

    terms = np.empty((grid.days, 0))
    if recipe.yearly:
        terms = np.hstack([terms, yearly_waves(grid)])
    if recipe.trend:
        terms = np.hstack([terms, growth(grid, recipe.trend)])

    profile, _ = grid.profile(left(covariates))
    level = shared_terms(grid, left(profile, covariates), terms)
    level += slow_level(grid, left(profile, covariates, level), 0, 1, recipe.width)
    if (count := grid.series_count) > 1:
        level += own_terms(grid, left(profile, covariates, level), terms)
        level += slow_level(
            grid, left(profile, covariates, level), grid.series, count, 2 * recipe.width
        )
    profile, usual = grid.profile(left(covariates, level))
    if recipe.drift:
        level += shape_drift(grid, left(profile, covariates, level), recipe.drift)
    profile, covariates, level = (x.astype(np.float32) for x in (profile, covariates, level))
    return Baseline(profile, covariates, level, usual)
