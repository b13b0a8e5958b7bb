"""Feature tables for learners, by group. Their rows are a split's sample, then its future."""

from collections.abc import Callable

import numpy as np

from stackbike.features.baseline import Recipe, fit_baseline
from stackbike.features.cache import shared
from stackbike.features.covariates import (
    Columns,
    category_flags,
    common_categories,
    context_columns,
)
from stackbike.features.lags import lag_columns
from stackbike.features.problem import Problem
from stackbike.features.seasons import YEAR
from stackbike.features.timeline import DAY

BINS = 127
DAWN = 5  # until this hour, the night belongs to the evening before
FLAGGED_CATEGORIES = 12


def _calendar(problem: Problem) -> Columns:
    timeline, rows = problem.timeline, problem.split.design_rows
    off, tomorrow, yesterday = (
        timeline.off[rows],
        timeline.off_tomorrow[rows],
        timeline.off_yesterday[rows],
    )
    columns = {
        "weekday": timeline.weekday[rows],
        "day off": off,
        "holiday": timeline.holiday[rows],
        "eve of a day off": tomorrow,
        "after a day off": yesterday,
    }
    if timeline.slots > 1:
        hour = timeline.seconds[rows] % DAY / 3600
        columns |= {
            "hour": hour,
            "hours since dawn": (hour - DAWN) % 24,
            "night out": np.where(hour < DAWN, off, tomorrow & (hour >= 18)),
            "hour (sine)": np.sin(hour * np.pi / 12),
            "hour (cosine)": np.cos(hour * np.pi / 12),
        }
    return columns


def _season(problem: Problem) -> Columns:
    timeline, rows = problem.timeline, problem.split.design_rows
    # Zero at midwinter, so that the cosine follows the length of the day.
    angle = 2 * np.pi * (timeline.day[rows] + 10) / YEAR
    columns = {"year (sine)": np.sin(angle), "year (cosine)": np.cos(angle)}
    if timeline.slots == 1:
        date = timeline.time[rows].astype("datetime64[D]")
        columns["week number"] = (date - date.astype("datetime64[Y]")).astype(int) // 7
        columns["day of month"] = (date - date.astype("datetime64[M]")).astype(int)
    return columns


def _covariates(problem: Problem) -> Columns:
    split, rows = problem.split, problem.split.design_rows
    columns = {name: values[rows] for name, values in split.timeline.numbers.items()}
    for name, codes in split.timeline.categories.items():
        common = common_categories(split, name)
        rank = np.full(codes.max() + 2, np.nan)
        rank[common] = np.arange(len(common))
        columns[name] = rank[codes[rows]]
    return columns | category_flags(split, rows, FLAGGED_CATEGORIES)


def _context(problem: Problem) -> Columns:
    rows = problem.split.design_rows
    return {name: values[rows] for name, values in context_columns(problem.split).items()}


def _profile(problem: Problem) -> Columns:
    """What the baseline expects. For a panel, also what sets each series apart."""
    baseline, design = fit_baseline(problem, Recipe()), problem.split.design
    columns = {"profile": baseline.profile[design], "covariate effect": baseline.covariates[design]}
    if problem.timeline.series_count > 1:
        series = problem.timeline.series[problem.split.design_rows]
        size = baseline.usual.mean(axis=(1, 2))
        shapes = baseline.usual.reshape(len(size), -1) - size[:, None]
        directions = np.linalg.svd(shapes, full_matrices=False)[2][:3]
        columns["series size"] = size[series]
        for number, direction in enumerate(directions, start=1):
            columns[f"series shape {number}"] = (shapes @ direction)[series]
    return columns


def _lags(problem: Problem) -> Columns:
    baseline, known = fit_baseline(problem, Recipe()), len(problem.demand)
    expected = (baseline.profile + baseline.covariates)[:known]
    return lag_columns(problem.split, problem.to_link(problem.demand) - expected)


GROUPS: dict[str, Callable[[Problem], Columns]] = {
    "calendar": _calendar,
    "covariates": _covariates,
    "profile": _profile,
    "context": _context,
    "season": _season,
    "lags": _lags,
}


def columns(problem: Problem, group: str) -> Columns:
    """A group's raw columns, less those that never vary in the past."""
    known = len(problem.split.sample)
    table = {name: x.astype(np.float32) for name, x in GROUPS[group](problem).items()}
    return {n: x for n, x in table.items() if np.fmax.reduce(x[:known]) > np.fmin.reduce(x[:known])}


def _bin(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    edges = np.unique(known)
    if len(edges) > BINS:
        edges = np.unique(np.quantile(known, np.linspace(0, 1, BINS)))
    bins = 1 + np.searchsorted((edges[1:] + edges[:-1]) / 2, values)
    return np.where(np.isnan(values), 0, bins).astype(np.uint8)


def _standardise(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    low, high = np.quantile(known, [0.002, 0.998])
    if high > low:  # a typing error must not flatten the column
        margin = (high - low) / 4
        values, known = (np.clip(x, low - margin, high + margin) for x in (values, known))
    return np.clip(np.nan_to_num((values - known.mean()) / known.std()), -5, 5).astype(np.float32)


@shared
def _coded(problem: Problem, group: str, code: Callable[..., np.ndarray]) -> Columns:
    known = len(problem.split.sample)
    return {n: code(x, x[:known][~np.isnan(x[:known])]) for n, x in columns(problem, group).items()}


def _matrix(
    problem: Problem, groups: tuple[str, ...], code: Callable[..., np.ndarray]
) -> np.ndarray:
    coded = [x for group in groups for x in _coded(problem, group, code).values()]
    return np.array(coded or [np.zeros(len(problem.split.design))], np.float32).T


def binned(problem: Problem, groups: tuple[str, ...]) -> np.ndarray:
    """Quantile bins for trees, with missing values in bin 0."""
    return _matrix(problem, groups, _bin)


def standardised(problem: Problem, groups: tuple[str, ...]) -> np.ndarray:
    """Mean 0 and variance 1 for smooth models, with missing values at the mean."""
    return _matrix(problem, groups, _standardise)
