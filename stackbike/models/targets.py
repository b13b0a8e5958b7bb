"""A split's targets, with the adjustments that every family gets for free."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stackbike.features.baseline import trust
from stackbike.features.dormancy import dormant_rows
from stackbike.features.events import EventEffects, event_effects
from stackbike.features.neighbours import neighbour_effect
from stackbike.features.problem import Problem, Split


@dataclass(frozen=True, eq=False)
class Target:
    """The problems of one target and of its parts."""

    whole: Problem
    parts: list[Problem]
    closed: np.ndarray  # the future rows of series that have stopped trading

    @cached_property
    def events(self) -> EventEffects:
        return event_effects(self.whole, self.parts)

    @cached_property
    def ordinary(self) -> "Target":
        """The same, with the effects of holidays and events taken out."""
        past, future = self.events.past, self.events.future
        if not past.any() and not future.any():
            return self

        weights = trust(self.whole)

        def without_events(problem: Problem) -> Problem:
            revealed = (
                None if problem.revealed is None else problem.shift(problem.revealed, -future)
            )
            return Problem(problem.split, problem.shift(problem.demand, -past), revealed, weights)

        return replace(
            self, whole=without_events(self.whole), parts=list(map(without_events, self.parts))
        )

    @cached_property
    def future_effect(self) -> np.ndarray:
        """What to add, in the link scale, to predictions that were learned from `ordinary`."""
        return self.events.future + neighbour_effect(self.ordinary.whole)


def make_targets(
    split: Split, outcomes: np.ndarray, revealed: np.ndarray | None = None
) -> list[Target]:
    """`outcomes` has the past rows' targets, then their parts; `revealed` has the future rows'."""
    count = len(split.timeline.settings.targets)

    def target(column: int) -> Target:
        dormant, closed = dormant_rows(split, outcomes[:, column])
        active = replace(split, past=split.past[~dormant]) if dormant.any() else split
        whole, *parts = (
            Problem(active, outcomes[~dormant, i], None if revealed is None else revealed[:, i])
            for i in (column, *range(count, outcomes.shape[1]))
        )
        return Target(whole, parts, closed)

    return [target(column) for column in range(count)]
