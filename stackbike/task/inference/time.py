"""Which columns give the time."""

import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.codes import determines, joint_codes
from stackbike.files.periods import NUMBER
from stackbike.files.stamps import clock_seconds, read_stamps
from stackbike.files.tables import Table
from stackbike.files.times import date_columns, is_numbered, looks_like_time, period_spelling
from stackbike.task.columns import is_numeric, require
from stackbike.task.limits import MIN_TIMES
from stackbike.task.next_step import is_timeless
from stackbike.task.sources import Sources
from stackbike.task.vocabulary import listed, words

NAMES = {
    "year": r"(iso |fiscal |calendar )?year|fy|jahr|a[nñ]o|ann[eé]e",
    "quarter": r"(fiscal )?(quarter|qtr)",
    "month": r"(fiscal )?(month|mon?)( name| no| num(ber)?)?|monat|m[eê]s|mois",
    "week": r"(iso ?|fiscal |calendar )?week( ?(no|num(ber)?|of ?year))?|[ck]w|woche|sema(na|ine)",
    "day": "day",
    "hour": r"(.+ )?hour( ending| beginning)?|hours|hh?|(hour|time).?(of.?day|range|slot|band)|time"
    r"|interval|stunde|hora|heure",
    "period": r"(.+ )?(period|date|time|step|(year)?(quarter|month|week)|day)( .+)?|t|ds?|y+m+",
}


def infer_time(sources: Sources) -> tuple[tuple[str, ...], str]:
    try:
        return _shared_time(sources)
    except StackbikeError:
        if sources.test is None or not is_timeless(sources.test, sources.train):
            raise
    return _shared_time(replace(sources, test=None))


def _shared_time(sources: Sources) -> tuple[tuple[str, ...], str]:
    train = sources.train
    shared = [name for name in train.columns if all(table.find(name) for table in sources.tables)]

    def named(field: str) -> list[str]:
        return [n for n in shared if re.fullmatch(NAMES[field], words(n)) and n not in dated]

    # One file is enough: reading the other then names the cell that is not a time.
    dated = [
        name
        for name in shared
        if any(looks_like_time(table, require(table, name)) for table in sources.tables)
    ]
    hour = [name for name in named("hour") if _is_time_of_day(train.values(name))][:1]
    if dated:
        finest = _finest(sources, dated)
        if hour and not (read_stamps(train, finest).seconds > 0).any():
            return (finest, *hour), "a date and a time of day"
        return (finest,), "holds dates or times"
    if named("year") and named("month") and named("day"):
        return (named("year")[0], named("month")[0], named("day")[0], *hour), "a part of the time"
    if periods := _periods(train, shared, named):
        return periods
    for name in shared:
        if words(name) in ("date", "datetime", "timestamp"):
            read_stamps(train, name).require_complete()  # says what is wrong with its cells
    if own := date_columns(train):
        raise StackbikeError(
            f"{sources.tables[-1].name} has no column '{own[0]}', so nothing shows which time "
            f"each of its rows asks for. Add one, with the step of {train.name}."
        )
    files = " and ".join(table.name for table in sources.tables)
    raise StackbikeError(
        f"Found no column of dates or times in {files}. The candidates are {listed(shared)}. "
        "Name it with --time COL."
        if shared
        else f"{files} have no column in common. Check that each starts with its header."
    )


def _periods(
    train: Table, shared: list[str], named: Callable[[str], list[str]]
) -> tuple[tuple[str, ...], str] | None:
    """The columns that label the most periods. Bare numbers need a name that says so."""
    parts = [*named("week"), *named("month"), *named("quarter")]
    options: list[tuple[str, ...]] = [(year, part) for year in named("year")[:1] for part in parts]
    timely = [*named("period"), *named("year"), *parts]
    options += [(name,) for name in shared if name in timely or not train.is_numeric(name)]
    counts = {}
    for columns in options:
        spelling = period_spelling(train, columns)
        if spelling is NUMBER and not (columns[0] in timely and _steps_evenly(train, columns[0])):
            continue
        if spelling:
            periods = joint_codes([train.distinct(name)[0] for name in columns]).max()
            counts[columns] = (periods >= MIN_TIMES - 1 and spelling is not NUMBER, periods)
    if not counts:
        return None
    best = max(counts, key=counts.__getitem__)
    if best[1:]:
        return best, "a part of the time"
    return best, "numbers the periods" if is_numbered(train, best) else "holds periods"


def _steps_evenly(train: Table, name: str) -> bool:
    """A duration may be called `time` too, but does not go up in even steps."""
    digits = pd.Series(train.distinct(name)[1].to_pylist()).str.extract(r"(\d+)")[0]
    steps = np.diff(np.unique(digits.dropna().astype(float)))
    return len(steps) >= MIN_TIMES - 1 and np.mean(steps == steps.min()) > 0.9


def _finest(sources: Sources, dated: list[str]) -> str:
    """The column from which the others follow, as a date does from a timestamp."""
    if len(dated) == 1:
        return dated[0]
    text = {name: sources.train.text(name) for name in dated}
    finest, *others = sorted(dated, key=lambda name: -text[name].nunique())
    for other in others:
        coarser = text[other].nunique() < text[finest].nunique()
        if not (coarser and determines(pd.factorize(text[finest])[0], text[other])):
            raise StackbikeError(
                f"{sources.train.name} has several columns of times: {listed(dated)}. "
                "Choose one with --time COL."
            )
    return finest


def _is_time_of_day(values: pd.Series) -> bool:
    distinct = pd.Series(values.dropna().unique())
    if is_numeric(distinct):
        return len(distinct) > 1 and bool(distinct.isin(range(25)).all())
    return bool(distinct.map(clock_seconds).notna().mean() > 0.5)
