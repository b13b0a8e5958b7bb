"""Ways of saying that two periods are the same occasion: a payday, a date, a week before Easter."""

from dataclasses import dataclass

import numpy as np

from stackbike.models.structural.feasts import Feast, days_from

NONE = -1
# Days before and after. Lent and Ramadan lead up to feasts that roam; other feasts keep close to a
# date, whose own effect covers the weeks around them.
AROUND_ROAMING, AROUND_OTHERS = (-49, 14), (-7, 7)
NEAR = (-14, 7)  # days in which a feast explains a week so well that one year shows it
WEEK = 7
MONDAY = 4  # 1970-01-05, in days


@dataclass(frozen=True, eq=False)
class Occasions:
    labels: np.ndarray  # for each period, from 0 in the order of time, or NONE
    named: np.ndarray | bool = False  # for each period: whether it need not have come round twice


def daily_occasions(day: np.ndarray, feasts: list[Feast]) -> list[list[Occasions]]:
    """Kinds of occasion, in the order in which they may claim a peak. Each has its readings."""
    date = day.astype("datetime64[D]")
    month, next_month = date.astype("datetime64[M]"), date.astype("datetime64[M]") + 1
    to_end = (next_month - date).astype(int) - 1
    working_to_end = np.busday_count(date, next_month.astype("datetime64[D]")) - 1
    of_month = (date - month).astype(int)
    month_ends = (to_end == 0, np.is_busday(date) & (working_to_end == 0))
    kinds = [of_month, np.where((to_end > 0) & (to_end < WEEK), WEEK - to_end, NONE)]
    for feast in feasts:
        if feast.sway > 2:
            kinds.append(_within(days_from(day, feast.days), _reach(feast)))
    of_year = month.astype(int) % 12
    kinds.append(of_year * 31 + of_month)
    # Such as the second Sunday of May.
    kinds.append((of_year * 5 + of_month // WEEK) * WEEK + day % WEEK)
    paid = [Occasions(np.where(end, 0, NONE)) for end in month_ends]
    return [paid, *([Occasions(labels)] for labels in kinds)]


def weekly_occasions(day: np.ndarray, feasts: list[Feast], days: int) -> list[list[Occasions]]:
    """The same for steps of several `days`. A kind has a reading for each place where the steps'
    borders may lie, the likeliest first: a Monday mostly labels a week's start, and others its end.
    """
    usual, other = (days - 1, 0) if day[0] % WEEK == MONDAY else (0, days - 1)

    def steps_from(anchors: np.ndarray, shift: int) -> np.ndarray:
        """Zero for the step that holds an anchor, if a step ends `shift` days after its label."""
        return days_from(day + shift, anchors) // days

    def around(feast: Feast, shift: int) -> Occasions:
        steps = steps_from(feast.days, shift)
        first, last = _reach(feast)
        labels = _within(steps, (min(first, NEAR[0]) // days, last // days))
        return Occasions(labels, (steps * days >= NEAR[0]) & (steps * days <= NEAR[1]))

    def cycle(unit: str, shift: int) -> Occasions:
        first, last = day[[0, -1]].astype("datetime64[D]").astype(f"datetime64[{unit}]")
        starts = np.arange(first - 1, last + 3).astype("datetime64[D]").astype(np.int64)
        half = {"M": 16, "Y": 183}[unit]
        return Occasions(steps_from(starts, shift) - -half // days)

    # A date that no calendar names may fall on any day of its step.
    shifts = sorted(range(days), key=lambda shift: abs(shift - usual))
    return [
        [cycle("M", usual), cycle("M", other)],
        *([around(feast, usual), around(feast, other)] for feast in feasts),
        [cycle("Y", shift) for shift in shifts],
    ]


def _reach(feast: Feast) -> tuple[int, int]:
    return AROUND_ROAMING if feast.sway > WEEK else AROUND_OTHERS


def _within(offset: np.ndarray, reach: tuple[int, int]) -> np.ndarray:
    return np.where((offset >= reach[0]) & (offset <= reach[1]), offset - reach[0], NONE)
