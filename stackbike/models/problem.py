"""What a model is given: a raw history with its targets, and rows to predict without theirs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stackbike.evaluation.scaling import naive_season
from stackbike.features.split import Split
from stackbike.features.timeline import Timeline
from stackbike.metrics.history import History
from stackbike.metrics.metric import Metric
from stackbike.task.link import Link


@dataclass(frozen=True, eq=False)
class Problem:
    """One column to predict."""

    split: Split
    demand: np.ndarray  # raw values of the past rows
    # In one-step evaluation, the raw values of the future rows. A model may use each only for
    # rows at later times. Otherwise None.
    revealed: np.ndarray | None = None
    parts: tuple["Problem", ...] = ()  # columns that add up to this one

    @property
    def timeline(self) -> Timeline:
        return self.split.timeline

    @property
    def metric(self) -> Metric:
        return self.timeline.metric

    @property
    def values(self) -> np.ndarray:
        """The past in the metric's scale, which is also the scale that models answer in."""
        return self.metric.to_scale(self.demand)

    @cached_property
    def link(self) -> Link:
        return Link(bool(self.demand.min() >= 0))

    @cached_property
    def weights(self) -> np.ndarray:
        """How much the metric counts each past row."""
        timeline, past = self.timeline, self.split.past
        series, season = timeline.series[past], naive_season(timeline.frequency)
        history = History(self.demand, series, timeline.step[past], timeline.series_count, season)
        return timeline.weight[past] * self.metric.series_weights(history)[series]

    def unit(self, expected: np.ndarray) -> np.ndarray:
        """Dividing by this makes errors in the metric's scale relative, where effects multiply."""
        return self.metric.unit(expected) if self.link.multiplicative else np.ones(len(expected))


def make_problems(
    split: Split, outcomes: np.ndarray, revealed: np.ndarray | None = None
) -> list[Problem]:
    """`outcomes` has the past rows' targets, then their parts; `revealed` has the future rows'."""

    def problem(column: int, parts: tuple[Problem, ...] = ()) -> Problem:
        shown = None if revealed is None else revealed[:, column]
        return Problem(split, np.ascontiguousarray(outcomes[:, column]), shown, parts)

    targets = len(split.timeline.settings.targets)
    parts = tuple(map(problem, range(targets, outcomes.shape[1])))
    return [problem(column, parts) for column in range(targets)]
