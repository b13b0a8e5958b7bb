"""Which columns give the time."""

import re

import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.stamps import read_stamps
from stackbike.files.times import looks_like_time
from stackbike.task.columns import is_numeric, require
from stackbike.task.keys import determines
from stackbike.task.sources import Sources
from stackbike.task.vocabulary import listed, words

NAMES = {
    "year": "year|yr",
    "month": "month|mnth",
    "day": "day",
    "hour": r"hours?|hr|hh?|time|(hour|time).?of.?day|.+ hour|stunde",
}


def infer_time(sources: Sources) -> tuple[tuple[str, ...], str]:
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
    files = " and ".join(table.name for table in sources.tables)
    raise StackbikeError(
        f"Found no column of dates or times in {files}. The candidates are {listed(shared)}. "
        "Name it with --time COL."
        if shared
        else f"{files} have no column in common. Check that each starts with its header."
    )


def _finest(sources: Sources, dated: list[str]) -> str:
    """The column from which the others follow, as a date does from a timestamp."""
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
    return bool(distinct.str.match(r"\d\d?(:\d\d|\s*[AaPp][Mm])").mean() > 0.5)
