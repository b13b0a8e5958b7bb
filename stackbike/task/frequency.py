"""How often rows come: a step, its seasons, and the periods that folds keep whole."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

MINUTE, HOUR, DAY, WEEK = 60, 3600, 86_400, 604_800
YEAR_DAYS = 365.25
MONTH = round(YEAR_DAYS * DAY / 12)
LEAST_PERIODS = 7  # for folds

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
    phase: int = 0  # seconds from a whole number of steps to a row, for steps of fixed length
    cycle: int = DAY  # seconds in a period, where steps are shorter than that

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
        year = 52 * WEEK if self.seconds <= WEEK else 12 * MONTH
        lengths = (round(cycle / self.seconds) for cycle in (*cycles, year) if self.dated)
        return tuple(length for length in lengths if length > 1)

    def steps_in(self, seconds: float) -> int:
        return max(1, round(seconds / self.seconds))

    def steps(self, time: np.ndarray) -> np.ndarray:
        """Number the times, so that each step adds one. A time between steps joins the nearest."""
        if self.unit == "business day":
            units = np.busday_count(np.datetime64("1970-01-01"), time.astype("datetime64[D]"))
        elif self.unit in ("half month", "month"):
            month = time.astype("datetime64[M]")
            units = month.astype(np.int64)
            if self.unit == "half month":
                units = 2 * units + ((time - month).astype(np.int64) >= self.phase)
        else:
            return (time.view(np.int64) - self.phase + self.seconds // 2) // self.seconds
        return units // self.count

    def periods(self, time: np.ndarray) -> np.ndarray:
        """Rows of one period share their luck: a day of hours, or else a single step."""
        return time.view(np.int64) // self.cycle if self.seconds < self.cycle else self.steps(time)

    def slot(self, time: np.ndarray) -> np.ndarray:
        """Each time's place in its period."""
        return time.view(np.int64) % self.cycle * self.slots // self.cycle

    @property
    def period_name(self) -> str:
        names = {MINUTE: "minute", HOUR: "hour", DAY: "day", WEEK: "week"}
        names |= {MONTH: "month", 3 * MONTH: "quarter", 12 * MONTH: "year", WEEK // 5: "day"}
        return names.get(max(self.seconds, self.cycle), "period") if self.dated else "period"
