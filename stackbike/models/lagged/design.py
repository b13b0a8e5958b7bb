"""The features of some cases, in units of each series' size or spread at the origin."""

from dataclasses import dataclass

import numpy as np

from stackbike.features.cache import shared
from stackbike.features.lags import Cases
from stackbike.models.lagged.cells import cells_of
from stackbike.models.lagged.drivers import driver_columns, own_effects
from stackbike.models.lagged.target import TargetLags, View
from stackbike.models.problem import Problem

SETTLED_WINDOWS = 2  # a case with less history is unlike the future, and counts less


@dataclass(frozen=True, eq=False)
class Design:
    cases: Cases
    rows: np.ndarray  # positions in the timeline
    level: np.ndarray
    unit: np.ndarray  # 0 for a series that never sold
    size: np.ndarray
    changes: np.ndarray  # cases by guesses at the target's move from its level
    causes: np.ndarray  # by changes in covariates
    facts: np.ndarray  # by the other features
    has_year: np.ndarray  # whether the series' history reaches a year back from the step
    maturity: np.ndarray  # from 0 to 1


def make_design(target: TargetLags, rows: np.ndarray, cases: Cases) -> Design:
    def matrix(columns: dict[str, np.ndarray]) -> np.ndarray:
        return np.array(list(columns.values()), np.float32).reshape(len(columns), len(rows)).T

    unit, (causes, covariates) = target.unit(cases), driver_columns(target, cases)
    divisor = np.where(unit > 0, unit, np.nan)
    first = np.argmax(~np.isnan(target.values.table), axis=1)[cases.series]
    return Design(
        cases,
        rows,
        target.level(cases),
        unit,
        target.size(cases),
        changes=matrix(target.changes(cases) | own_effects(target, cases)) / divisor[:, None],
        causes=matrix(causes),
        facts=matrix(target.facts(cases, divisor) | covariates),
        has_year=cases.origin - first >= target.year,
        maturity=np.minimum((cases.origin - first + 1) / (SETTLED_WINDOWS * target.window), 1),
    )


def working_scale(problem: Problem, view: View, raw: np.ndarray) -> np.ndarray:
    return problem.link(raw) if view.scaling == "log" else problem.metric.to_scale(raw)


def metric_scale(problem: Problem, view: View, values: np.ndarray) -> np.ndarray:
    logged = view.scaling == "log"
    return problem.metric.to_scale(problem.link.inverse(values)) if logged else values


@shared
def past_design(
    problem: Problem, view: View, horizon: int, count: int
) -> tuple[Design, np.ndarray]:
    """Cases to learn from, and their positions among the past rows."""
    cells = cells_of(problem)
    target = TargetLags(cells, working_scale(problem, view, problem.demand), view)
    positions, cases = cells.draw(count, horizon, target.values)
    sold = target.unit(cases) > 0
    return make_design(target, problem.split.past[positions[sold]], cases[sold]), positions[sold]
