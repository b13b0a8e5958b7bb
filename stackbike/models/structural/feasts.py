"""The dates of each series' feasts, by name."""

from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from stackbike.features.split import Split
from stackbike.task.holidays import holiday_names

SAME_FEAST = 20  # days: holidays of one name that lie closer are one feast, dated by its first day
DAYS_APART = (325, 400)  # by the sun or the moon. Jubilees and days in lieu keep no such rhythm
YEARS_AHEAD = 10  # at least, so that the horizon has no say in which holidays count as feasts
ONE_FESTIVAL = 4  # days: Good Friday goes with Easter, and an eve with its feast


@dataclass(frozen=True, eq=False)
class Feast:
    days: np.ndarray  # since 1970, in order
    sway: int  # the most days by which its date moves from one year to the next


def feasts_by_calendar(split: Split) -> list[tuple[np.ndarray, list[Feast]]]:
    """For each calendar, its series and its feasts. Those that move the most come first."""
    timeline = split.timeline
    countries = np.array([country or "" for country in timeline.countries])
    ends = (timeline.time.min(), timeline.time[split.past[-1]], timeline.time.max())
    first, cutoff, last = (pd.Timestamp(time).year for time in ends)
    years = range(first - 1, max(cutoff + YEARS_AHEAD, last) + 2)
    return [
        (np.flatnonzero(countries == country), _feasts(str(country), years))
        for country in np.unique(countries)
    ]


@lru_cache
def _feasts(country: str, years: range) -> list[Feast]:
    # Easter moves trade in many places whose calendars do not list it. The data decide.
    easter = _day_numbers([pd.Timestamp(year, 1, 1) + pd.offsets.Easter() for year in years])
    named = defaultdict(list)
    for day, names in holiday_names(country or None, years).items():
        for name in names.split("; "):
            if "observed" not in name:  # a day in lieu moves the day off, and not the feast
                named[name.split(" (")[0]].append(day)
    found = [Feast(easter, _sway(easter))]
    for days in map(_day_numbers, named.values()):
        days = days[np.diff(days, prepend=days[0] - 2 * SAME_FEAST) > SAME_FEAST]
        yearly = len(days) > 2 and DAYS_APART[0] < np.median(np.diff(days)) < DAYS_APART[1]
        if yearly and not any(_goes_with(days, feast) for feast in found):
            found.append(Feast(days, _sway(days)))
    return sorted(found, key=lambda feast: -feast.sway)


def _goes_with(days: np.ndarray, feast: Feast) -> bool:
    return bool(np.median(np.abs(days_from(days, feast.days))) <= ONE_FESTIVAL)


def _sway(days: np.ndarray) -> int:
    gaps = np.diff(days)
    return int(np.abs(gaps[gaps < DAYS_APART[1]] - 365).max())


def days_from(day: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """From the nearest anchor to each day: below zero before it."""
    return day - anchors[np.searchsorted((anchors[1:] + anchors[:-1]) / 2, day)]


def _day_numbers(dates: list) -> np.ndarray:
    return np.array(dates, "datetime64[D]").astype(np.int64)
