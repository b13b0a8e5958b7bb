"""Effects of holidays and marked events: learned where the past shows them, else from priors.

Models learn from a past with these effects taken out, and the effects are put back on their
predictions. So one Christmas in the train file, or none, serves every family alike.
"""

from dataclasses import dataclass

import numpy as np

from stackbike.features.baseline import Recipe, fit_baseline
from stackbike.features.priors import likeness, measure_habits, prior
from stackbike.features.problem import Problem
from stackbike.features.smoothing import TINY, totals

PARTS_OF_DAY = 8


@dataclass(frozen=True, eq=False)
class EventEffects:
    """Effects in the link scale."""

    past: np.ndarray
    future: np.ndarray
    used_priors: bool


def event_effects(problem: Problem, parts: list[Problem]) -> EventEffects:
    timeline, rows, known = problem.timeline, problem.split.rows, len(problem.demand)
    effect = np.zeros(len(rows), np.float32)
    # A date that falls on a working day one year and on a day off the next is two events.
    event = np.where(timeline.event[rows] < 0, -1, 2 * timeline.event[rows] + timeline.off[rows])
    if timeline.step > 86_400 or event.max() < 0:
        return EventEffects(effect[:known], effect[known:], False)

    expected = fit_baseline(problem, Recipe()).total
    gain = 1 - np.exp(-np.maximum(expected, 0)) if problem.multiplicative else np.ones(len(rows))
    residual = problem.to_link(problem.demand) - expected[:known]
    parts_of_day = min(PARTS_OF_DAY, timeline.slots)
    for count in dict.fromkeys([1, parts_of_day]):
        part = timeline.slot[rows] * count // timeline.slots
        left = residual - effect[:known]
        effect += gain * _learned(problem, left, gain[:known], event, part, count)

    used_priors = False
    if timeline.settings.priors and problem.multiplicative:
        unseen = np.flatnonzero((event >= 0) & ~np.isin(event, event[:known]))
        effect[unseen] = _borrowed(problem, parts, rows[unseen], gain[unseen])
        used_priors = bool(effect[unseen].any())
    return EventEffects(effect[:known], effect[known:], used_priors)


def _learned(
    problem: Problem,
    residual: np.ndarray,
    gain: np.ndarray,
    event: np.ndarray,
    part: np.ndarray,
    parts: int,
) -> np.ndarray:
    """Each event's mean effect in each part of the day, kept where it stands out from other days."""
    known = len(residual)
    _, first, day = np.unique(
        problem.timeline.day[problem.split.past], return_index=True, return_inverse=True
    )
    cell, shape = day * parts + part[:known], (len(first), parts)
    weight = totals(cell, gain**2, shape)
    daily, seen = totals(cell, gain * residual, shape) / (weight + TINY), weight > 0
    noise = (np.abs(daily).sum(axis=0) / np.maximum(seen.sum(axis=0), 1) * 1.25) ** 2

    sums, count = np.zeros((2, event.max() + 2, parts))
    np.add.at(sums, event[first], daily)
    np.add.at(count, event[first], seen)
    mean = sums / np.maximum(count, 1)
    kept = np.maximum(0, 1 - 2 * noise / (count * mean**2 + TINY))
    kept[-1] = 0  # ordinary days
    return (mean * kept)[event, part]


def _borrowed(
    problem: Problem, parts: list[Problem], rows: np.ndarray, gain: np.ndarray
) -> np.ndarray:
    timeline, effect = problem.timeline, np.zeros(len(rows))
    if not len(rows):
        return effect
    habits = measure_habits(problem)
    usual = fit_baseline(problem, Recipe()).usual
    slot = timeline.slot[rows]
    to_day_off = (usual[:, 1] - usual[:, 0])[timeline.series[rows], slot] * ~timeline.off[rows]
    for event in np.unique(timeline.event[rows]):
        if found := prior(timeline.calendar.event_names[event], habits, timeline.slots):
            off_share, by_slot = found
            own = timeline.event[rows] == event
            effect[own] = off_share * to_day_off[own] + gain[own] * by_slot[slot[own]]
    if not effect.any():
        return effect
    return effect * likeness(habits, [measure_habits(part) for part in parts])
