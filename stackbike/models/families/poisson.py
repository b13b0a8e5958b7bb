"""Poisson regression on calendar fields, covariates and the lags that the horizon allows."""

from math import ceil

import numpy as np

from stackbike.features.baseline import Recipe, fit_baseline
from stackbike.features.covariates import spline_basis
from stackbike.features.problem import Problem
from stackbike.features.seasons import YEAR
from stackbike.features.timeline import DAY
from stackbike.models.family import Family, Params
from stackbike.models.panel import Panel, panel_objection
from stackbike.task.task import Task

LEAST_PRECISION = 1e-3  # one-hot fields overlap, so even maximum likelihood needs a tie-break
LEAST_RATE = 0.02
MOST_PERIODS = 60


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.linear_model import PoissonRegressor

    if not problem.demand.any():  # the likelihood of all zeros has no maximum
        return np.zeros(len(problem.split.future))
    split, known = problem.split, len(problem.split.sample)
    baseline = fit_baseline(problem, Recipe())
    columns = [
        *_calendar(problem),
        spline_basis(split, split.design_rows, True, 3),
        *_lags(problem, baseline.profile + baseline.covariates, params["lags"]),
    ]
    if problem.timeline.series_count > 1:  # one column in place of a field for each series and hour
        usual = problem.from_link((baseline.profile + baseline.level)[split.design])
        columns.append(np.log(usual + LEAST_RATE))
    table = np.column_stack(columns).astype(float)

    alpha = max(params["precision"], LEAST_PRECISION) / known
    model = PoissonRegressor(alpha=alpha, solver="newton-cholesky")
    model.fit(table[:known], problem.demand[split.sample] + 1e-6)
    rate = np.minimum(model.predict(table[known:]), 3 * problem.demand.max())
    if problem.metric.log:  # the mean of a count's log1p lies below the log1p of its mean
        return np.log1p(rate) - rate / (2 * (1 + rate) ** 2)
    return rate


def _calendar(problem: Problem) -> list[np.ndarray]:
    timeline, rows = problem.timeline, problem.split.design_rows
    known = len(problem.split.sample)
    hours = timeline.seconds[rows] / 3600

    def one_hot(field: np.ndarray) -> np.ndarray:
        return field[:, None] == np.unique(field[:known])

    def distance_from_low(position: np.ndarray, period: float) -> np.ndarray:
        """From the part of the cycle, out of 24, with the least demand; half a cycle is 1."""
        phase = position / period % 1
        part = (24 * phase[:known]).astype(int)
        count = np.bincount(part)
        total = np.bincount(part, problem.demand[problem.split.sample])
        low = np.nanargmin(total / np.where(count, count, np.nan))
        return 2 * np.abs((phase - (low + 0.5) / 24 + 0.5) % 1 - 0.5)

    # Each month of each year has its own level, and one that the past lacks takes the latest.
    month = timeline.time[rows].astype("datetime64[M]").astype(int)
    months = np.unique(month[:known])[-MOST_PERIODS:]
    columns = [
        one_hot(2 * (hours % 24).astype(int) + timeline.off[rows]),
        one_hot(timeline.weekday[rows]),
        one_hot(np.searchsorted(months[1:], month, side="right")),
    ]
    if timeline.slots > 1:
        columns.append(distance_from_low(hours, 24))
        columns.append(one_hot(timeline.weekday[rows] * 4 + hours % 24 // 6))
    if np.ptp(hours[:known]) / 24 >= YEAR:
        columns.append(distance_from_low(timeline.seconds[rows] / DAY, YEAR))
    return columns


def _lags(problem: Problem, expected: np.ndarray, count: int) -> list[np.ndarray]:
    """Log ratios to the profile: of the last steps if they are known, else of whole weeks ago."""
    panel, design = Panel(problem), problem.split.design
    linked = problem.to_link(panel.observed)
    ratios = linked - expected[: len(linked)]
    # The past rows read a table without revealed values, since those may lie among them.
    past, observed = (np.nan_to_num(panel.lay(x)) for x in (ratios[: panel.known], ratios))
    horizon = max(stop - start for start, stop in panel.blocks) if problem.revealed is None else 1
    spacing = panel.week if horizon > 1 else 1
    columns = []
    for lag in spacing * (ceil(horizon / spacing) + np.arange(count)):
        step = panel.step[design] - lag
        cell = np.maximum(step, 0), panel.series[design]
        columns.append(np.where(design < panel.known, past[cell], observed[cell]) * (step >= 0))
    return columns


def objection(task: Task) -> str | None:
    if task.floor < 0:
        return "it models counts, and the train file has values below zero"
    return panel_objection(task)


FAMILY = Family(predict, cost=lambda params: 0.2, objection=objection)
