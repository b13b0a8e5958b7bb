"""How often rows come: a step, its seasons, and the periods that folds keep whole."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from stackbike.text import counted

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
YEAR_DAYS = 365.25
MONTH = round(YEAR_DAYS * DAY / 12)
LEAST_PERIODS = 7  # for folds
NAMES = {"year": 12 * MONTH, "quarter": 3 * MONTH, "month": MONTH, "week": WEEK, "day": DAY}
NAMES |= {"hour": HOUR, "minute": MINUTE, "second": 1}

Unit = Literal["second", "business day", "half month", "month", "number"]
# On average. Numbered periods are laid on the days since 1970, which mean nothing to them.
UNIT_SECONDS: dict[Unit, int] = {
    "second": 1,
    "business day": WEEK // 5,
    "half month": MONTH // 2,
    "month": MONTH,
    "number": DAY,
}


@dataclass(frozen=True)
class Frequency:
    """A step of `count` units."""

    count: int
    unit: Unit = "second"
    phase: int = 0  # seconds to a row from a whole number of steps; or to where a month divides
    cycle: int = DAY  # seconds in a period, where steps are shorter than that
    workweek: str = "1111100"  # which days are business days, from Monday

    @property
    def seconds(self) -> int:
        return self.count * UNIT_SECONDS[self.unit]

    @property
    def dated(self) -> bool:
        return self.unit != "number"

    @property
    def subdaily(self) -> bool:
        return self.seconds < DAY

    @property
    def has_weekdays(self) -> bool:
        """Whether a row falls on one day, so that weekends and holidays apply to it."""
        return self.dated and (self.seconds <= DAY or self.unit == "business day")

    @property
    def slots(self) -> int:
        """The steps in a period."""
        return max(1, self.cycle // self.seconds)

    @property
    def period_days(self) -> float:
        """A period's length. Settings in days count periods where those are shorter, or undated."""
        return max(1, self.seconds / DAY) if self.dated else 1

    @property
    def periods_per_year(self) -> float:
        return YEAR_DAYS * DAY / max(self.seconds, self.cycle) if self.dated else np.inf

    @property
    def seasons(self) -> tuple[int, ...]:
        """The calendar's season lengths in steps, shortest first. A year is whole weeks."""
        cycles = (MINUTE, HOUR, DAY, WEEK) if self.has_weekdays else ()
        lengths = [cycle // self.seconds for cycle in cycles if cycle % self.seconds == 0]
        if self.dated and (self.unit != "month" or 12 % self.count == 0):
            lengths.append(self.steps_in(52 * WEEK))
        return tuple(length for length in lengths if length > 1)

    def steps_in(self, seconds: float) -> int:
        return max(1, round(seconds / self.seconds))

    def steps(self, time: np.ndarray) -> np.ndarray:
        """Number the times, so that each step adds one. A time between steps joins the nearest."""
        if self.unit == "business day":
            units = np.busday_count("1970-01-01", time.astype("datetime64[D]"), self.workweek)
        elif self.unit == "month":
            units = (time - np.timedelta64(self.phase, "s")).astype("datetime64[M]").view(np.int64)
        elif self.unit == "half month":
            month = time.astype("datetime64[M]")
            units = 2 * month.view(np.int64) + ((time - month).view(np.int64) >= self.phase)
        else:
            return (time.view(np.int64) - self.phase + self.seconds // 2) // self.seconds
        return units // self.count

    def periods(self, time: np.ndarray) -> np.ndarray:
        """Rows of one period share their luck: a day of hours, or else a single step."""
        return time.view(np.int64) // self.cycle if self.seconds < self.cycle else self.steps(time)

    def slot(self, time: np.ndarray) -> np.ndarray:
        """Each time's place in its period."""
        return time.view(np.int64) % self.cycle * self.slots // self.cycle

    def span(self, steps: int) -> str:
        """Some steps in words: `90 minutes`, `2 quarters`, `5 business days`, `4 periods`."""
        if self.unit not in ("second", "month"):
            return counted(steps * self.count, self.unit if self.dated else "period")
        seconds = steps * self.seconds
        name = next(name for name, length in NAMES.items() if seconds % length == 0)
        return counted(seconds // NAMES[name], name)

    def __str__(self) -> str:
        """What follows `every` or `per`: `hour`, `15 minutes`."""
        return self.span(1).removeprefix("1 ")

    @property
    def step_name(self) -> str:
        """A noun to count steps by: `hour`, or `step` for such as 15 minutes."""
        return "step" if str(self)[0].isdigit() else str(self)

    @property
    def period_name(self) -> str:
        return Frequency(self.cycle).step_name if self.seconds < self.cycle else self.step_name

    def written(self, time: np.ndarray) -> np.ndarray:
        """Times as text: dates, with a clock only if one needs it; or the periods' numbers."""
        if not self.dated:
            return (time.view(np.int64) // DAY).astype(str).astype(object)
        distinct, position = np.unique(time, return_inverse=True)
        text = np.datetime_as_string(
            distinct, "s" if (distinct.view(np.int64) % DAY).any() else "D"
        )
        return np.char.replace(text, "T", " ").astype(object)[position]
