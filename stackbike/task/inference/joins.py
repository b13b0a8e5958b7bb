"""Which columns tie a side table to the train file, and what of it is known in advance."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.files.times import looks_like_time
from stackbike.task.columns import is_numeric, is_outcome, labels, require
from stackbike.task.joins import SideTable, part_of_year
from stackbike.task.keys import joint_codes
from stackbike.task.matching import Key, label_key, look_up
from stackbike.task.settings import Join, Settings
from stackbike.task.sources import Sources, open_side, open_table, stem
from stackbike.task.vocabulary import (
    HOLIDAY,
    ID,
    NUMBERING,
    PLACE_OR_PRODUCT,
    PLANNED,
    SCHEDULED,
    SERIES,
    STARTING,
    TARGET,
    listed,
    suggests,
    words,
)

ROWS_EXAMINED = 200_000
MOSTLY = 0.9  # the share of rows that must agree, for two columns to be one
LEAST_MATCHED = 0.25  # of the train rows, for a table that has no time
MOST_REPEATED = 0.2  # of a list of dates, such as holidays of which two may share a day


class Unfit(StackbikeError):
    """Why a side table is not joined."""


@dataclass(frozen=True)
class Joins:
    sources: Sources  # with the joins made
    lines: tuple[str, ...]  # each join with its match rate, and why other tables have none
    known: tuple[str, ...]  # joined columns that reach beyond the history
    afterwards: dict[str, str]  # those that are known only afterwards, and why
    tables: list[Table]  # every side table that could be read, joined or not


def find_joins(
    sources: Sources, files: Sequence[str], settings: Settings, targets: Sequence[str]
) -> Joins:
    """Make the settings' joins, and one for each of the other `files` that fits."""
    for join in settings.joins:
        sources = sources.with_side(open_side(sources, join, settings))
    taken = {file for join in settings.joins for file in join.files}
    waiting, refused = dict[tuple[str, ...], list[Table]](), dict[tuple[str, ...], str]()
    for group in _in_groups([file for file in files if file not in taken]):
        try:
            waiting[group] = [open_table(sources.folder / file) for file in group]
        except StackbikeError as error:
            refused[group] = str(error).rstrip(".")
    progress = True
    while progress:  # one table may bring the key to another
        progress = False
        for group, parts in list(waiting.items()):
            try:
                side = _fitted(
                    SideTable(Join(group, {}), tuple(parts), sources.train, settings),
                    sources,
                    targets,
                )
                sources, progress = sources.with_side(side), True
                del waiting[group]
                refused.pop(group, None)
            except StackbikeError as error:
                refused[group] = str(error).rstrip(".")
    lines, known, afterwards = [], list[str](), dict[str, str]()
    for side in sources.sides:
        lines.append(_described(side, sources))
        names = [name for name in _added(side) if name in sources.joined_columns]
        afterwards |= {name: why for name in names if (why := _why_afterwards(name, side, sources))}
        if sources.test is None and (_is_scheduled(side) or _reaches_ahead(side, sources)):
            known += [name for name in names if name not in afterwards]
    lines += [f"{_names(group)} is not joined: {why}" for group, why in refused.items()]
    tables = [
        part for parts in (*(s.parts for s in sources.sides), *waiting.values()) for part in parts
    ]
    return Joins(sources, tuple(lines), tuple(known), afterwards, tables)


def _in_groups(files: Sequence[str]) -> list[tuple[str, ...]]:
    """A table may come in a train and a test part."""
    groups: dict[str, list[str]] = {}
    for file in sorted(files, key=lambda file: "test" in words(stem(file))):
        name = re.sub("train(ing)?|test(ing)?", "", stem(file), flags=re.IGNORECASE)
        groups.setdefault(name, []).append(file)
    return [tuple(group) for group in groups.values()]


def _fitted(side: SideTable, sources: Sources, targets: Sequence[str]) -> SideTable:
    """The side table with its keys, and the columns that the train file does not have already."""
    train, part = sources.train, side.parts[0]
    _refuse_answers(part, sources, targets)
    some = train.take(np.random.default_rng(0).permutation(len(train))[:ROWS_EXAMINED])
    on = _keys(side, some, sources)
    side = replace(side, join=replace(side.join, on=on))
    keys = [side.key(some, part, *pair) for pair in on.items()]
    rows, repeated = side.rows_for(some), _repeated(keys)
    if repeated > (MOST_REPEATED if side.is_timed and len(on) == 1 else 0):
        raise Unfit(f"it has several rows for one {' and '.join(on.values())}")
    if (rows >= 0).mean() <= (0 if side.is_timed else LEAST_MATCHED):
        raise Unfit(f"by {listed(on.values())} it matches {(rows >= 0).mean():.0%} of the rows")

    columns, rename = [], {}
    for name in side.columns:
        if part.find(name) and looks_like_time(part, require(part, name)):
            continue
        if train.find(name) and not _is_same_column(name, some, part, rows):
            rename[name] = f"{stem(side.join.files[0])}_{name}"
        if name in rename or not all(table.find(name) for table in sources.tables):
            columns.append(name)
    # In a list, such as of promotions, to have a row at all is the news.
    is_list = side.is_timed and not repeated and _is_sparse(rows, keys[0])
    start = on.get(side.settings.time[0], "")
    if is_list and suggests(start, STARTING) and not train.find(start):
        raise Unfit(f"its rows hold from '{start}' on, not for one day. Give a row for each date")
    marked = any(suggests(name, HOLIDAY) for name in [*columns, *train.columns])
    flag = stem(side.join.files[0]) if is_list else None
    if flag and (train.find(flag) or flag in columns or (marked and suggests(flag, HOLIDAY))):
        flag = None
    if not columns and not flag:
        raise Unfit(f"it has nothing that {train.name} lacks")
    return replace(side, join=replace(side.join, columns=tuple(columns), rename=rename, flag=flag))


def _refuse_answers(part: Table, sources: Sources, targets: Sequence[str]) -> None:
    """A table that has the target too is a fuller copy of the data, with its other outcomes."""
    train, test = sources.train, sources.tables[-1]
    own = [name for name in train.columns if name not in sources.joined_columns]
    withheld = [name for name in own if not test.find(name) and not suggests(name, ID)]
    asked = [*targets, *(sources.sample.columns[-1:] if sources.sample else ())]
    likely = [name for name in withheld or own if suggests(name, TARGET)] or withheld
    answers = [name for name in own if name in map(train.find, asked)] or likely
    if answers and all(map(part.find, answers)):
        raise Unfit(f"it holds {listed(answers)} too, and so may give the answers away")


def _keys(side: SideTable, train: Table, sources: Sources) -> dict[str, str]:
    """Every column that both have and that tells rows apart; then, if needed, renamed ones."""
    part, time = side.parts[0], side.settings.time
    on = {
        name: theirs
        for name in dict.fromkeys([*time, *train.columns])
        if (theirs := part.find(name))
        and all(other.find(name) for other in side.parts)
        and (name in time or _may_be_key(sources.train, name, len(part)))
    }
    dated = [name for name in part.columns if not train.find(name)]
    dated = [name for name in dated if looks_like_time(part, name) or part_of_year(part, name)]
    keys = {ours: side.key(train, part, ours, theirs) for ours, theirs in on.items()}
    if time[0] not in on and dated and (not on or _repeated([*keys.values()])):
        on = {time[0]: dated[0], **on}
        keys = {time[0]: side.key(train, part, time[0], dated[0]), **keys}
    for ours, theirs in _renamed_keys(train, part, on):
        is_place = (
            suggests(ours, PLACE_OR_PRODUCT)
            and suggests(theirs, SERIES)
            and side.settings.time[0] in on
        )
        if not keys or _repeated([*keys.values()]) or is_place:
            on[ours], keys[ours] = theirs, side.key(train, part, ours, theirs)
    if not on:
        raise Unfit(f"it shares no key with {train.name}")

    def need(name: str) -> tuple[bool, bool]:
        return all(table.find(name) for table in sources.tables), suggests(name, SERIES)

    for name in sorted(on, key=need):
        rest = [key for other, key in keys.items() if other != name]
        if name not in time and rest and _is_spare(keys[name], rest, name):
            del keys[name], on[name]
    return on


def _may_be_key(train: Table, name: str, side_rows: int) -> bool:
    distinct = len(train.distinct(name)[1])
    if distinct == len(train) > 2 * side_rows:
        return False  # the train file's row numbers, which only share a name such as id
    if suggests(name, SERIES):
        return True
    values = train.values(name)
    is_amount = is_numeric(values) and (values.dropna() % 1 != 0).any()
    return not is_amount and not suggests(name, TARGET)


def _is_spare(key: Key, rest: list[Key], name: str) -> bool:
    """Whether the others do without this key: it agrees with them, or only shares a name."""
    if _repeated(rest) > _repeated([key, *rest]) + (1 - MOSTLY) * (
        len(rest) == 1 and not suggests(name, SERIES)
    ):
        return False
    found, without = look_up([key, *rest]), look_up(rest)
    agrees = (found >= 0).sum() >= MOSTLY * (without >= 0).sum()
    unrelated = len(np.unique(found[found >= 0])) < len(np.unique(without[without >= 0])) / 2
    return bool(agrees or (unrelated and not suggests(name, PLACE_OR_PRODUCT)))


def _renamed_keys(train: Table, part: Table, on: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Columns with the same labels. Any two columns of small numbers do, so names must agree."""
    ours = [n for n in train.columns if n not in on and _may_be_key(train, n, len(part))]
    for theirs in (name for name in part.columns if name not in on.values()):
        evidence = {
            name: _kinship(name, part, theirs)
            for name in ours
            if name not in on and _share_labels(labels(train, name), labels(part, theirs))
        }
        least = 1 if is_numeric(part.values(theirs)) else 0
        best = [name for name in evidence if evidence[name] == max(least, *evidence.values())]
        if len(best) == 1:
            yield best[0], theirs


def _share_labels(ours: pd.Series, theirs: pd.Series) -> bool:
    one, other = label_key(
        *(pd.Series(x.cat.categories.drop("", "ignore")) for x in (ours, theirs))
    )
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


def _repeated(keys: Sequence[Key]) -> float:
    """The share of the side table's rows whose keys an earlier row has."""
    codes = joint_codes([theirs for _, theirs in keys])
    return 1 - (codes.max() + 1) / len(codes)


def _is_same_column(name: str, train: Table, part: Table, rows: np.ndarray) -> bool:
    if not part.find(name):
        return True
    ours, theirs = label_key(labels(train, name), labels(part, name))
    matched = (rows >= 0) & (rows < len(part))
    return bool(np.sum(ours[matched] == theirs[rows[matched]]) >= MOSTLY * matched.sum())


def _is_sparse(rows: np.ndarray, time: Key) -> bool:
    """Whether under half the rows find a match, within the times that the side table spans."""
    within = (time[0] >= time[1].min()) & (time[0] <= time[1].max())
    return bool((rows[within] >= 0).sum() < within.sum() / 2)


def _added(side: SideTable) -> list[str]:
    return [*side.columns.values(), *filter(None, [side.join.flag])]


def _why_afterwards(name: str, side: SideTable, sources: Sources) -> str | None:
    values, file = sources.train.values(name), _names(side.join.files)
    if side.join.flag and not _is_scheduled(side) and not _reaches_ahead(side, sources):
        return f"{file} lists only the past, as a log does; if it is known, use --known"
    if not is_numeric(values) or name == side.join.flag:
        return None
    if is_outcome(name, values) and not suggests(file, PLANNED):
        return f"from {file}, and named like an outcome; if it is known, use --known"
    if side.is_timed and sources.test is not None and not side.join.flag:
        ahead = sources.test.find(name)
        if not ahead or sources.test.text(ahead).notna().mean() < values.notna().mean() / 2:
            return f"{file} does not cover the test rows"
    return None


def _is_scheduled(side: SideTable) -> bool:
    """Whether it lists what is fixed in advance, even if none of that lies ahead."""
    return bool(side.join.flag) and any(suggests(name, SCHEDULED) for name in _added(side))


def _reaches_ahead(side: SideTable, sources: Sources) -> bool:
    """Whether the side table has a test row, or a time after the history."""
    if sources.test is not None and all(map(sources.test.find, side.join.on)):
        return bool((side.rows_for(sources.test) >= 0).any())
    keys = [
        side.key(side.train, part, *pair, pool=True)
        for pair, part in product(side.join.on.items(), side.parts)
        if side.times_in(part, *pair) is not None
    ]
    return any(theirs.max() > ours.max() for ours, theirs in keys)


def _described(side: SideTable, sources: Sources) -> str:
    keys = ", ".join(a if a == b else f"{a} = {b}" for a, b in side.join.on.items())
    rates = [
        f"{np.floor(1000 * (side.rows_for(table) >= 0).mean()) / 10:g}% of {role} rows"
        for role, table in zip(("train", "test"), sources.tables, strict=False)
        if all(map(table.find, side.join.on))
    ]
    return f"{_names(side.join.files)} on {keys}: matches {' and '.join(rates)}" + (
        "; numbers are averaged over each step" * side.is_finer
    )


def _names(files: Sequence[str]) -> str:
    return " + ".join(Path(file).name for file in files)
