"""Catch a column that the train and test files call by different names."""

from collections.abc import Collection
from difflib import SequenceMatcher

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.files.times import date_columns
from stackbike.task.columns import is_numeric
from stackbike.task.sources import Sources
from stackbike.task.vocabulary import ID, suggests, words


def check_renames(sources: Sources, outcomes: Collection[str]) -> None:
    """Each half of a renamed column would be dropped as missing from the other file."""
    train, test = sources.train, sources.tables[-1]
    for ours in _only_in(train, test):
        for theirs in _only_in(test, train) if ours not in outcomes else ():
            if _similar_names(ours, theirs) or _similar_columns(train, ours, test, theirs):
                raise renamed(train, ours, test, theirs)


def check_time_is_shared(sources: Sources) -> None:
    train, test = sources.train, sources.tables[-1]
    ours, theirs = date_columns(train), date_columns(test)
    if ours and theirs and not any(map(test.find, ours)):
        raise renamed(train, ours[0], test, theirs[0])


def renamed(train: Table, ours: str, test: Table, theirs: str) -> StackbikeError:
    return StackbikeError(
        f"'{ours}' is only in {train.name} and '{theirs}' only in {test.name}, and they look like "
        "the same column. Give them one name or, if they differ, remove one of them."
    )


def _only_in(table: Table, other: Table) -> list[str]:
    return [
        name for name in table.columns if not other.find(name) and name and not suggests(name, ID)
    ]


def _similar_names(one: str, other: str) -> bool:
    short, long = sorted((words(name).replace(" ", "") for name in (one, other)), key=len)
    abbreviates = long.startswith(short)
    return len(short) >= 3 and (abbreviates or SequenceMatcher(None, short, long).ratio() >= 0.8)


def _similar_columns(train: Table, ours: str, test: Table, theirs: str) -> bool:
    """Whether the two stand in the same place and hold the same sort of values."""
    before = [
        [name.casefold() for name in table.columns[: table.columns.index(column)]][-1:]
        for table, column in ((train, ours), (test, theirs))
    ]
    old, new = train.values(ours), test.values(theirs).dropna()
    if before[0] != before[1] or is_numeric(old) != is_numeric(new):
        return False
    familiar = new.between(old.min(), old.max()) if is_numeric(old) else new.isin(old.unique())
    return bool(len(new) and familiar.mean() > 0.5)
