"""Public holidays, and the calendar that a file's own holiday flag follows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date

import holidays
import numpy as np

from stackbike.errors import StackbikeError

# Neighbours often share a calendar, so the order settles ties as well as saving time.
TRIED_FIRST = ("US", "GB", "CA", "AU", "DE", "FR", "ES", "IT", "NL", "KR", "JP", "BR", "IN", "CN")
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


def holiday_names(country: str | None, years: Iterable[int]) -> dict[date, str]:
    """The holidays of `CC` or `CC-SUB`, named in English where the calendar has English."""
    if country is None:
        return {}
    blank = _calendar(country)
    # A language that the calendar lacks would leave the choice to the machine's locale.
    language = "en_US" if "en_US" in blank.supported_languages else blank.default_language
    return dict(sorted(_calendar(country, [int(year) for year in years], language).items()))


def weekend_days(country: str | None) -> set[int]:
    """Monday is 0. Saturday and Sunday, unless the country rests on other days."""
    return {5, 6} if country is None else set(_calendar(country).weekend)


def standard_code(country: str) -> str:
    """The usual spelling of a calendar's code: `uk-eng` gives `GB-ENG`."""
    calendar = _calendar(country)
    return "-".join(filter(None, [calendar.country, calendar.subdiv]))


def _calendar(
    country: str, years: list[int] | None = None, language: str | None = None
) -> holidays.HolidayBase:
    code, _, region = country.strip().partition("-")
    try:
        if code.upper() not in vars(holidays) or not code.isalpha():
            raise NotImplementedError
        region = region.upper() if len(region) <= 3 else region
        return holidays.country_holidays(code.upper(), region or None, years, language=language)
    except NotImplementedError:
        raise StackbikeError(
            f"There is no holiday calendar for the country '{country}'. Give an ISO 3166 code, "
            "with a subdivision or without, such as FR, US-NY or GB-ENG."
        ) from None


def match_calendar(time: np.ndarray, flag: np.ndarray, within: str | None) -> list[Match]:
    """The calendars that tie for agreeing best with the flag on weekdays, likeliest first."""
    days = time.astype("datetime64[D]")
    seen, flagged = _weekdays(days), _weekdays(days[flag])
    years = sorted({day.year for day in flagged})[-YEARS_COMPARED:]
    seen = {day for day in seen if day.year in years}
    matches: list[Match] = []
    for country in ([within] if within else _countries()) if flagged else ():
        matches += _compare(country, seen, flagged & seen, years, thorough=bool(within))
        if any(match.agreement == 1 for match in matches):
            break
    best = max((match.agreement for match in matches), default=0.0)
    return [
        match
        for match in matches
        if match.agreement == best >= ENOUGH_AGREEMENT and (within or match.shared >= ENOUGH_DAYS)
    ]


def _weekdays(days: np.ndarray) -> set[date]:
    distinct = np.unique(days)
    return set(distinct[np.is_busday(distinct)].tolist())


def _compare(
    country: str, seen: set[date], flagged: set[date], years: list[int], *, thorough: bool
) -> list[Match]:
    """A country's calendars, starting with those that depart least from the national one."""

    def match(code: str, days: set[date]) -> Match:
        return Match(code, len(days & flagged), len(days & seen | flagged))

    national = _calendar(country, years)
    calendars = {country: set(national)}
    # A subdivision mostly adds to its country's holidays, so it cannot rescue a poor fit.
    if thorough or match(country, calendars[country]).agreement >= ENOUGH_AGREEMENT / 2:
        codes = [f"{country}-{part}" for part in national.subdivisions]
        calendars |= {code: set(_calendar(code, years)) for code in codes}
    nearest = sorted(calendars, key=lambda code: len(calendars[code] ^ calendars[country]))
    return [match(code, calendars[code]) for code in nearest]


def _countries() -> Iterator[str]:
    yield from TRIED_FIRST
    everywhere = holidays.list_supported_countries(include_aliases=False)
    yield from (country for country in everywhere if country not in TRIED_FIRST)
