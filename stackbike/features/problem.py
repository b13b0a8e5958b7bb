"""What a model is given: a history with its targets, and rows to predict without theirs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stackbike.features.timeline import Timeline
from stackbike.task.metrics import METRICS, Metric

MOST_LEARNING_ROWS = 60_000


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in a timeline, each part in time order. It holds no target."""

    timeline: Timeline
    past: np.ndarray
    future: np.ndarray

    @property
    def rows(self) -> np.ndarray:
        """The past rows, then the future ones."""
        return np.concatenate([self.past, self.future])

    @cached_property
    def sample(self) -> np.ndarray:
        """The positions in `past` that learners train on. Baselines use all of them."""
        if len(self.past) <= MOST_LEARNING_ROWS:
            return np.arange(len(self.past))
        generator = np.random.default_rng(0)
        return np.sort(generator.choice(len(self.past), MOST_LEARNING_ROWS, replace=False))

    @cached_property
    def design(self) -> np.ndarray:
        """The positions in `rows` that get features: the sample, then the future."""
        return np.concatenate([self.sample, len(self.past) + np.arange(len(self.future))])

    @cached_property
    def design_rows(self) -> np.ndarray:
        """The same rows, as positions in the timeline."""
        return self.rows[self.design]

    @property
    def is_forward(self) -> bool:
        """Whether most of the future follows all of the past. Series may end on different days."""
        time = self.timeline.time
        return bool(time[self.future[len(self.future) // 2]] > time[self.past[-1]])


@dataclass(frozen=True, eq=False)
class Problem:
    """One column to predict: a target, or a part of it."""

    split: Split
    demand: np.ndarray  # raw values of the past rows
    # In one-step evaluation, the raw values of the future rows. A model may use each only for
    # rows at later times. Otherwise None.
    revealed: np.ndarray | None = None
    trust: np.ndarray | None = None  # outage weights, where a twin problem has found them already

    @property
    def timeline(self) -> Timeline:
        return self.split.timeline

    @property
    def metric(self) -> Metric:
        return METRICS[self.timeline.settings.metric]

    @property
    def values(self) -> np.ndarray:
        """The past in the metric's scale, which is also the scale that models answer in."""
        return self.metric.to_scale(self.demand)

    @cached_property
    def multiplicative(self) -> bool:
        """Effects on demand multiply; on a quantity that can go below zero, they add."""
        return bool(self.demand.min() >= 0)

    def to_link(self, raw: np.ndarray) -> np.ndarray:
        """To the scale in which effects add."""
        return np.log1p(np.maximum(raw, 0)) if self.multiplicative else raw

    def from_link(self, linked: np.ndarray) -> np.ndarray:
        return np.expm1(np.maximum(linked, 0)) if self.multiplicative else linked

    def shift(self, raw: np.ndarray, effect: np.ndarray) -> np.ndarray:
        """Raw values with an effect added in the link scale."""
        return np.where(effect == 0, raw, self.from_link(self.to_link(raw) + effect))
