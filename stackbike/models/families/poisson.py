"""Poisson regression on calendar fields, covariates and the lags that the horizon allows."""

from math import ceil

import numpy as np

from stackbike.features.arithmetic import cell_means
from stackbike.features.calendar import calendar_fields
from stackbike.features.covariates import spline_basis
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.series.departures import Panel, why_no_panel
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.structural.baseline import Recipe, chosen_covariates, fit_baseline
from stackbike.task.task import Task

LEAST_PRECISION = 1e-3  # one-hot fields overlap, so even maximum likelihood needs a tie-break
LEAST_RATE = 0.02  # so that a cell that never sold has a logarithm
LEAST_COUNT = 1e-6  # so that a field's level without any sale has a finite estimate
MOST_RECORDS = 3  # times the largest value, since a log link can run away
STRETCH_PERIODS, MOST_STRETCHES = 30, 60  # each stretch has a level, and so a column
CYCLE_PARTS = 24  # among which a cycle's low is found
PIECES = 3  # of each covariate's effect


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.linear_model import PoissonRegressor

    if not problem.demand.any():  # the likelihood of all zeros has no maximum
        return np.zeros(len(problem.split.future))
    split, known = problem.split, len(problem.split.sample)
    baseline = fit_baseline(problem, Recipe())
    columns = [
        *_calendar(problem),
        spline_basis(split, split.design_rows, True, PIECES, chosen_covariates(problem)),
        *_lags(problem, baseline.without_level, params["lags"]),
    ]
    if problem.timeline.series_count > 1:  # one column in place of a field for each series and slot
        usual = problem.link.inverse((baseline.profile + baseline.level)[split.design])
        columns.append(np.log(usual + LEAST_RATE))
    table = np.column_stack(columns).astype(float)

    alpha = max(params["precision"], LEAST_PRECISION) / known
    model = PoissonRegressor(alpha=alpha, solver="newton-cholesky")
    model.fit(table[:known], problem.demand[split.sample] + LEAST_COUNT)
    rate = np.minimum(model.predict(table[known:]), MOST_RECORDS * problem.demand.max())
    return problem.metric.point_of_count(rate)


def _calendar(problem: Problem) -> list[np.ndarray]:
    timeline, rows = problem.timeline, problem.split.design_rows
    known, frequency = len(problem.split.sample), timeline.frequency

    def one_hot(field: np.ndarray) -> np.ndarray:
        return field[:, None] == np.unique(field[:known])

    def distance_from_low(cycles: np.ndarray) -> np.ndarray:
        """From the part of the cycle with the least demand; half a cycle is 1."""
        phase = cycles % 1
        part = (CYCLE_PARTS * phase[:known]).astype(int)
        low = np.nanargmin(cell_means(part, problem.demand[problem.split.sample], CYCLE_PARTS))
        return 2 * np.abs((phase - (low + 0.5) / CYCLE_PARTS + 0.5) % 1 - 0.5)

    # A stretch that the past lacks takes the latest.
    stretch = timeline.period[rows] // STRETCH_PERIODS
    stretches = np.unique(stretch[:known])[-MOST_STRETCHES:]
    fields = [*calendar_fields(timeline, rows), np.searchsorted(stretches[1:], stretch, "right")]
    columns = list(map(one_hot, fields))
    if frequency.slots > 1:
        columns.append(distance_from_low(timeline.slot[rows] / frequency.slots))
    years = timeline.period[rows] / frequency.periods_per_year
    return [*columns, distance_from_low(years)] if np.ptp(years[:known]) >= 1 else columns


def _lags(problem: Problem, expected: np.ndarray, count: int) -> list[np.ndarray]:
    """Log ratios to the profile: of the last steps if they are known, else of whole seasons ago."""
    panel, design = Panel(problem), problem.split.design
    linked = problem.link(panel.observed)
    ratios = linked - expected[: len(linked)]
    # The past rows read a table without revealed values, since those may lie among them.
    past, observed = (np.nan_to_num(panel.lay(x)) for x in (ratios[: panel.known], ratios))
    horizon = problem.split.horizon
    spacing = panel.long if horizon > 1 else 1
    columns = []
    for lag in spacing * (ceil(horizon / spacing) + np.arange(count)):
        step = panel.step[design] - lag
        cell = np.maximum(step, 0), panel.series[design]
        columns.append(np.where(design < panel.known, past[cell], observed[cell]) * (step >= 0))
    return columns


def why_unsuited(task: Task) -> str | None:
    if task.floor < 0:
        return "it models counts, and the train file has values below zero"
    return why_no_panel(task)


FAMILY = structural_family(predict, cost=lambda params: 0.2, why_unsuited=why_unsuited)
