"""What kind of day each day is: a working day, a day off, or part of an event."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from stackbike.task.holidays import holiday_names, weekend_days
from stackbike.task.settings import Settings

EPOCH = date(1970, 1, 1)
# Days before and after. These feasts move demand for longer than other holidays do.
SEASONS = {"christmas": range(-5, 9), "thanksgiving": range(-1, 4)}


@dataclass(frozen=True, eq=False)
class Calendar:
    """Arrays with one entry a day, from the day `first` on."""

    first: int
    weekday: np.ndarray  # Monday is 0
    weekend: np.ndarray
    holiday: np.ndarray
    national: np.ndarray  # kept by the whole country, or named in `days_off`
    event: np.ndarray  # a position in event_names, or -1
    event_names: tuple[str, ...]

    @property
    def off(self) -> np.ndarray:
        return self.holiday | self.weekend


def make_calendar(settings: Settings, first: int, last: int) -> Calendar:
    """Cover the days from `first` to `last`, counted from 1970, and one more on each side."""
    dates = [EPOCH + timedelta(day) for day in range(first - 1, last + 2)]
    years = range(dates[0].year - 1, dates[-1].year + 2)
    holidays = holiday_names(settings.country, years)
    nation = settings.country and settings.country.partition("-")[0]
    national = {*holiday_names(nation, years), *settings.days_off}
    events = _holiday_events(holidays)
    events |= {day: name for name, days in settings.events.items() for day in days}
    names = tuple(dict.fromkeys(events[day] for day in dates if day in events))
    position = {name: i for i, name in enumerate(names)}
    days_off = {*holidays, *settings.days_off}
    weekday = np.array([day.weekday() for day in dates], np.int8)
    return Calendar(
        first=first - 1,
        weekday=weekday,
        weekend=np.isin(weekday, list(weekend_days(settings.country))),
        holiday=np.array([day in days_off for day in dates]),
        national=np.array([day in national for day in dates]),
        event=np.array([position[events[day]] if day in events else -1 for day in dates]),
        event_names=names,
    )


def events_on(settings: Settings, days: np.ndarray) -> np.ndarray:
    """A number for the holiday or event that each day belongs to, or -1."""
    calendar = make_calendar(settings, int(days.min()), int(days.max()))
    return calendar.event[days - calendar.first]


def _holiday_events(holidays: dict[date, str]) -> dict[date, str]:
    """Name days like `christmas+2`, so that one year's effect carries to the next."""
    events = {}
    for offset in (-1, 1, 0):
        for day, name in sorted(holidays.items()):
            events[day + timedelta(offset)] = f"{name.split(' (')[0]}{offset:+d}"
    for day in holidays:
        if feast := _feast(day, holidays[day]):
            events |= {day + timedelta(n): f"{feast}{n:+d}" for n in SEASONS[feast]}
    return events


def _feast(day: date, name: str) -> str | None:
    if (day.month, day.day) == (12, 25) and "christmas" in name.lower():
        return "christmas"
    if day.month == 11 and day.weekday() == 3 and name.lower().startswith("thanksgiving"):
        return "thanksgiving"
    return None
