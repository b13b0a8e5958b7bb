"""A family of global forecasters: direct, or in stages that build on their own forecasts."""

from collections.abc import Callable
from functools import partial
from math import ceil

import numpy as np
import pandas as pd

from stackbike.features.lags import Cases
from stackbike.models.family import Family, Params
from stackbike.models.lagged.cells import cells_of
from stackbike.models.lagged.design import make_design, metric_scale, working_scale
from stackbike.models.lagged.regressor import Method, Regressor
from stackbike.models.lagged.target import TargetLags, View
from stackbike.models.problem import Problem
from stackbike.models.series.departures import why_no_panel
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.structural.baseline import foundation

VERSION = 3
CHUNK_ROWS = 100_000
RATE_STEPS, MOST_ACCELERATION = 7, 2  # a running total keeps within twice its latest rate
USUAL_ROWS = 10_000  # that a learner's own cost is stated for
WIDTH = 3  # times as many features as a learner on the baseline has
FEATURE_COST = 0.1  # seconds for that many rows


def lag_family(method: Method, cost: Callable[[Params], float]) -> Family:
    def total_cost(params: Params) -> float:
        return (FEATURE_COST + WIDTH * cost(params)) * params["rows"] / USUAL_ROWS

    predict = partial(_forecast, method)
    return structural_family(
        predict,
        VERSION,
        sees_covariates=True,
        cost=total_cost,
        why_unsuited=why_no_panel,
        reads_ahead=True,
    )


def _forecast(method: Method, problem: Problem, params: Params, seed: int) -> np.ndarray:
    view = View(params["scaling"], params["window"], params["lags"], params["peers"])
    reach, cells = ceil(problem.split.horizon / params["stages"]), cells_of(problem)
    regressor = Regressor(problem, view, reach, method, params, seed)

    revealed = () if problem.revealed is None else problem.revealed
    observed = working_scale(problem, view, np.concatenate([problem.demand, revealed]))
    target = TargetLags(cells, observed, view)
    cases, forecasts = cells.future_cases(target.values), np.full(len(problem.split.future), np.nan)
    recursive = problem.revealed is None
    # A series that stopped long ago must not add stages of its own.
    stage = np.minimum((cases.ahead - 1) // reach, params["stages"] - 1)
    stage = np.where(cases.origin < 0, -1, recursive * stage)
    for number in np.unique(stage[stage >= 0]):
        if number:
            target = TargetLags(cells, np.concatenate([observed, forecasts]), view)
        wanted = np.flatnonzero(stage == number)
        for rows in np.array_split(wanted, ceil(len(wanted) / CHUNK_ROWS)):
            own = Cases(cases.series[rows], cases.step[rows], cases.origin[rows] + number * reach)
            design = make_design(target, problem.split.future[rows], own)
            forecasts[rows] = regressor.predict(design)
        if problem.link.multiplicative:
            np.maximum(forecasts, 0, out=forecasts)
    if view.scaling == "log" and problem.link.multiplicative and problem.metric.point == "mean":
        forecasts = regressor.as_means(forecasts)
    forecasts = np.minimum(metric_scale(problem, view, forecasts), _ceiling(problem, cases))
    return _with_newcomers(forecasts, cases.step, problem)


def _ceiling(problem: Problem, cases: Cases) -> np.ndarray:
    """A running total compounds in its early days, and a learner would carry that on for ever."""
    running = foundation(problem)[0].running_totals
    if not running.any() or problem.revealed is not None:
        return np.full(len(cases.step), np.inf)
    past, series = cells_of(problem).lay(problem.demand), cases.series
    last = past.at(series, cases.origin)
    rate = (last - past.at(series, cases.origin - RATE_STEPS)) / RATE_STEPS
    ceiling = problem.metric.to_scale(last + MOST_ACCELERATION * np.maximum(rate, 0) * cases.ahead)
    # Among running totals, a series that has hardly begun to rise is one too, unless it has fallen.
    beginning = (running.mean() > 0.5) & (last >= np.fmax.reduce(past.table, axis=1)[series])
    return np.where((running[series] | beginning) & np.isfinite(ceiling), ceiling, np.inf)


def _with_newcomers(forecasts: np.ndarray, step: np.ndarray, problem: Problem) -> np.ndarray:
    """A row with no history behind it gets the mean of the other series, or else of the past."""
    others = pd.Series(forecasts).groupby(step).transform("mean").fillna(problem.values.mean())
    return np.where(np.isnan(forecasts), others, forecasts)
