"""Which columns tie a side table to the train file."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.codes import joint_codes
from stackbike.files.tables import Table
from stackbike.files.times import looks_like_time
from stackbike.task.columns import distinct_labels, is_numeric
from stackbike.task.joins import SideTable, part_of_year
from stackbike.task.matching import Key, find_labels, label_key, look_up
from stackbike.task.sources import Sources, stem
from stackbike.task.vocabulary import (
    NUMBERING,
    PLACE_OR_PRODUCT,
    SERIES,
    TARGET,
    suggests,
    words,
)

MOSTLY = 0.9  # the share of rows that must agree, for two columns to be one


def join_keys(side: SideTable, train: Table, sources: Sources) -> dict[str, str]:
    """Every column that both have and that tells rows apart; then, if needed, renamed ones."""
    part, time = side.parts[0], side.settings.time
    on = {
        name: theirs
        for name in dict.fromkeys([*time, *train.columns])
        if (theirs := part.find(name))
        and all(other.find(name) for other in side.parts)
        and (name in time or _may_be_key(sources.train, name, len(part)))
    }
    for name in [name for name in on if name not in time and not suggests(name, SERIES)]:
        found = find_labels(distinct_labels(part, on[name]), distinct_labels(sources.train, name))
        if found.max() < 0:
            del on[name]  # the type of a shop, and the type of a holiday
    own = [name for name in part.columns if not train.find(name)]
    dated = [name for name in own if looks_like_time(part, name) or part_of_year(part, name)]
    keys = {ours: side.key(train, part, ours, theirs) for ours, theirs in on.items()}
    if time[0] not in on and dated and (not on or repeated_share([*keys.values()])):
        on = {time[0]: dated[0], **on}
        keys = {time[0]: side.key(train, part, time[0], dated[0]), **keys}
    for theirs in [name for name in part.columns if name not in on.values()]:
        is_needed = not keys or repeated_share([*keys.values()])
        may_be_place = suggests(theirs, SERIES) and time[0] in on
        renamed = (is_needed or may_be_place) and _renamed_key(train, part, theirs, on)
        if renamed and (is_needed or suggests(renamed, PLACE_OR_PRODUCT)):
            on[renamed], keys[renamed] = theirs, side.key(train, part, renamed, theirs)
    if not on:
        raise StackbikeError(f"it shares no key with {train.name}")

    def need(name: str) -> tuple[bool, bool]:
        return all(table.find(name) for table in sources.tables), suggests(name, SERIES)

    for name in sorted(on, key=need):
        rest = [key for other, key in keys.items() if other != name]
        if name not in time and rest and _is_spare(keys[name], rest, name):
            del keys[name], on[name]
    return on


def _may_be_key(train: Table, name: str, side_rows: int) -> bool:
    distinct = train.count_distinct(name)
    if distinct == len(train) > 2 * side_rows:
        return False  # the train file's row numbers, which only share a name such as id
    if suggests(name, SERIES):
        return True
    values = train.distinct_values(name)
    is_amount = is_numeric(values) and (values.dropna() % 1 != 0).any()
    return not is_amount and not suggests(name, TARGET)


def _is_spare(key: Key, rest: list[Key], name: str) -> bool:
    """Whether the others do without this key: it agrees with them, or only shares a name."""
    may_repeat = (1 - MOSTLY) * (len(rest) == 1 and not suggests(name, SERIES))
    if repeated_share(rest) > repeated_share([key, *rest]) + may_repeat:
        return False
    found, without = look_up([key, *rest]), look_up(rest)
    agrees = (found >= 0).sum() >= MOSTLY * (without >= 0).sum()
    unrelated = len(np.unique(found[found >= 0])) < len(np.unique(without[without >= 0])) / 2
    return bool(agrees or (unrelated and not suggests(name, PLACE_OR_PRODUCT)))


def _renamed_key(train: Table, part: Table, theirs: str, taken: Collection[str]) -> str | None:
    """The column with the same labels. Any two of small numbers have, so names must agree."""
    evidence = {
        name: _kinship(name, part, theirs)
        for name in train.columns
        if name not in taken
        and _may_be_key(train, name, len(part))
        and _share_labels(distinct_labels(train, name), distinct_labels(part, theirs))
    }
    least = int(part.is_numeric(theirs))
    best = [name for name in evidence if evidence[name] == max(least, *evidence.values())]
    return best[0] if len(best) == 1 else None


def _share_labels(ours: pd.Series, theirs: pd.Series) -> bool:
    one, other = label_key(*(each[each != ""].drop_duplicates() for each in (ours, theirs)))
    return len(one) > 1 and np.isin(one, other).sum() > min(len(one), len(other)) / 2


def _kinship(ours: str, part: Table, theirs: str) -> int:
    """2 for `store` and `store_no`, or `id` in stores.csv; 1 for `store` and `shop`."""
    names_rows = (
        suggests(theirs, SERIES) or suggests(theirs, NUMBERING) or theirs == part.columns[0]
    )
    title = words(f"{theirs} {stem(part.name)}").split()
    own = [word for word in words(ours).split() if not suggests(word, NUMBERING)]
    if names_rows and any(other.startswith(word) for word in own for other in title):
        return 2
    return int(suggests(ours, SERIES) and suggests(theirs, SERIES) and theirs == part.columns[0])


def repeated_share(keys: Sequence[Key]) -> float:
    """The share of the side table's rows whose keys an earlier row has."""
    codes = joint_codes([theirs for _, theirs in keys])
    return 1 - (codes.max() + 1) / len(codes)
