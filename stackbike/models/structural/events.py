"""Effects of holidays and marked events: learned where the past shows them, else from priors.

Models learn from a past with these effects taken out, and the effects are put back on their
predictions. So one Christmas in the train file, or none, serves every family alike.
"""

import numpy as np

from stackbike.models.problem import Problem
from stackbike.models.structural.baseline import Recipe, fit_baseline
from stackbike.models.structural.estimators import TINY, totals
from stackbike.models.structural.priors import likeness, measure_habits, prior
from stackbike.task.frequency import DAY

PARTS_OF_DAY = 8
ORDINARY = -1
MEAN_TO_DEVIATION = 1.25  # from the mean absolute value of normal noise
CAUTION = 2  # an effect counts only as far as its square exceeds this many times its variance


def event_effects(problem: Problem, learned: np.ndarray) -> tuple[np.ndarray, bool]:
    """In the link scale, for the past rows and then the future ones; and whether priors helped.

    `learned` marks the rows whose peak the history has shown already.
    """
    timeline, rows, known = problem.timeline, problem.split.rows, len(problem.demand)
    effect, used_priors = np.zeros(len(rows), np.float32), False
    if not timeline.frequency.has_weekdays:
        return effect, used_priors

    # A date that falls on a working day one year and on a day off the next is two events.
    named = timeline.event[rows]
    event = np.where(named < 0, ORDINARY, 2 * named + timeline.off[rows])
    expected = fit_baseline(problem, Recipe()).total
    gain = problem.link.gain(expected)
    residual = problem.link(problem.demand) - expected[:known]

    def learn(group: np.ndarray, pattern: np.ndarray, parts_of_day: int = 1) -> np.ndarray:
        return _share(problem, residual - effect[:known], group, pattern, parts_of_day)

    if timeline.frequency.slots > 1:
        # Many people work on some holidays. The shape of the day shows it, whatever the weather.
        swap = _to_other_day_type(problem, rows) * ~timeline.weekend[rows]
        day = timeline.period[rows] - timeline.period[rows].min()
        shape = swap - np.bincount(day, swap)[day] / np.bincount(day)[day]
        for group in (np.where(timeline.local_holiday[rows], 0, ORDINARY), event):
            effect[:] += swap * learn(group, shape)
    for parts_of_day in sorted({1, min(timeline.frequency.slots, PARTS_OF_DAY)}):
        effect[:] += gain * learn(event, gain, parts_of_day)

    unseen = np.flatnonzero((event != ORDINARY) & ~np.isin(event, event[:known]) & ~learned)
    by_day = timeline.frequency.cycle == DAY  # priors are for the hours of a whole day
    if timeline.settings.priors and by_day and problem.link.multiplicative and len(unseen):
        borrowed = _borrowed(problem, rows[unseen], gain[unseen])
        effect[unseen] += borrowed
        used_priors = bool(borrowed.any())
    return effect, used_priors


def _to_other_day_type(problem: Problem, rows: np.ndarray) -> np.ndarray:
    """What each row would gain if its working day were a day off, or the other way round."""
    timeline, usual = problem.timeline, fit_baseline(problem, Recipe()).usual
    to_day_off = (usual[:, 1] - usual[:, 0])[timeline.series[rows], timeline.slot[rows]]
    return np.where(timeline.off[rows], -to_day_off, to_day_off)


def _share(
    problem: Problem, residual: np.ndarray, group: np.ndarray, pattern: np.ndarray, parts: int
) -> np.ndarray:
    """How much of `pattern` each row's group of days shows, beyond the noise of other days."""
    timeline, rows, known = problem.timeline, problem.split.rows, len(residual)
    part = timeline.slot[rows] * parts // timeline.frequency.slots
    day = timeline.period[rows[:known]] - timeline.period[rows[0]]
    cell, shape = day * parts + part[:known], (day[-1] + 1, parts)
    weight = totals(cell, pattern[:known] ** 2, shape)
    daily, seen = totals(cell, pattern[:known] * residual, shape) / (weight + TINY), weight > TINY
    # The mean absolute value gives a standard deviation that one storm cannot inflate.
    deviations = MEAN_TO_DEVIATION * np.abs(daily * seen).sum(axis=0)
    noise = (deviations / np.maximum(seen.sum(axis=0), 1)) ** 2

    group_of_day = np.full(len(daily), ORDINARY)
    group_of_day[day] = group[:known]
    sums, count = np.zeros((2, group.max() + 2, parts))
    np.add.at(sums, group_of_day, daily * seen)
    np.add.at(count, group_of_day, seen)
    mean = sums / np.maximum(count, 1)
    mean *= np.maximum(0, 1 - CAUTION * noise / (count * mean**2 + TINY)) * (count > 0)
    mean[ORDINARY] = 0
    return mean[group, part]


def _borrowed(problem: Problem, rows: np.ndarray, gain: np.ndarray) -> np.ndarray:
    timeline, effect = problem.timeline, np.zeros(len(rows))
    habits, slot = measure_habits(problem), timeline.slot[rows]
    to_day_off = _to_other_day_type(problem, rows) * ~timeline.off[rows]
    for event in np.unique(timeline.event[rows]):
        if found := prior(timeline.calendar.event_names[event], habits, timeline.frequency.slots):
            off_share, by_slot = found
            own = timeline.event[rows] == event
            effect[own] = off_share * to_day_off[own] + gain[own] * by_slot[slot[own]]
    if not effect.any():
        return effect
    return effect * likeness(habits, [measure_habits(part) for part in problem.parts])
