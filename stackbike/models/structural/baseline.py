"""The baseline that models start from: a seasonal profile, covariate effects and slow levels.

The terms add up in the link scale. Each is fitted on the past of one split alone.
"""

from dataclasses import dataclass

import numpy as np

from stackbike.features.cache import shared
from stackbike.features.covariates import Names
from stackbike.models.problem import Problem
from stackbike.models.seasons import HALF_MONTHS
from stackbike.models.structural.grid import Grid
from stackbike.models.structural.growth import carried_on, grown, growth_line
from stackbike.models.structural.levels import (
    own_response,
    own_slopes,
    shape_drift,
    shared_slopes,
    slow_level,
)
from stackbike.models.structural.outages import Outages, find_outages
from stackbike.models.structural.regression import covariate_effect, useful_covariates
from stackbike.models.structural.yearly import own_season, yearly_waves

VERSION = 4  # of this whole package. Raise it when a change here alters any prediction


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
    def without_level(self) -> np.ndarray:
        return self.profile + self.covariates

    @property
    def total(self) -> np.ndarray:
        return self.without_level + self.level


@shared
def fit_baseline(problem: Problem, recipe: Recipe) -> Baseline:
    grid, covariates = foundation(problem)
    return _backfit(grid, covariates * recipe.covariates, recipe)


@shared
def foundation(problem: Problem) -> tuple[Grid, np.ndarray]:
    grid = Grid(problem, outage_weights(problem))
    effect = covariate_effect(grid)
    if grid.series_count > 1 and effect.any():
        effect = effect * own_response(grid, effect)[grid.series]
    return grid, effect


@shared
def chosen_covariates(problem: Problem) -> Names:
    """Those that the baseline uses: all of a few, or the ones that stand out among many."""
    return useful_covariates(foundation(problem)[0])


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
    recipe = Recipe(yearly=problem.timeline.frequency.periods_per_year <= HALF_MONTHS)
    # A first look without covariates, which would bend to explain an outage.
    grid = Grid(problem, np.ones(len(problem.demand)))
    first = _backfit(grid, np.zeros(len(grid.period)), recipe)
    grid = Grid(problem, find_outages(problem, grid, first.total).weights)
    return find_outages(problem, grid, _backfit(grid, covariate_effect(grid), recipe).total)


def _backfit(grid: Grid, covariates: np.ndarray, recipe: Recipe) -> Baseline:
    """Each term in turn is fitted to what the others leave."""

    known, count = grid.known, grid.series_count
    net = grid.linked - covariates[:known]
    residual = net - grid.profile(net)[0][:known]
    season, slopes = _season_and_growth(grid, residual, recipe)
    net, residual = net - season[:known], residual - season[:known]

    level = grown(grid, slopes) if recipe.trend else np.zeros(len(season))
    level += slow_level(grid, residual - level[:known], 0, 1, recipe.width)
    if count > 1:
        level += slow_level(grid, residual - level[:known], grid.series, count, 2 * recipe.width)
    if grid.running_totals.any():  # they have no noise to smooth away
        exact = slow_level(grid, residual - level[:known], grid.series, count, 1)
        level += grid.running_totals[grid.series] * exact

    profile, usual = grid.profile(net - level[:known])
    residual = net - profile[:known]
    if recipe.drift:
        level += shape_drift(grid, residual - level[:known], recipe.drift)
    if recipe.trend:
        level += carried_on(grid, level, residual, slopes, recipe.trend, recipe.width)
    level += season
    profile, covariates, level = (x.astype(np.float32) for x in (profile, covariates, level))
    return Baseline(profile, covariates, level, usual)


def _season_and_growth(
    grid: Grid, residual: np.ndarray, recipe: Recipe
) -> tuple[np.ndarray, np.ndarray]:
    """The yearly season for each row, and each series' slope on `growth_line`."""
    waves = yearly_waves(grid, residual) if recipe.yearly else np.empty((grid.periods, 0))
    line, count = growth_line(grid) * bool(recipe.trend), grid.series_count
    if not waves.size and not recipe.trend:
        return np.zeros(len(grid.period)), np.zeros(count)
    shared = shared_slopes(grid, residual, np.column_stack([waves, line]))
    season, slopes = (waves @ shared[:-1])[grid.period], np.full(count, shared[-1])
    season = grid.gain * (season - season[: grid.known].mean())
    if count > 1:
        residual = residual - (season + grown(grid, slopes))[: grid.known]
        residual -= slow_level(grid, residual, 0, 1, recipe.width)[: grid.known]
        if waves.size:
            own = own_season(grid, residual, waves)
            season, residual = season + own, residual - own[: grid.known]
        slopes += own_slopes(grid, residual, line)
    return season, slopes
