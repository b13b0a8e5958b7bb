"""Let a model learn from ordinary trading, and put closures and events back on its forecast."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stackbike.features.cache import shared
from stackbike.models.family import Family, Params, Predictor
from stackbike.models.problem import Problem
from stackbike.models.structural.baseline import (
    VERSION,
    Recipe,
    Reweighted,
    fit_baseline,
    outage_weights,
    outages,
)
from stackbike.models.structural.closures import closed_rows
from stackbike.models.structural.events import event_effects
from stackbike.models.structural.holiday_proxies import covariates_show_holidays
from stackbike.models.structural.neighbours import neighbour_effect
from stackbike.models.structural.peaks import peak_effects

PLAIN_PEAK = 0.1  # in logs: a day that the history moves this much needs no prior
MOST_LIFT = 8  # times the ordinary forecast, where that also breaks the series' record


def structural_family(
    predict: Predictor,
    version: int = 1,
    sees_covariates: bool = False,
    **traits: Any,
) -> Family:
    """Parameters switch each adjustment, so that a blend can do without it.

    `closures`, `events` (recurring peaks, and an odd last value) and `holidays` (their effects and
    priors) are on when absent. `regression` (the covariates' effects) is off. Where a model
    `sees_covariates` that show the holidays, their effects would count twice, and are left to it.
    """

    def adjustments_for(problem: Problem, params: Params) -> Adjustments:
        shown = sees_covariates and covariates_show_holidays(problem.split)
        return adjust(problem, params | {"holidays": False} if shown else params)

    def adjusted(problem: Problem, params: Params, seed: int) -> np.ndarray:
        adjustments, metric = adjustments_for(problem, params), problem.metric
        ordinary, raw = adjustments.ordinary, np.zeros(len(problem.split.future))
        for part in ordinary.parts if params.get("parts") and ordinary.parts else [ordinary]:
            values = metric.from_scale(predict(part, params, seed))
            raw += np.maximum(values, 0) if part.link.multiplicative else values
        raw = _put_back(problem, raw, adjustments.effect)
        return metric.to_scale(np.where(adjustments.closed, 0, raw))

    def uses_priors(problem: Problem, params: Params) -> bool:
        return adjustments_for(problem, params).used_priors

    both = f"{version}+baseline.{VERSION}"
    return Family(adjusted, version=both, uses_priors=uses_priors, **traits)


@dataclass(frozen=True, eq=False)
class Adjustments:
    ordinary: Problem  # what a model learns from
    effect: np.ndarray  # to add to its forecast, in the link scale
    closed: np.ndarray  # the future rows that sell nothing
    used_priors: bool = False


def adjust(problem: Problem, params: Params) -> Adjustments:
    adjustments = _without_closures(problem) if params.get("closures", True) else _as_it_is(problem)
    events, holidays = params.get("events", True), params.get("holidays", True)
    if events or holidays:
        calm = _without_events(adjustments.ordinary, events, holidays)
        adjustments = replace(calm, closed=adjustments.closed)
    if params.get("regression"):
        ordinary, effect = _without_covariates(adjustments.ordinary)
        adjustments = replace(adjustments, ordinary=ordinary, effect=adjustments.effect + effect)
    return adjustments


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
        found, used_priors = event_effects(calm, learned=np.abs(peaks) > PLAIN_PEAK)
        effect += found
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


@shared
def _without_covariates(problem: Problem) -> tuple[Problem, np.ndarray]:
    """The problem as if its covariates had stood still, and their effect on the future rows."""
    effect = fit_baseline(problem, Recipe()).covariates
    return _without(problem, effect), effect[len(problem.demand) :]


def _put_back(problem: Problem, raw: np.ndarray, effect: np.ndarray) -> np.ndarray:
    """A spike beside a level near zero looks like a vast factor, which no higher level can bear."""
    shifted = problem.link.shift(raw, effect)
    if not problem.link.multiplicative:
        return shifted
    if problem.metric.point == "median":  # a factor cannot make a sale out of none
        shifted = np.where(raw == 0, 0, shifted)
    record = _records(problem)[problem.timeline.series[problem.split.future]]
    return np.minimum(shifted, np.maximum(record, MOST_LIFT * (1 + raw)))


@shared
def _records(problem: Problem) -> np.ndarray:
    """The most that each series has sold."""
    record = np.zeros(problem.timeline.series_count)
    np.maximum.at(record, problem.timeline.series[problem.split.past], problem.demand.astype(float))
    return record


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
