"""Public holidays, and the calendar that a file's own holiday flag follows."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cache

import holidays
import numpy as np
import pandas as pd
from holidays.registry import COUNTRIES

from stackbike.errors import StackbikeError
from stackbike.task.keys import number_labels
from stackbike.task.settings import Settings

# Neighbours often share a calendar, so the order settles ties as well as saving time.
TRIED_FIRST = ("US", "GB", "CA", "AU", "DE", "FR", "ES", "IT", "NL", "KR", "JP", "BR", "IN", "CN")
OTHER_NAMES = {"usa": "US", "unitedstatesofamerica": "US", "uk": "GB", "greatbritain": "GB"}
OTHER_NAMES |= {"uae": "AE", "czechrepublic": "CZ", "koreasouth": "KR", "turkiye": "TR"}
YEARS_COMPARED = 3
ENOUGH_DAYS = 3  # fewer shared holidays than this fit half the world
ENOUGH_AGREEMENT = 0.6


@dataclass(frozen=True)
class Match:
    country: str
    shared: int  # weekdays that both the flag and the calendar mark
    either: int

    @property
    def agreement(self) -> float:
        return self.shared / max(self.either, 1)


def countries_of(static: pd.DataFrame, settings: Settings) -> tuple[str | None, ...]:
    """Each series' calendar."""
    if not settings.calendar_by:
        return (settings.country,) * len(static)
    codes = {value: code for code, values in settings.calendars.items() for value in values}
    listed, own = number_labels([pd.Series(list(codes)), static[settings.calendar_by]]).codes
    calendar = dict(zip(listed, codes.values(), strict=True))
    return tuple(calendar.get(label, settings.country) for label in own)


def holiday_names(country: str | None, years: Iterable[int]) -> dict[date, str]:
    """The holidays of `CC` or `CC-SUB`, named in English where the calendar has English."""
    if country is None:
        return {}
    blank = _calendar(country)
    # A language that the calendar lacks would leave the choice to the machine's locale.
    language = "en_US" if "en_US" in blank.supported_languages else blank.default_language
    return dict(sorted(_calendar(country, tuple(map(int, years)), language).items()))


def weekends(country: str, days: Sequence[date]) -> np.ndarray:
    """Countries move their weekend, and some work a Saturday to bridge a holiday."""
    calendar = _calendar(country, tuple(range(days[0].year, days[-1].year + 2)))
    return np.array([calendar.is_weekend(d) and not calendar.is_working_day(d) for d in days])


def country_named(text: str, *, by_code: bool) -> str | None:
    """The code of a country that is given by its English name, or by a code if those count."""
    names, codes = _countries_by_name()
    return names.get(_letters(text)) or (codes.get(text.upper()) if by_code else None)


@cache
def _countries_by_name() -> tuple[dict[str, str], dict[str, str]]:
    names = {_letters(name): code for name, (_, code, *_) in COUNTRIES.items()}
    codes = {alias: known[0] for _, *known in COUNTRIES.values() for alias in known}
    return names | OTHER_NAMES, codes


def region_named(text: str, country: str) -> str | None:
    """`CC-SUB` for a subdivision's name or code. A bare number could be anybody's own."""
    calendar = _calendar(country)
    regions = {code: code for code in calendar.subdivisions} | calendar.subdivisions_aliases
    wanted = _letters(text.removeprefix(f"{country}-"))
    found = (code for name, code in regions.items() if wanted and _letters(name) == wanted)
    return next((f"{calendar.country}-{code}" for code in found), None)


def _letters(text: str) -> str:
    return re.sub("^the |[^a-z]", "", unicodedata.normalize("NFKD", text).lower())


def standard_code(country: str) -> str:
    """The usual spelling of a calendar's code: `uk-eng` gives `GB-ENG`."""
    calendar = _calendar(country)
    return "-".join(filter(None, [calendar.country, calendar.subdiv]))


@cache
def _calendar(
    country: str, years: tuple[int, ...] = (), language: str | None = None
) -> holidays.HolidayBase:
    code, _, region = country.strip().partition("-")
    try:
        if code.upper() not in vars(holidays) or not code.isalpha():
            raise NotImplementedError
        region = region.upper() if len(region) <= 3 else region
        return holidays.country_holidays(
            code.upper(), region or None, years, expand=False, language=language
        )
    except NotImplementedError:
        raise StackbikeError(
            f"There is no holiday calendar for the country '{country}'. Give an ISO 3166 code, "
            "with a subdivision or without, such as FR, US-NY or GB-ENG."
        ) from None


def match_calendar(
    time: np.ndarray, flag: np.ndarray, likely: Sequence[str] = (), *, anywhere: bool = True
) -> list[Match]:
    """The calendars that tie for agreeing best with the flag on weekdays, likeliest first."""
    days = time.astype("datetime64[D]")
    seen, flagged = _weekdays(days), _weekdays(days[flag])
    years = tuple(sorted({day.year for day in flagged})[-YEARS_COMPARED:])
    seen = {day for day in seen if day.year in years}
    matches: list[Match] = []
    countries = dict.fromkeys([*likely, *(_countries() if anywhere else ())])
    for country in countries if flagged else ():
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


def _weekdays(days: np.ndarray) -> set[date]:
    distinct = np.unique(days)
    return set(distinct[np.is_busday(distinct)].tolist())


def _compare(
    country: str, seen: set[date], flagged: set[date], years: tuple[int, ...], *, thorough: bool
) -> list[Match]:
    """A country's calendars, starting with those that depart least from the national one."""

    def match(code: str, days: set[date]) -> Match:
        return Match(code, len(days & flagged), len(days & seen | flagged))

    national = _calendar(country, years)
    calendars = {country: set(national)}
    # A subdivision mostly adds to its country's holidays, so it cannot rescue a poor fit.
    if thorough or match(country, calendars[country]).agreement >= ENOUGH_AGREEMENT / 2:
        # A subdivision with a name for its code is a single town, which fits by chance.
        parts = () if national.subdiv else national.subdivisions
        codes = [f"{country}-{part}" for part in parts if len(part) <= 3]
        calendars |= {code: set(_calendar(code, years)) for code in codes}
    nearest = sorted(calendars, key=lambda code: len(calendars[code] ^ calendars[country]))
    return [match(code, calendars[code]) for code in nearest]


def _countries() -> Iterator[str]:
    yield from TRIED_FIRST
    everywhere = holidays.list_supported_countries(include_aliases=False)
    yield from (country for country in everywhere if country not in TRIED_FIRST)
