"""The calendar that a file's own holiday flag follows."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

import holidays
import numpy as np
import pandas as pd

from stackbike.task.holidays import calendar_of

# Neighbours often share a calendar, so the order settles ties as well as saving time.
TRIED_FIRST = ("US", "GB", "CA", "AU", "DE", "FR", "ES", "IT", "NL", "KR", "JP", "BR", "IN", "CN")
YEARS_COMPARED = 3  # the latest: each costs time in every calendar of the world
ENOUGH_DAYS = 3  # fewer shared holidays than this fit half the world
ENOUGH_AGREEMENT = 0.6  # of the days that either marks: a flag adds local days, and omits some
BY_CHANCE = 0.05  # the odds that weeks flagged at random fit any of the calendars tried as well


@dataclass(frozen=True)
class Match:
    country: str
    shared: int  # weekdays, or weeks, that both the flag and the calendar mark
    either: int

    @property
    def agreement(self) -> float:
        return self.shared / max(self.either, 1)


def match_calendar(
    time: np.ndarray, flag: np.ndarray, likely: Sequence[str] = (), *, anywhere: bool = True
) -> list[Match]:
    """The calendars that tie for agreeing best with the flag on weekdays, likeliest first."""
    seen, flagged = _weekdays(time), _weekdays(time[flag])
    years = tuple(sorted({day.year for day in flagged})[-YEARS_COMPARED:])
    seen = {day for day in seen if day.year in years}
    matches: list[Match] = []
    countries = dict.fromkeys([*likely, *(_countries() if anywhere else ())])
    for country in countries if flagged else ():
        with warnings.catch_warnings(action="ignore"):  # of years that a calendar lacks
            matches += _compare(country, seen, flagged & seen, years, thorough=country in likely)
        if any(match.agreement == 1 for match in matches):
            break
    best = max((match.agreement for match in matches), default=0.0)
    return [
        match
        for match in matches
        if match.agreement == best >= ENOUGH_AGREEMENT
        and (not anywhere or match.shared >= ENOUGH_DAYS)
    ]


def days_of(time: np.ndarray) -> np.ndarray:
    return np.unique(pd.unique(time).astype("datetime64[D]"))


def _weekdays(time: np.ndarray) -> set[date]:
    distinct = days_of(time)
    return set(distinct[np.is_busday(distinct)].tolist())


def _compare(
    country: str, seen: set[date], flagged: set[date], years: tuple[int, ...], *, thorough: bool
) -> list[Match]:
    """A country's calendars, starting with those that depart least from the national one."""

    def match(code: str, days: set[date]) -> Match:
        return Match(code, len(days & flagged), len(days & seen | flagged))

    national = calendar_of(country, years)
    calendars = {country: set(national)}
    # A subdivision mostly adds to its country's holidays, so it cannot rescue a poor fit.
    if thorough or match(country, calendars[country]).agreement >= ENOUGH_AGREEMENT / 2:
        # A subdivision with a name for its code is a single town, which fits by chance.
        parts = () if national.subdiv else national.subdivisions
        codes = [f"{country}-{part}" for part in parts if len(part) <= 3]
        calendars |= {code: set(calendar_of(code, years)) for code in codes}
    nearest = sorted(calendars, key=lambda code: len(calendars[code] ^ calendars[country]))
    return [match(code, calendars[code]) for code in nearest]


def _countries() -> Iterator[str]:
    yield from TRIED_FIRST
    everywhere = holidays.list_supported_countries(include_aliases=False)
    yield from (country for country in everywhere if country not in TRIED_FIRST)


def match_weeks(time: np.ndarray, flag: np.ndarray) -> Match | None:
    """For weekly rows: the likely country whose holidays fall in most of the flagged weeks.

    Such a flag often marks only the great feasts, so holidays that it omits count for little.
    """
    from scipy.stats import hypergeom

    days = time.astype("datetime64[D]")
    weeks, flagged = np.unique(days), np.unique(days[flag])
    if not len(flagged) or np.diff(weeks).min() != np.timedelta64(7, "D"):
        return None
    years = tuple(range(weeks[0].item().year - 1, weeks[-1].item().year + 2))
    odds: dict[Match, float] = {}
    for country in TRIED_FIRST:
        feasts = np.array(list(calendar_of(country, years)), days.dtype)
        for first in (0, -6):  # a week's date is its first day or its last
            festive = weeks[np.isin(weeks[:, None] + first + np.arange(7), feasts).any(axis=1)]
            match = Match(country, int(np.isin(flagged, festive).sum()), len(flagged))
            chance = hypergeom.sf(match.shared - 1, len(weeks), len(festive), len(flagged))
            odds[match] = min(chance, odds.get(match, 1))
    best = min(odds, key=odds.__getitem__)
    is_telling = 2 * len(TRIED_FIRST) * odds[best] <= BY_CHANCE
    return best if is_telling and best.agreement >= ENOUGH_AGREEMENT else None
