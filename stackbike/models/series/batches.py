"""Series side by side, each aligned on its own last step, for models that take one at a time."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stackbike.features.arithmetic import cell_means, filled, lagged, latest_rows, weighted_mean
from stackbike.models.problem import Problem
from stackbike.models.seasons import season_lengths
from stackbike.task.task import Task

BATCH_CELLS = 1_000_000
# A model reads this far back from its first forecast: whichever is longer.
MEMORY_STEPS, MEMORY_CYCLES = 1000, 5
MOST_STEPS_PER_TIME = 50  # beyond it, a table of every step would be nearly all gaps
DISTANCES = (1, 6, 24)  # steps ahead at which models judge themselves, whatever the horizon
STEADY = 0.2  # the most `sporadic` that a series can be, and still sell steadily
STRAY_RETURNS = 0.01  # of a series' volume: with less below zero, its effects still multiply


def why_irregular(task: Task) -> str | None:
    steps = np.unique(task.frequency.steps(task.train.time))
    if (span := int(np.ptp(steps)) + 1) > MOST_STEPS_PER_TIME * len(steps):
        return f"it needs regular times, and only {len(steps):,} of {span:,} steps have a row"
    return None


@dataclass(frozen=True, eq=False)
class Batch:
    """Tables of steps by series in the metric's scale: means where a time repeats, NaN in gaps."""

    problem: Problem
    series: np.ndarray  # the timeline's number for each column
    start: np.ndarray  # the timeline's step for each column's first cell
    past: np.ndarray  # to fit on. Every series has a value in its last row
    observed: np.ndarray  # to forecast from: the past, and any revealed values
    # For each row to forecast:
    rows: np.ndarray  # its position in the split's future
    column: np.ndarray
    step: np.ndarray  # its row in the tables, which may lie beyond them
    origin: np.ndarray  # the last observed row before that

    @property
    def ahead(self) -> np.ndarray:
        return self.step - self.origin

    @cached_property
    def nearness(self) -> list[np.ndarray]:
        """For each of the DISTANCES, its share in each row's forecast."""
        ahead, distances = np.log(self.ahead), np.log(DISTANCES)
        return [np.interp(ahead, distances, one) for one in np.eye(len(DISTANCES))]

    @cached_property
    def seasons(self) -> tuple[int, ...]:
        """The season lengths that some series has been through."""
        return tuple(length for length in season_lengths(self.problem) if length <= len(self.past))

    @property
    def logged(self) -> bool:
        return self.problem.metric.point == "geometric mean"

    @cached_property
    def multiplies(self) -> np.ndarray:
        """For each series, whether a season scales it. In logarithms, a season adds."""
        size, total = np.nansum(np.abs(self.past), axis=0), np.nansum(self.past, axis=0)
        return (size - total <= 2 * STRAY_RETURNS * size) & (not self.logged)

    @cached_property
    def sporadic(self) -> np.ndarray:
        """For each series, the share of its sales that follow a zero."""
        return weighted_mean(lagged(filled(self.past)) == 0, np.nan_to_num(self.past) != 0)

    def grown(self, level: np.ndarray, growth: np.ndarray) -> np.ndarray:
        """Growth in logarithms goes on in a straight raw line, since compounding would explode."""
        return level + (np.log(np.maximum(1 + growth, 1e-9)) if self.logged else growth)


def forecast_each(problem: Problem, model: Callable[[Batch], np.ndarray]) -> np.ndarray:
    """Run a model on batches of series."""
    values = np.full(len(problem.split.future), np.nan)
    for batch in _batches(problem):
        values[batch.rows] = model(batch)
    return completed(problem, values)


def completed(problem: Problem, values: np.ndarray) -> np.ndarray:
    """Fill the rows with no history before them, and keep a series that was never below 0 so."""
    if (new := np.isnan(values)).any():
        values[new] = _typical(problem, new)
    series, split = problem.timeline.series, problem.split
    signed = np.isin(series[split.future], series[split.past[problem.demand < 0]])
    return np.where(signed, values, np.maximum(values, 0))


def _batches(problem: Problem) -> Iterator[Batch]:
    """Keys are sorted, so related series tend to share a batch."""
    timeline, split, known = problem.timeline, problem.split, len(problem.demand)
    memory = max(MEMORY_STEPS, MEMORY_CYCLES * max(season_lengths(problem), default=1))
    values = problem.values
    if problem.revealed is not None:
        values = np.concatenate([values, problem.metric.to_scale(problem.revealed)])
    series, step = timeline.series[split.rows], timeline.step[split.rows]
    ends = pd.Series(step[:known]).groupby(series[:known]).agg(["min", "max"])
    present, last = ends.index.to_numpy(), ends["max"].to_numpy()
    column = np.full(timeline.series_count, -1, np.int32)
    column[present] = np.arange(len(present))
    column = column[series]
    step = step - last[column]  # from here on, each series' past ends at 0
    earliest = step[known:][column[known:] >= 0].min(initial=1)
    length = int(min((last - ends["min"]).max() + 1, memory + 1 - earliest))
    step += length - 1

    count = -(-len(present) * length // BATCH_CELLS)
    width = -(-len(present) // count)
    batches = pd.Series(column).groupby(column // width).indices
    for number in range(-(-len(present) // width)):
        own, rows = slice(number * width, (number + 1) * width), batches[number]
        rows = rows[step[rows] >= 0]
        at, among, size = step[rows], column[rows] - own.start, len(present[own])
        past, seen = rows < known, rows < len(values)
        observed = _lay(at[seen], among[seen], values[rows[seen]], size)
        fitted = observed
        if problem.revealed is not None:
            fitted = _lay(at[past], among[past], values[rows[past]], size)
        rows, at, among = rows[~past] - known, at[~past], among[~past]
        origin = latest_rows(observed)[np.clip(at - 1, 0, len(observed) - 1), among]
        if (served := (origin >= 0) & (at > 0)).any():
            wanted = (x[served] for x in (rows, among, at, origin))
            yield Batch(problem, present[own], last[own] + 1 - length, fitted, observed, *wanted)


def _lay(step: np.ndarray, column: np.ndarray, values: np.ndarray, width: int) -> np.ndarray:
    return cell_means(step * width + column, values, (step.max() + 1) * width).reshape(-1, width)


def _typical(problem: Problem, wanted: np.ndarray) -> np.ndarray:
    """The series' mean at that point of its season or, for a new series, that of all."""
    timeline, split = problem.timeline, problem.split
    past, future = split.past, split.future[wanted]
    span = np.ptp(timeline.step[past]) + 1
    cycle = max((n for n in season_lengths(problem) if 2 * n <= span), default=1)
    values = pd.Series(problem.values)
    typical = np.full(len(future), values.mean())
    for key in (timeline.step % cycle, timeline.series * np.int64(cycle) + timeline.step % cycle):
        means = values.groupby(key[past]).mean().reindex(key[future]).to_numpy()
        typical = np.where(np.isnan(means), typical, means)
    return typical
