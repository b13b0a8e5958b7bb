"""Let a model learn from ordinary trading, and put closures and events back on its forecast."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from stackbike.features.cache import shared
from stackbike.models.family import Family, Params, Predictor
from stackbike.models.problem import Problem
from stackbike.models.structural.baseline import VERSION, Reweighted, outage_weights
from stackbike.models.structural.closures import closed_rows
from stackbike.models.structural.events import EventEffects, event_effects
from stackbike.models.structural.neighbours import neighbour_effect


def versioned(version: int) -> str:
    """The version of a family that uses anything in this package."""
    return f"{version}+baseline.{VERSION}"


def structural_family(predict: Predictor, version: int = 1, **traits: Any) -> Family:
    def adjusted(problem: Problem, params: Params, seed: int) -> np.ndarray:
        adjustments, metric = adjust(problem), problem.metric
        ordinary, raw = adjustments.ordinary, np.zeros(len(problem.split.future))
        for part in ordinary.parts if params.get("parts") and ordinary.parts else [ordinary]:
            values = metric.from_scale(predict(part, params, seed))
            raw += np.maximum(values, 0) if part.link.multiplicative else values
        raw = problem.link.shift(raw, adjustments.future_effect)
        return metric.to_scale(np.where(adjustments.closed, 0, raw))

    def uses_priors(problem: Problem, params: Params) -> bool:
        return adjust(problem).events.used_priors

    return Family(adjusted, version=versioned(version), uses_priors=uses_priors, **traits)


@dataclass(frozen=True, eq=False)
class Adjustments:
    trading: Problem  # without the past rows of closed spells
    closed: np.ndarray  # the future rows of such spells

    @cached_property
    def events(self) -> EventEffects:
        return event_effects(self.trading)

    @cached_property
    def ordinary(self) -> Problem:
        """The trading rows, with the effects of holidays and events taken out."""
        past, future = self.events.past, self.events.future
        if not past.any() and not future.any():
            return self.trading
        weights = outage_weights(self.trading)

        def without_events(problem: Problem) -> Problem:
            shift, shown = problem.link.shift, problem.revealed
            revealed = None if shown is None else shift(shown, -future)
            parts = tuple(map(without_events, problem.parts))
            demand = shift(problem.demand, -past)
            return Reweighted(problem.split, demand, revealed, parts, outage_weights=weights)

        return without_events(self.trading)

    @cached_property
    def future_effect(self) -> np.ndarray:
        """What to add, in the link scale, to predictions that were learned from `ordinary`."""
        return self.events.future + neighbour_effect(self.ordinary)


@shared
def adjust(problem: Problem) -> Adjustments:
    idle, closed = closed_rows(problem.split, problem.demand)
    if not idle.any():
        return Adjustments(problem, closed)
    split = replace(problem.split, past=problem.split.past[~idle])

    def trading(each: Problem) -> Problem:
        return Problem(split, each.demand[~idle], each.revealed, tuple(map(trading, each.parts)))

    return Adjustments(trading(problem), closed)
