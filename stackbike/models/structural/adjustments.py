"""Let a model learn from ordinary trading, and put closures and events back on its forecast."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stackbike.features.cache import shared
from stackbike.models.family import Family, Params, Predictor
from stackbike.models.problem import Problem
from stackbike.models.structural.baseline import VERSION, Reweighted, outage_weights, outages
from stackbike.models.structural.closures import closed_rows
from stackbike.models.structural.events import event_effects
from stackbike.models.structural.neighbours import neighbour_effect
from stackbike.models.structural.peaks import peak_effects

PLAIN_PEAK = 0.1  # in logs: a day that the history moves this much needs no prior


def versioned(version: int) -> str:
    """The version of a family that uses anything in this package."""
    return f"{version}+baseline.{VERSION}"


def structural_family(predict: Predictor, version: int = 1, **traits: Any) -> Family:
    """Three parameters, true when absent, let a blend do without an adjustment: `closures`,
    `events` (recurring peaks, and an odd last value) and `holidays` (their effects and priors)."""

    def adjusted(problem: Problem, params: Params, seed: int) -> np.ndarray:
        adjustments, metric = adjust(problem, params), problem.metric
        ordinary, raw = adjustments.ordinary, np.zeros(len(problem.split.future))
        for part in ordinary.parts if params.get("parts") and ordinary.parts else [ordinary]:
            values = metric.from_scale(predict(part, params, seed))
            raw += np.maximum(values, 0) if part.link.multiplicative else values
        raw = problem.link.shift(raw, adjustments.effect)
        return metric.to_scale(np.where(adjustments.closed, 0, raw))

    def uses_priors(problem: Problem, params: Params) -> bool:
        return adjust(problem, params).used_priors

    return Family(adjusted, version=versioned(version), uses_priors=uses_priors, **traits)


@dataclass(frozen=True, eq=False)
class Adjustments:
    ordinary: Problem  # what a model learns from
    effect: np.ndarray  # to add to its forecast, in the link scale
    closed: np.ndarray  # the future rows that sell nothing
    used_priors: bool = False


def adjust(problem: Problem, params: Params) -> Adjustments:
    adjustments = _without_closures(problem) if params.get("closures", True) else _as_it_is(problem)
    events, holidays = params.get("events", True), params.get("holidays", True)
    if not events and not holidays:
        return adjustments
    calm = _without_events(adjustments.ordinary, events, holidays)
    return replace(calm, closed=adjustments.closed)


def _as_it_is(problem: Problem) -> Adjustments:
    future = len(problem.split.future)
    return Adjustments(problem, np.zeros(future, np.float32), np.zeros(future, bool))


@shared
def _without_closures(problem: Problem) -> Adjustments:
    idle, closed = closed_rows(problem.split, problem.demand)
    split = replace(problem.split, past=problem.split.past[~idle])

    def trading(each: Problem) -> Problem:
        parts = tuple(map(trading, each.parts))
        return replace(each, split=split, demand=each.demand[~idle], parts=parts)

    return replace(_as_it_is(trading(problem) if idle.any() else problem), closed=closed)


@shared
def _without_events(problem: Problem, events: bool, holidays: bool) -> Adjustments:
    """Recurring peaks go first, and holidays explain what they leave."""
    known, used_priors = len(problem.demand), False
    calm, peaks = _calm(problem) if events else (problem, np.zeros(len(problem.split.rows)))
    effect = peaks.copy()
    if holidays:
        found = event_effects(calm, learned=np.abs(peaks) > PLAIN_PEAK)
        effect += np.concatenate([found.past, found.future])
        used_priors = found.used_priors
    if events and problem.revealed is None:
        # An incomplete last month would mislead every model that starts from the last value.
        odd = outages(problem).odd_end
        unexplained = (odd != 0) & (np.abs(odd - effect[:known]) > np.abs(odd) / 2)
        effect[:known] = np.where(unexplained, odd, effect[:known])
    ordinary = calm if np.array_equal(effect, peaks) else _without(problem, effect)
    future = effect[known:] + neighbour_effect(ordinary)
    return replace(_as_it_is(ordinary), effect=future, used_priors=used_priors)


@shared
def _calm(problem: Problem) -> tuple[Problem, np.ndarray]:
    """The problem without its recurring peaks, and those peaks."""
    peaks = peak_effects(problem)
    return _without(problem, peaks), peaks


def _without(problem: Problem, effect: np.ndarray) -> Problem:
    """`effect` is for the past rows, then the future ones."""
    if not effect.any():
        return problem
    weights, (past, future) = outage_weights(problem), np.split(effect, [len(problem.demand)])

    def shifted(each: Problem) -> Problem:
        shift, shown = each.link.shift, each.revealed
        revealed = None if shown is None else shift(shown, -future)
        parts = tuple(map(shifted, each.parts))
        demand = shift(each.demand, -past)
        return Reweighted(each.split, demand, revealed, parts, outage_weights=weights)

    return shifted(problem)
