"""Which holiday calendar each series follows: by a column of places, or by the file's own flag."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.codes import determines, joint_codes
from stackbike.files.tables import Table
from stackbike.task.columns import distinct_labels, holiday_flags, labels, times_of
from stackbike.task.holidays import country_named, region_named, standard_code
from stackbike.task.inference.holiday_match import TRIED_FIRST, Match, match_calendar, match_weeks
from stackbike.task.inference.lists import country_listed
from stackbike.task.keys import number_labels
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources
from stackbike.task.vocabulary import ANYWHERE, COUNTRY, REGION, listed, some_of, suggests

MOST_NAMED = 0.75  # of a column's values must be places, for it to be a column of places
LEAST_REGIONS = 3  # fewer codes, such as WA and NT, fit several countries
CALENDARS_SHOWN = 6
Choice = tuple[Settings, str]  # the settings with their calendars, and the reason for them


def choose_calendars(
    sources: Sources, others: Sequence[Table], settings: Settings, given: Sequence[str]
) -> Choice:
    """`given` holds codes, and pairs such as Lyon=FR. `others` are the side tables."""
    pairs = dict(text.rsplit("=", 1) for text in given if "=" in text)
    codes = list(dict.fromkeys(standard_code(text) for text in given if "=" not in text))
    if settings.calendars and not given and settings.calendar_by in _descriptions(settings):
        return settings, f"{_summary(settings)}, as in the earlier settings"
    settings = replace(settings, calendar_by=None, calendars={})
    if pairs:
        return _as_paired(sources.train, settings, pairs, codes)
    if len(codes) == 1 and "-" in codes[0]:
        return replace(settings, country=codes[0]), f"{codes[0]}, as given"
    for side in sources.sides if not codes else ():
        if country := country_listed(side):
            return replace(settings, country=country), f"{country}: {side.parts[0].name} names it"
    found = _by_place_names(sources, settings, codes) or _by_flags(sources, others, settings, codes)
    if found:
        return found
    if len(codes) > 1:
        raise StackbikeError(
            f"Nothing in {sources.train.name} shows which series follows which of {listed(codes)}. "
            f"Say it by a series key's values, as in --country north={codes[0]} "
            f"--country south={codes[1]}."
        )
    return _one_calendar(sources, settings, codes[0] if codes else None)


def _descriptions(settings: Settings) -> list[str]:
    return [*settings.series, *settings.static]


def _assigned(settings: Settings, column: str, codes: dict[str, str | None], why: str) -> Choice:
    """`codes` has a calendar, or none, for each value of the column."""
    if len(distinct := set(codes.values())) == 1:
        return replace(settings, country=(code := distinct.pop())), f"{code}: {why}"
    calendars = {
        code: tuple(value for value in codes if codes[value] == code)
        for code in sorted(filter(None, distinct))
    }
    settings = replace(settings, calendar_by=column, calendars=calendars)
    if others := [value for value, code in codes.items() if code is None]:
        why += f"; {settings.country or 'none'} for {some_of(others, 3)}"
    return settings, f"{_summary(settings)}: {why}"


def _summary(settings: Settings) -> str:
    each = [f"{code} ({some_of(values, 3)})" for code, values in settings.calendars.items()]
    return f"by '{settings.calendar_by}', {some_of(each, CALENDARS_SHOWN)}"


def _values(tables: Sequence[Table], column: str) -> list[str]:
    found = [distinct_labels(table, column) for table in tables if table.find(column)]
    return [name for name in number_labels(found, apart=()).names if name]


def _as_paired(train: Table, settings: Settings, pairs: dict[str, str], codes: list[str]) -> Choice:
    if len(codes) > 1:
        raise StackbikeError("Beside pairs such as --country Lyon=FR, give one code for the rest.")
    for column in _descriptions(settings):
        values = _values([train], column)
        _, named = number_labels([pd.Series(values), pd.Series(list(pairs))]).codes
        if named.max() < len(values):
            chosen = dict.fromkeys(values) | {
                values[at]: standard_code(code)
                for at, code in zip(named, pairs.values(), strict=True)
            }
            rest = replace(settings, country=codes[0] if codes else None)
            return _assigned(rest, column, chosen, "as given")
    raise StackbikeError(
        f"--country names {listed(pairs)}, but no series key or static column of {train.name} "
        "has all those values. Check their spelling."
    )


def _by_place_names(sources: Sources, settings: Settings, codes: list[str]) -> Choice | None:
    """One code that is given outranks a column of countries, and admits a column of its regions."""
    train = sources.train
    constant = [name for name in train.columns if train.count_distinct(name) == 1]
    columns = [name for name in (*_descriptions(settings), *constant) if not train.is_numeric(name)]
    values = {name: _values(sources.tables, name) for name in columns}
    within = codes
    for name in columns if len(codes) != 1 else ():
        named = {v: country_named(v, by_code=suggests(name, COUNTRY)) for v in values[name]}
        # Coffees and people have the names of countries too.
        if _mostly(named) and suggests(name, ANYWHERE if len(named) > 1 else COUNTRY):
            regions = {code.partition("-")[0]: code for code in codes}
            named = {value: regions.get(code or "", code) for value, code in named.items()}
            if len(set(named.values())) > 1:
                return _assigned(settings, name, named, "its values are countries")
            within = list(filter(None, set(named.values())))
            settings = replace(settings, country=within[0])
    for name in (name for name in columns if suggests(name, REGION)):
        countries = within or (TRIED_FIRST if len(values[name]) >= LEAST_REGIONS else ())
        options = {cc: {v: region_named(v, cc) for v in values[name]} for cc in countries}
        if len(fitting := [cc for cc, named in options.items() if _mostly(named)]) == 1:
            why = f"its values are regions of {fitting[0]}"
            return _assigned(replace(settings, country=fitting[0]), name, options[fitting[0]], why)
    if within != codes and not settings.holiday_flag:
        return settings, f"{settings.country}: a column names it"
    return None


def _mostly(named: dict[str, str | None]) -> bool:
    return sum(map(bool, named.values())) >= MOST_NAMED * max(len(named), 1)


def _by_flags(
    sources: Sources, others: Sequence[Table], settings: Settings, codes: list[str]
) -> Choice | None:
    """Where the holiday flag differs between series, match it for each group of them."""
    flag = settings.holiday_flag
    coarsest = sorted(_descriptions(settings), key=lambda name: len(_values([sources.train], name)))
    for column in coarsest if flag else ():
        # A side table may also mark the holidays on which a shop is shut, and so has no row.
        needed = [column, flag or "", *settings.time]
        sides = [part for part in others if all(map(part.find, needed))]
        tables = [table for table in (*sources.tables, *sides) if table.find(column)]
        time, flagged = _flags(tables, settings)
        if determines(time, flagged):
            return None
        found = number_labels([labels(table, column) for table in tables], apart=())
        group, day = np.concatenate(found.codes), time.astype("datetime64[D]")
        marked = pd.Series(flagged).groupby(joint_codes([group, day])).transform("any")
        own = slice(len(sources.train))
        if determines(day, marked) or not determines(joint_codes([group, time])[own], flagged[own]):
            continue  # all groups mark the same days, or the series of a group disagree
        tried, chosen = list(codes), dict[str, str | None]()
        for number, rows in pd.Series(group).groupby(group).indices.items():
            matches = match_calendar(time[rows], flagged[rows], tried, anywhere=not codes)
            chosen[found.names[number]] = matches[0].country if matches else None
            tried += {match.country.partition("-")[0] for match in matches[:1]} - set(tried)
        if any(chosen.values()):
            nations = {code.partition("-")[0] for code in chosen.values() if code}
            rest = replace(settings, country=nations.pop() if len(nations) == 1 else None)
            return _assigned(rest, column, chosen, f"these agree best with '{flag}'")
    return None


def _flags(tables: Sequence[Table], settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    flags = [holiday_flags(table, settings.holiday_flag) for table in tables]
    return np.concatenate(times_of(tables, settings)), np.concatenate(flags)


def _one_calendar(sources: Sources, settings: Settings, within: str | None) -> Choice:
    flag, why = settings.holiday_flag, "the files have no holiday flag"
    if flag:
        tried, marks = [within] if within else [], _flags(sources.tables, settings)
        if matches := match_calendar(*marks, tried, anywhere=not within):
            return replace(settings, country=matches[0].country), _agreement(matches, flag)
        if not (within or settings.country) and (match := match_weeks(*marks)):
            why = f"has a holiday in {match.shared} of the {match.either} weeks that '{flag}' marks"
            return replace(settings, country=match.country), f"{match.country}: {why}"
        why = f"no calendar clearly matches '{flag}', whose days still count as days off"
    if within:
        return replace(settings, country=within), f"{within}, as given" + f"; {why}" * bool(flag)
    if settings.country:
        return settings, f"{settings.country}, as a column or the earlier settings say"
    return settings, f"none: {why}. Name a calendar with --country CC"


def _agreement(matches: list[Match], flag: str) -> str:
    best, *ties = matches
    why = f"agrees with '{flag}' on {best.shared} of the {best.either} weekdays either marks"
    if ties:
        why += f" ({len(ties)} more fit as well, such as {ties[0].country}: see --country)"
    return f"{best.country}: {why}"
