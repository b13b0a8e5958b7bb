"""The baseline that models start from: a seasonal profile, covariate effects and slow levels.

The terms add up in the link scale. Each is fitted on the past of one split alone.
"""

from dataclasses import dataclass

import numpy as np

from stackbike.features.cache import shared
from stackbike.models.problem import Problem
from stackbike.models.structural.grid import Grid
from stackbike.models.structural.levels import own_terms, shape_drift, shared_terms, slow_level
from stackbike.models.structural.outages import Outages, find_outages
from stackbike.models.structural.regression import covariate_effect
from stackbike.models.structural.seasons import growth, yearly_waves

VERSION = 2  # of this whole package. Raise it when a change here alters any prediction


@dataclass(frozen=True, eq=False, kw_only=True)
class Reweighted(Problem):
    """A problem whose outages a twin has found already."""

    outage_weights: np.ndarray


@dataclass(frozen=True)
class Recipe:
    width: float = 28  # days over which the level changes
    covariates: bool = True
    yearly: bool = False
    trend: float = 0  # the share of past growth that carries on
    drift: float = 0  # days over which the profile changes; 0 holds it fixed


@dataclass(frozen=True, eq=False)
class Baseline:
    """Terms for the past rows, then the future ones."""

    profile: np.ndarray
    covariates: np.ndarray
    level: np.ndarray
    usual: np.ndarray  # the profile as a table: series, working or off, slot

    @property
    def total(self) -> np.ndarray:
        return self.profile + self.covariates + self.level


@shared
def fit_baseline(problem: Problem, recipe: Recipe) -> Baseline:
    grid, covariates = foundation(problem)
    return _backfit(grid, covariates * recipe.covariates, recipe)


@shared
def foundation(problem: Problem) -> tuple[Grid, np.ndarray]:
    grid = Grid(problem, outage_weights(problem))
    return grid, covariate_effect(grid)


def noise_weights(problem: Problem) -> np.ndarray:
    """A weight for each past row: low in the slots and in the series that are mostly noise."""
    return 1 / foundation(problem)[0].noise


def outage_weights(problem: Problem) -> np.ndarray:
    """A weight for each past row: 1 in ordinary periods, near 0 in an outage or a storm."""
    if isinstance(problem, Reweighted):
        return problem.outage_weights
    return outages(problem).weights


@shared
def outages(problem: Problem) -> Outages:
    # In monthly data a season moves faster than a level, and December would pass for an outage.
    recipe = Recipe(yearly=problem.timeline.frequency.periods_per_year <= 24)
    # A first look without covariates, which would bend to explain an outage.
    grid = Grid(problem, np.ones(len(problem.demand)))
    first = _backfit(grid, np.zeros(len(grid.period)), recipe)
    grid = Grid(problem, find_outages(problem, grid, first.total).weights)
    return find_outages(problem, grid, _backfit(grid, covariate_effect(grid), recipe).total)


def _backfit(grid: Grid, covariates: np.ndarray, recipe: Recipe) -> Baseline:
    """Each term in turn is fitted to what the others leave."""

    def left(*terms: np.ndarray) -> np.ndarray:
        return grid.linked - sum(term[: grid.known] for term in terms)

    terms = np.empty((grid.periods, 0))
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
