"""Departures from the profile on a regular grid of steps by series, and a walk along it.

Coefficients are fitted on the whole past, but a step is forecast from earlier steps alone. Where
there are none, as at the start of an interleaved fold or in a new series, the profile answers.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from stackbike.features.arithmetic import cell_means, trailing_mean
from stackbike.models.problem import Problem
from stackbike.models.structural.baseline import Recipe, fit_baseline
from stackbike.task.frequency import WEEK
from stackbike.task.groups import tuned_series
from stackbike.task.task import Task

MOST_CELLS = 20_000_000
MOST_STEPS = 500_000
LEAST_SPREAD = 0.1  # of the average, so that a flat series is not blown up


def why_no_panel(task: Task) -> str | None:
    ends = np.concatenate([rows.time[[0, -1]] for rows in (task.train, task.test)])
    span = np.ptp(task.frequency.steps(ends))
    steps, series = int(span) + 1, int(tuned_series(task).sum())
    if steps > MOST_STEPS or steps * series > MOST_CELLS:
        return (
            f"it needs a regular grid of at most {MOST_STEPS:,} steps and {MOST_CELLS:,} cells, "
            f"and this one has {steps:,} steps for {series:,} series"
        )
    return None


class Panel:
    """Each row of a problem, the past ones first, falls in the cell of its nearest step."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.known = problem, len(problem.demand)
        timeline, rows = problem.timeline, problem.split.rows
        self.step = timeline.step[rows] - timeline.step[rows].min()
        self.series = timeline.series[rows]
        self.shape = (int(self.step.max()) + 1, timeline.series_count)
        frequency = timeline.frequency
        self.step_days = frequency.period_days / frequency.slots
        # Season lengths: the period, and the week or, for longer steps, the year.
        self.short, self.long = frequency.slots, max(frequency.seasons, default=1)
        if frequency.has_weekdays:
            self.long = frequency.steps_in(WEEK)

    def lay(self, values: np.ndarray) -> np.ndarray:
        """A table of the first rows' values: means where a time repeats, NaN in gaps."""
        cell = (self.step * self.shape[1] + self.series)[: len(values)]
        return cell_means(cell, values, self.shape[0] * self.shape[1]).reshape(self.shape)

    def at_future(self, table: np.ndarray) -> np.ndarray:
        return table[self.step[self.known :], self.series[self.known :]]

    @property
    def observed(self) -> np.ndarray:
        """Raw values of the past rows and, in one-step evaluation, of the future ones."""
        revealed = self.problem.revealed
        return np.concatenate([self.problem.demand, [] if revealed is None else revealed])

    def busiest(self, count: int) -> np.ndarray:
        volume = np.bincount(self.series[: self.known], np.abs(self.problem.demand), self.shape[1])
        seen = np.unique(self.series[: self.known])
        return seen[np.argsort(-volume[seen], kind="stable")[:count]]


def profile(problem: Problem, covariates: bool = False) -> np.ndarray:
    """The baseline's profile for all rows, in the metric's scale."""
    linked = fit_baseline(problem, Recipe(covariates=covariates)).without_level.astype(float)
    return problem.metric.to_scale(problem.link.inverse(linked))


@dataclass(frozen=True, eq=False)
class Departures:
    """How far each cell lies from the profile. Zero is the guess that needs no history."""

    panel: Panel
    past: np.ndarray  # to fit on
    observed: np.ndarray  # to forecast from: the past, and any revealed values
    offset: np.ndarray  # offset and unit take the future rows back to the metric's scale
    unit: np.ndarray

    def walk(self, window: int, forecast: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Answer with a one-step forecast from the last `window` steps, oldest first.

        Each empty cell is filled with its own forecast, which carries the walk through gaps and
        held-out blocks alike.
        """
        panel, empty = self.panel, np.isnan(self.observed)
        filled = np.pad(np.nan_to_num(self.observed), ((window, 0), (0, 0))).astype(np.float32)
        started = np.logical_or.accumulate(~empty)
        wanted = panel.step[panel.known :]
        gaps = np.flatnonzero((empty & started)[: wanted.max()].any(axis=1))
        forecasts = np.zeros(panel.shape)
        # Coefficients that would run away over a long block stop at the edge of experience.
        limit = np.nanmax(np.abs(self.past))
        for step in np.union1d(gaps, wanted):
            forecasts[step] = forecast(filled[step : step + window]).clip(-limit, limit)
            np.copyto(filled[window + step], forecasts[step], where=empty[step])
        return self.offset + self.unit * panel.at_future(forecasts)

    def autoregress(self, weights: np.ndarray) -> np.ndarray:
        """Walk with the same weights for every series; the first is for the latest step."""
        # Denormal numbers in the tail would slow every product down.
        oldest_first = np.where(np.abs(weights) < 1e-9, 0, weights)[::-1].astype(np.float32)
        return self.walk(len(weights), oldest_first.dot)

    def around_level(self, days: float) -> "Departures":
        """Take out a trailing level and scale each series, for models with a short memory."""
        panel, weight = self.panel, 1 - 0.5 ** (self.panel.step_days / days)
        level, past_level = (
            np.nan_to_num(trailing_mean(table, weight)) for table in (self.observed, self.past)
        )
        past = self.past - past_level
        spread = np.sqrt(np.nansum(past**2, axis=0) / np.maximum(np.isfinite(past).sum(axis=0), 1))
        spread += LEAST_SPREAD * spread.mean() + 1e-9
        return Departures(
            panel,
            past / spread,
            (self.observed - level) / spread,
            self.offset + self.unit * panel.at_future(level),
            self.unit * spread[panel.series[panel.known :]],
        )


def departures(problem: Problem, covariates: bool) -> Departures:
    panel, offset = Panel(problem), profile(problem, covariates)
    unit = problem.unit(offset)
    values = problem.metric.to_scale(panel.observed)
    left = (values - offset[: len(values)]) / unit[: len(values)]
    known = panel.known
    return Departures(panel, panel.lay(left[:known]), panel.lay(left), offset[known:], unit[known:])
