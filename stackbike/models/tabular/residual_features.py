"""Feature tables for learners, by group. Their rows are a split's sample, then its future."""

from collections.abc import Callable

import numpy as np

from stackbike.features.cache import shared
from stackbike.features.calendar import week_columns, year_columns
from stackbike.features.covariates import (
    Columns,
    category_flags,
    common_categories,
    context_columns,
)
from stackbike.features.encoders import Encoder
from stackbike.models.problem import Problem
from stackbike.models.structural.baseline import Recipe, chosen_covariates, fit_baseline
from stackbike.models.tabular.residual_lags import lag_columns

FLAGGED_CATEGORIES = 12  # the commonest get a flag each, beside their rank
SHAPES = 3  # principal components of the series' profiles, which stand in for their names


def _covariates(problem: Problem) -> Columns:
    split, rows = problem.split, problem.split.design_rows
    columns = {name: values[rows] for name, values in split.timeline.numbers.items()}
    for name, codes in split.timeline.categories.items():
        common = common_categories(split, name)
        rank = np.full(codes.max() + 2, np.nan)
        rank[common] = np.arange(len(common))
        columns[name] = rank[codes[rows]]
    if (chosen := chosen_covariates(problem)) is not None:
        columns = {name: values for name, values in columns.items() if name in chosen}
    return columns | category_flags(split, rows, FLAGGED_CATEGORIES, names=chosen)


def _context(problem: Problem) -> Columns:
    columns = context_columns(problem.split, chosen_covariates(problem))
    return {name: values[problem.split.design_rows] for name, values in columns.items()}


def _baseline(problem: Problem) -> Columns:
    """What the baseline expects. For a panel, also what sets each series apart."""
    baseline, design = fit_baseline(problem, Recipe()), problem.split.design
    columns = {"profile": baseline.profile[design], "covariate effect": baseline.covariates[design]}
    if problem.timeline.series_count > 1:
        series = problem.timeline.series[problem.split.design_rows]
        size = baseline.usual.mean(axis=(1, 2))
        shapes = baseline.usual.reshape(len(size), -1) - size[:, None]
        directions = np.linalg.svd(shapes, full_matrices=False)[2][:SHAPES]
        columns["series size"] = size[series]
        for number, direction in enumerate(directions, start=1):
            columns[f"series shape {number}"] = (shapes @ direction)[series]
    return columns


def _lags(problem: Problem) -> Columns:
    expected = fit_baseline(problem, Recipe()).without_level[: len(problem.demand)]
    return lag_columns(problem.split, problem.link(problem.demand) - expected)


GROUPS: dict[str, Callable[[Problem], Columns]] = {
    "calendar": lambda problem: week_columns(problem.timeline, problem.split.design_rows),
    "covariates": _covariates,
    "baseline": _baseline,
    "context": _context,
    "season": lambda problem: year_columns(problem.timeline, problem.split.design_rows),
    "lags": _lags,
}


def columns(problem: Problem, group: str) -> Columns:
    """A group's raw columns, less those that never vary in the past."""
    known = len(problem.split.sample)
    table = {name: x.astype(np.float32) for name, x in GROUPS[group](problem).items()}
    return {n: x for n, x in table.items() if np.fmax.reduce(x[:known]) > np.fmin.reduce(x[:known])}


@shared
def _coded(problem: Problem, group: str, code: Encoder) -> Columns:
    known = len(problem.split.sample)
    return {n: code(x, x[:known][~np.isnan(x[:known])]) for n, x in columns(problem, group).items()}


def feature_matrix(problem: Problem, groups: tuple[str, ...], code: Encoder) -> np.ndarray:
    coded = [x for group in groups for x in _coded(problem, group, code).values()]
    return np.array(coded or [np.zeros(len(problem.split.design))], np.float32).T
