"""What kind of day each day is: a working day, a day off, or part of an event."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from stackbike.task.clock import weekday_of
from stackbike.task.holidays import holiday_names, weekends
from stackbike.task.settings import Settings
from stackbike.task.task import Rows, Task

# Days before and after. These feasts move demand for longer than other holidays do.
SEASONS = {"christmas": range(-5, 9), "thanksgiving": range(-1, 4)}


@dataclass(frozen=True, eq=False)
class Calendar:
    """Arrays with a row for each country or region, and a column for each day from `first` on."""

    first: int
    place: np.ndarray  # each series' row
    weekend: np.ndarray
    holiday: np.ndarray
    national: np.ndarray  # kept by the whole country, or named in `days_off`
    event: np.ndarray  # a position in event_names, or -1
    event_names: tuple[str, ...]

    @property
    def off(self) -> np.ndarray:
        return self.holiday | self.weekend


def make_calendar(task: Task) -> Calendar:
    """Cover the days of the train and test rows, and one more on each side."""
    ends = np.concatenate([rows.time[[0, -1]] for rows in (task.train, task.test)]).astype("M8[D]")
    days = np.arange(ends.min() - 1, ends.max() + 2)
    # Longer steps fall on no one day, and need not pay for centuries of many countries' days.
    codes = [code if code and task.frequency.has_weekdays else "" for code in task.countries]
    place, countries = pd.factorize(pd.Series(codes))
    each = [_kinds_of_day(task.settings, country or None, days) for country in countries]
    weekend, holiday, national, events = (np.array(kind) for kind in zip(*each, strict=True))
    event, names = pd.factorize(events.ravel())
    first = int(days[0].astype(np.int64))
    return Calendar(
        first, place, weekend, holiday, national, event.reshape(events.shape), (*names,)
    )


def events_on(task: Task, rows: Rows) -> np.ndarray:
    """For train or test rows, a number for the holiday or event that each belongs to, or -1."""
    calendar = make_calendar(task)
    return calendar.event[calendar.place[rows.series], rows.day - calendar.first]


def _kinds_of_day(settings: Settings, country: str | None, days: np.ndarray) -> list[np.ndarray]:
    dates = days.tolist()
    years = range(dates[0].year - 1, dates[-1].year + 2)
    holidays = holiday_names(country, years)
    national = holiday_names(country.partition("-")[0], years) if country else {}
    events = _holiday_events(holidays)
    events |= {day: name for name, listed in settings.events.items() for day in listed}
    return [
        weekends(country, dates) if country else weekday_of(days) >= 5,
        np.isin(days, np.array([*holidays, *settings.days_off], "M8[D]")),
        np.isin(days, np.array([*national, *settings.days_off], "M8[D]")),
        np.array([events.get(day) for day in dates], object),
    ]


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
