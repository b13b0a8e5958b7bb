"""The rows to learn from, and the rows to predict."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stackbike.evaluation.forward import last_periods
from stackbike.features.timeline import Timeline

MOST_LEARNING_ROWS = 60_000  # on top of a baseline, four times as many gain under 0.4%


@dataclass(frozen=True, eq=False)
class Split:
    """Positions in a timeline, each part in time order. It holds no target."""

    timeline: Timeline
    past: np.ndarray
    future: np.ndarray
    # The steps ahead that the task asks for. Models learn for these, whichever rows they predict.
    horizon: int = 1
    final: bool = False  # whether it is fitted once for a forecast, and not for every trial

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

    @cached_property
    def is_forward(self) -> bool:
        timeline, past, future = self.timeline, self.past, self.future
        ends = last_periods(timeline.series[past], timeline.step[past], timeline.series_count)
        return bool(np.mean(timeline.step[future] > ends[timeline.series[future]]) > 0.5)
