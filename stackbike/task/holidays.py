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


def match_calendar(time: np.ndarray, flag: np.ndarray, within: str | None) -> Match | None:
    """The calendar that agrees best with the flag. Weekends are skipped, as many flags do."""
    days = time.astype("datetime64[D]")
    seen, flagged = _weekdays(days), _weekdays(days[flag])
    years = sorted({day.year for day in flagged})[-YEARS_COMPARED:]
    seen = {day for day in seen if day.year in years}
    best = None
    for match in _matches(seen, flagged & seen, years, within) if flagged else ():
        if best is None or match.agreement > best.agreement:
            best = match
        if best.agreement == 1:
            break
    if best and best.agreement >= ENOUGH_AGREEMENT and (within or best.shared >= ENOUGH_DAYS):
        return best
    return None


def _weekdays(days: np.ndarray) -> set[date]:
    distinct = np.unique(days)
    return set(distinct[np.is_busday(distinct)].tolist())


def _matches(
    seen: set[date], flagged: set[date], years: list[int], within: str | None
) -> Iterator[Match]:
    def compare(country: str) -> Match:
        marked = seen.intersection(_calendar(country, years))
        return Match(country, len(marked & flagged), len(marked | flagged))

    for country in [within] if within else _countries():
        national = compare(country)
        yield national
        # A subdivision mostly adds to its country's holidays, so it cannot rescue a poor fit.
        if "-" not in country and (within or national.agreement >= ENOUGH_AGREEMENT / 2):
            yield from (compare(f"{country}-{part}") for part in _calendar(country).subdivisions)


def _countries() -> Iterator[str]:
    yield from TRIED_FIRST
    everywhere = holidays.list_supported_countries(include_aliases=False)
    yield from (country for country in everywhere if country not in TRIED_FIRST)
