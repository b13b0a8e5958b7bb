"""Ways of saying that two periods are the same occasion: a payday, a date, a week before Easter."""

import re
from dataclasses import dataclass

import numpy as np

from stackbike.models.structural.feasts import Feast, days_from
from stackbike.models.structural.grid import WEEKDAYS

NONE = -1
# Days before and after. Lent and Ramadan lead up to feasts that roam; other feasts keep close to a
# date, whose own effect covers the weeks around them.
AROUND_ROAMING, AROUND_OTHERS = (-49, 14), (-7, 7)
NEAR = (-21, 7)  # days in which a feast explains a week so well that one year shows it
AROUND_NEW_YEAR = (-9, 0)  # the same for days, whatever the calendar
FIXED_SWAY = 2  # days, which leap years and days in lieu account for
LONGEST_MONTH = 31
MONDAY = 4  # 1970-01-05, in days


@dataclass(frozen=True, eq=False)
class Occasions:
    labels: np.ndarray  # for each period, from 0 in the order of time, or NONE
    named: np.ndarray | bool = False  # for each period: whether it need not have come round twice


def daily_occasions(day: np.ndarray, feasts: list[Feast]) -> list[list[Occasions]]:
    """Kinds of occasion, in the order in which they may claim a peak. Each has its readings."""
    date = day.astype("datetime64[D]")
    month = date.astype("datetime64[M]")
    of_year, of_month = month.astype(int) % 12, (date - month).astype(int)
    moving = (feast for feast in feasts if feast.sway > FIXED_SWAY)
    since_new_year = days_from(day, _starts(day, "Y"))
    year_end = _within(since_new_year, AROUND_NEW_YEAR) != NONE
    return [
        *_paydays(date),
        *([Occasions(_within(days_from(day, each.days), _reach(each)))] for each in moving),
        [Occasions(of_year * LONGEST_MONTH + of_month, named=year_end)],
        # Such as the second Sunday of May.
        [Occasions((of_year * 5 + of_month // WEEKDAYS) * WEEKDAYS + day % WEEKDAYS)],
    ]


def _paydays(date: np.ndarray) -> list[list[Occasions]]:
    month = date.astype("datetime64[M]")
    of_month, end = (date - month).astype(int), (month + 1).astype("datetime64[D]")
    to_end, working = (end - date).astype(int) - 1, np.is_busday(date)
    last_days = (to_end == 0, working & (np.busday_count(date, end) == 1))
    # Pay that falls due on a weekend comes on the Friday before it, or on the Monday after.
    by_weekend = np.select([~np.is_busday(date + 1), ~np.is_busday(date - 1)], [0, 1], NONE)
    moved = np.where(working & (by_weekend != NONE), by_weekend * LONGEST_MONTH + of_month, NONE)
    return [
        [Occasions(np.where(last, 0, NONE)) for last in last_days],
        [Occasions(of_month), Occasions(np.where(working, of_month, NONE))],
        [Occasions(moved)],
        [Occasions(_within(-to_end, (1 - WEEKDAYS, -1)))],
    ]


def weekly_occasions(
    day: np.ndarray, feasts: list[Feast], days: int, name: str
) -> list[list[Occasions]]:
    """The same for steps of several `days`. A kind has a reading for each place where the steps'
    borders may lie, the likeliest first. `name` is the time column's."""
    usual, other = (days - 1, 0) if _labels_starts(day, name) else (0, days - 1)

    def steps_from(anchors: np.ndarray, shift: int) -> np.ndarray:
        """Zero for the step that holds an anchor, if a step ends `shift` days after its label."""
        return days_from(day + shift, anchors) // days

    def around(feast: Feast, shift: int) -> Occasions:
        steps = steps_from(feast.days, shift)
        first, last = _reach(feast)
        labels = _within(steps, (min(first, NEAR[0]) // days, last // days))
        return Occasions(labels, (steps * days >= NEAR[0]) & (steps * days <= NEAR[1]))

    def cycle(unit: str, shift: int) -> Occasions:
        steps = steps_from(_starts(day, unit), shift)
        return Occasions(steps - steps.min())

    # A date that no calendar names may fall on any day of its step.
    shifts = sorted(range(days), key=lambda shift: abs(shift - usual))
    return [
        [cycle("M", usual), cycle("M", other)],
        *([around(feast, usual), around(feast, other)] for feast in feasts),
        [cycle("Y", shift) for shift in shifts],
    ]


def _labels_starts(day: np.ndarray, name: str) -> bool:
    """Unless the column's name says, a Monday mostly starts a week and any other day ends one."""
    if re.search("ending|(?<![a-z])(week)?end", name.lower()):
        return False
    return bool(re.search("start|begin|commenc", name.lower()) or day[0] % WEEKDAYS == MONDAY)


def _starts(day: np.ndarray, unit: str) -> np.ndarray:
    """The first days of the months ("M") or years ("Y") around the given days."""
    first, last = day[[0, -1]].astype("datetime64[D]").astype(f"datetime64[{unit}]")
    return np.arange(first - 1, last + 3).astype("datetime64[D]").astype(np.int64)


def _reach(feast: Feast) -> tuple[int, int]:
    return AROUND_ROAMING if feast.sway > WEEKDAYS else AROUND_OTHERS


def _within(offset: np.ndarray, reach: tuple[int, int]) -> np.ndarray:
    return np.where((offset >= reach[0]) & (offset <= reach[1]), offset - reach[0], NONE)
