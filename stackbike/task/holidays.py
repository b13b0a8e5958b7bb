"""Public holidays and weekends, by country or region."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date
from functools import cache

import holidays
import numpy as np
import pandas as pd
from holidays.registry import COUNTRIES

from stackbike.errors import StackbikeError
from stackbike.task.keys import number_labels
from stackbike.task.settings import Settings

OTHER_NAMES = {"usa": "US", "unitedstatesofamerica": "US", "uk": "GB", "greatbritain": "GB"}
OTHER_NAMES |= {"uae": "AE", "czechrepublic": "CZ", "koreasouth": "KR", "turkiye": "TR"}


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
    blank = calendar_of(country)
    # A language that the calendar lacks would leave the choice to the machine's locale.
    language = "en_US" if "en_US" in blank.supported_languages else blank.default_language
    return dict(sorted(calendar_of(country, tuple(map(int, years)), language).items()))


def weekends(country: str, days: Sequence[date]) -> np.ndarray:
    """Countries move their weekend, and some work a Saturday to bridge a holiday."""
    calendar = calendar_of(country, tuple(range(days[0].year, days[-1].year + 2)))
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
    calendar = calendar_of(country)
    regions = {code: code for code in calendar.subdivisions} | calendar.subdivisions_aliases
    wanted = _letters(text.removeprefix(f"{country}-"))
    found = (code for name, code in regions.items() if wanted and _letters(name) == wanted)
    return next((f"{calendar.country}-{code}" for code in found), None)


def _letters(text: str) -> str:
    return re.sub("^the |[^a-z]", "", unicodedata.normalize("NFKD", text).lower())


def standard_code(country: str) -> str:
    """The usual spelling of a calendar's code: `uk-eng` gives `GB-ENG`."""
    calendar = calendar_of(country)
    return "-".join(filter(None, [calendar.country, calendar.subdiv]))


@cache
def calendar_of(
    country: str, years: tuple[int, ...] = (), language: str | None = None
) -> holidays.HolidayBase:
    code, _, region = country.strip().partition("-")
    try:
        if code.upper() not in vars(holidays) or not code.isalpha():
            raise NotImplementedError
        region = region.upper() if len(region) <= 3 else region
        # Until lately, the library listed each of Sweden's Sundays as a holiday.
        options = {"include_sundays": False} if code.upper() in ("SE", "SWE") else {}
        return getattr(holidays, code.upper())(
            years=years, subdiv=region or None, expand=False, language=language, **options
        )
    except NotImplementedError:
        raise StackbikeError(
            f"There is no holiday calendar for the country '{country}'. Give an ISO 3166 code, "
            "with a subdivision or without, such as FR, DE-BY or GB-ENG."
        ) from None
