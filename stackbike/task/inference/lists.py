"""Whether a side table lists stretches of days, or events that are local to some series."""

from dataclasses import replace

from stackbike.files.tables import Table
from stackbike.files.times import date_columns, looks_like_time
from stackbike.task.columns import distinct_labels, labels
from stackbike.task.holidays import country_named
from stackbike.task.joins import SideTable
from stackbike.task.lists import is_everywhere, spelled_out
from stackbike.task.matching import find_labels
from stackbike.task.vocabulary import ENDING, PLACE, STARTING, suggests


def as_list(side: SideTable) -> SideTable:
    """The side table, spelled out if its rows hold for several days or places."""
    part, time = side.parts[0], side.settings.time[0]
    dated = date_columns(part)
    if not dated or not looks_like_time(side.train, side.train.find(time) or time):
        return side
    start, until = dated[0], None
    if not part.find(time) and suggests(start, STARTING):
        until = next((name for name in dated[1:] if suggests(name, ENDING)), None)
    names = [name for name in part.columns if suggests(name, PLACE) or not part.is_numeric(name)]
    where = {name: places for name in names if (places := _places_in(part, name, side.train))}
    join = replace(side.join, on={time: start}, until=until, where=dict([*where.items()][:1]))
    return spelled_out(replace(side, join=join))


def _places_in(part: Table, column: str, train: Table) -> tuple[str, ...]:
    """The train file's columns of the places that it names, if other rows hold everywhere."""
    named = labels(part, column).drop_duplicates()
    wide = named.map(is_everywhere).to_numpy(bool)
    if not wide.any() or sum(map(bool, named[wide])) > 1:
        return ()  # several countries are keys like any other
    found = {
        name: find_labels(named, distinct_labels(train, name)) >= 0
        for name in train.columns
        if suggests(name, PLACE)
    }
    if any(each[wide].any() for each in found.values()):
        return ()
    return tuple(name for name, each in found.items() if each.any())


def country_listed(side: SideTable) -> str | None:
    """The country that a list names for its rows that hold everywhere."""
    named = (label for name in side.join.where for label in labels(side.parts[0], name).unique())
    return next(filter(None, (country_named(label, by_code=False) for label in named)), None)
