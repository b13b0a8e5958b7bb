"""The table's time steps: those that the files cover, within the dates that the user asks for."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from math import gcd

from stackbike.errors import StackbikeError
from stackbike.task.frequency import DAY, HOUR, MINUTE
from stackbike.trips.coverage import LONGEST_LULL, covered_hours
from stackbike.trips.reading import Source
from stackbike.trips.scan import Counts

EPOCH = datetime(1970, 1, 1)
_LAST_HOUR = (datetime.max - EPOCH).days * 24

Moment = date | str | None


@dataclass(frozen=True)
class Clock:
    """Numbers the steps from 1970, and knows the first and last that the user allows."""

    step_seconds: int
    start: datetime | None
    end: datetime | None

    @classmethod
    def parse(cls, step: str | None, start: Moment, end: Moment) -> "Clock":
        seconds = _step_seconds(step) if step else HOUR
        first, last = _bound("--start", start, seconds), _bound("--end", end, seconds)
        if first and last and first >= last:
            raise StackbikeError(
                f"--end ({last}) must be later than --start ({first}). "
                "The period runs up to --end and does not include it."
            )
        return cls(seconds, first, last)

    @property
    def slot_seconds(self) -> int:
        """Trips are tallied in slots that add up to both steps and hours."""
        return gcd(self.step_seconds, HOUR)

    @property
    def slots_in_step(self) -> int:
        return self.step_seconds // self.slot_seconds

    @property
    def hour_of_slot(self) -> str:
        """SQL for the hour that a tally falls in, counted from 1970."""
        return f"slot // {HOUR // self.slot_seconds}"

    def time_of(self, step: int) -> datetime:
        return EPOCH + timedelta(seconds=step * self.step_seconds)

    def allows(self, step: int) -> bool:
        return (self.start or datetime.min) <= self.time_of(step) < (self.end or datetime.max)


def covered_steps(sources: Sequence[Source], hourly: Counts, clock: Clock) -> list[int]:
    """The steps, in order, that the files cover from their first second to their last."""
    by_fleet: dict[str, set[int]] = defaultdict(set)
    for file, trips_by_hour in hourly.items():
        # A blank time has no hour, and a placeholder lies at either end of the calendar.
        dated = {hour: n for hour, n in trips_by_hour.items() if hour and 0 < hour < _LAST_HOUR}
        if dated:
            by_fleet[sources[file].schema.name] |= covered_hours(dated)
    hours = set().union(*by_fleet.values())
    if not hours:
        raise StackbikeError(f"No trip in {sources[0].path} has a start time. Check --time.")
    slots = Counter(
        second // clock.step_seconds
        for hour in hours
        for second in range(hour * HOUR, (hour + 1) * HOUR, clock.slot_seconds)
    )
    whole = (step for step, count in slots.items() if count == clock.slots_in_step)
    steps = sorted(filter(clock.allows, whole))
    if not steps:
        first, last = (EPOCH + timedelta(hours=hour) for hour in (min(hours), max(hours) + 1))
        raise StackbikeError(
            f"The files cover {first} to {last}, which leaves no whole step in the period. "
            "Change --start, --end or --step, or leave them out."
        )
    _require_same_months(by_fleet, {clock.time_of(step).date() for step in steps})
    return steps


def _require_same_months(hours_by_fleet: dict[str, set[int]], days: set[date]) -> None:
    """Fleets that run side by side are added up, so a missing file would pass for lost demand."""
    days_by_month = Counter(f"{day:%Y-%m}" for day in days)
    wanted = {month for month, count in days_by_month.items() if count > LONGEST_LULL}
    months = {
        fleet: {f"{EPOCH + timedelta(hours=hour):%Y-%m}" for hour in hours}
        for fleet, hours in hours_by_fleet.items()
    }
    side_by_side = set.intersection(*months.values())
    for fleet, covered in sorted(months.items()):
        if side_by_side and wanted - covered:
            raise StackbikeError(
                f"The {fleet} files lack {min(wanted - covered)}, which other files cover, so "
                "demand would seem to drop. Add that month, or leave it out with --start or --end."
            )


def _step_seconds(step: str) -> int:
    from stackbike.files.times import parse_duration

    seconds = int(parse_duration(step).astype("timedelta64[s]").astype(int))
    if seconds <= 0 or DAY % seconds or seconds % MINUTE:
        raise StackbikeError(
            f"--step {step} does not divide a day into whole minutes. Try 15min, 1h, 6h or 1d."
        )
    return seconds


def _bound(flag: str, moment: Moment, step_seconds: int) -> datetime | None:
    if moment is None:
        return None
    try:
        bound = datetime.fromisoformat(str(moment).strip()).replace(tzinfo=None)
    except ValueError:
        raise StackbikeError(f"{flag} {moment} is not a date. Write it like 2024-01-31.") from None
    if (bound - datetime.combine(bound, time())).total_seconds() % step_seconds:
        raise StackbikeError(f"{flag} {moment} falls inside a step. Move it to the start of one.")
    return bound
