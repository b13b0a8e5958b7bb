"""Which side tables to join, what to bring from each, and what of it is known in advance."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain, product
from pathlib import Path

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.files.times import date_columns, looks_like_time
from stackbike.task.columns import is_numeric, is_outcome, labels, require
from stackbike.task.inference.join_keys import MOSTLY, join_keys, repeated_share
from stackbike.task.inference.lists import as_list
from stackbike.task.joins import SideTable
from stackbike.task.matching import Key, label_key
from stackbike.task.settings import Join, Settings
from stackbike.task.sources import Sources, open_table, stem, with_joins
from stackbike.task.vocabulary import (
    HOLIDAY,
    ID,
    PLANNED,
    SCHEDULED,
    STARTING,
    TARGET,
    listed,
    suggests,
    words,
)

ROWS_EXAMINED = 200_000  # drawn at random: enough to show keys, and quick to look up
LEAST_MATCHED = 0.25  # of the train rows, for a table that has no time
MOST_REPEATED = 0.2  # of a list of dates, such as holidays of which two may share a day
Files = tuple[str, ...]  # of one table


@dataclass(frozen=True)
class Joins:
    sources: Sources  # with the joins made
    lines: tuple[str, ...]  # each join with its match rate, and why other tables have none
    known: tuple[str, ...]  # joined columns that reach beyond the history
    afterwards: dict[str, str]  # those that are known only afterwards, and why
    tables: list[Table]  # every side table that could be read, joined or not
    uneventful: tuple[str, ...]  # joined columns of events, of which the test rows have none


def find_joins(
    sources: Sources, files: Sequence[str], settings: Settings, targets: Sequence[str]
) -> Joins:
    """Make the settings' joins, and one for each of the other `files` that fits."""
    sources = with_joins(sources, settings)
    taken = {file for join in settings.joins for file in join.files}
    waiting, refused = _opened(sources.folder, [file for file in files if file not in taken])
    progress = True
    while progress:  # one table may bring the key to another
        progress = False
        for group, parts in list(waiting.items()):
            side = SideTable(Join(group, {}), tuple(parts), sources.train, settings)
            try:
                sources, progress = sources.with_side(_fitted(side, sources, targets)), True
                del waiting[group]
                refused.pop(group, None)
            except StackbikeError as error:
                refused[group] = str(error).rstrip(".")
    lines, known, afterwards = [], list[str](), dict[str, str]()
    uneventful: list[str] = []
    for side in sources.sides:
        lines.append(_described(side, sources))
        names = [name for name in _added(side) if name in sources.joined_columns]
        uneventful += [name for name in names if _is_uneventful(name, side, sources)]
        names = [name for name in names if name not in uneventful]
        afterwards |= {name: why for name in names if (why := _why_afterwards(name, side, sources))}
        if sources.test is None and (_is_scheduled(side) or _reaches_ahead(side, sources)):
            known += [name for name in names if name not in afterwards]
    lines += [f"{_names(group)} is not joined: {why}" for group, why in refused.items()]
    tables = [*chain(*(side.parts for side in sources.sides), *waiting.values())]
    return Joins(sources, tuple(lines), tuple(known), afterwards, tables, tuple(uneventful))


def _opened(
    folder: Path, files: Sequence[str]
) -> tuple[dict[Files, list[Table]], dict[Files, str]]:
    """The tables that can be read, in the order to try them; and why the others cannot."""
    tables, refused = {}, {}
    for group in _in_groups(files):
        try:
            tables[group] = [open_table(folder / file) for file in group]
        except StackbikeError as error:
            refused[group] = str(error).rstrip(".")
    # Tables of places and products come first, since those with dates may refer to them.
    return dict(sorted(tables.items(), key=lambda item: bool(date_columns(item[1][0])))), refused


def _in_groups(files: Sequence[str]) -> list[Files]:
    """A table may come in a train and a test part."""
    groups: dict[str, list[str]] = {}
    for file in sorted(files, key=lambda file: "test" in words(stem(file))):
        name = re.sub("train(ing)?|test(ing)?", "", stem(file), flags=re.IGNORECASE)
        groups.setdefault(name, []).append(file)
    return [tuple(group) for group in groups.values()]


def _fitted(side: SideTable, sources: Sources, targets: Sequence[str]) -> SideTable:
    """The side table with its keys, and the columns that the train file does not have already."""
    train = sources.train
    _refuse_answers(side.parts[0], sources, targets)
    count = min(ROWS_EXAMINED, len(train))
    some = train.take(np.random.default_rng(0).choice(len(train), count, replace=False))
    side = as_list(side)
    side = replace(side, join=replace(side.join, on=join_keys(side, some, sources)))
    keys = [side.key(some, side.parts[0], *pair) for pair in side.join.on.items()]
    rows = side.rows_for(some)
    _require_match(side, keys, rows)
    columns, rename = _new_columns(side, sources, some, rows)
    # In a list, such as of promotions, to have a row at all is the news.
    is_list = side.is_timed and _is_sparse(rows, keys[0])
    flag = _flag_of_list(side, [*columns, *rename.values()]) if is_list else None
    if not columns and not flag:
        raise StackbikeError(f"it has nothing that {train.name} lacks")
    return replace(side, join=replace(side.join, columns=tuple(columns), rename=rename, flag=flag))


def _require_match(side: SideTable, keys: list[Key], rows: np.ndarray) -> None:
    on, matched = side.join.on, (rows >= 0).mean()
    may_repeat = side.is_timed and (len(on) == 1 or side.join.until or side.join.where)
    if repeated_share(keys) > (MOST_REPEATED if may_repeat else 0):
        raise StackbikeError(f"it has several rows for one {' and '.join(on.values())}")
    if matched <= (0 if side.is_timed else LEAST_MATCHED):
        raise StackbikeError(f"by {listed(on.values())} it matches {matched:.0%} of the rows")


def _new_columns(
    side: SideTable, sources: Sources, some: Table, rows: np.ndarray
) -> tuple[list[str], dict[str, str]]:
    """The columns to bring, and new names for those that differ from the train file's own."""
    part, columns, rename = side.parts[0], [], {}
    for name in side.columns:
        if part.find(name) and looks_like_time(part, require(part, name)):
            continue
        if some.find(name) and not _is_same_column(name, some, part, rows):
            rename[name] = f"{stem(side.join.files[0])}_{name}"
        if name in rename or not all(table.find(name) for table in sources.tables):
            columns.append(name)
    return columns, rename


def _flag_of_list(side: SideTable, brought: list[str]) -> str | None:
    """A name for the column that marks the listed rows, unless some column does so already."""
    train, start = side.train, side.join.on.get(side.settings.time[0], "")
    if suggests(start, STARTING) and not (side.join.until or train.find(start)):
        raise StackbikeError(
            f"its rows hold from '{start}' on. Add a column of end dates, or a row for each date"
        )
    flag = stem(side.join.files[0])
    marked = any(suggests(name, HOLIDAY) for name in [*brought, *train.columns])
    is_taken = train.find(flag) or flag in brought or (marked and suggests(flag, HOLIDAY))
    return None if is_taken else flag


def _refuse_answers(part: Table, sources: Sources, targets: Sequence[str]) -> None:
    """A table that has the target too is a fuller copy of the data, with its other outcomes."""
    train, test = sources.train, sources.tables[-1]
    own = [name for name in train.columns if name not in sources.joined_columns]
    withheld = [name for name in own if not test.find(name) and not suggests(name, ID)]
    asked = [*targets, *(sources.sample.columns[-1:] if sources.sample else ())]
    likely = [name for name in withheld or own if suggests(name, TARGET)] or withheld
    answers = [name for name in own if name in map(train.find, asked)] or likely
    if answers and all(map(part.find, answers)):
        raise StackbikeError(f"it holds {listed(answers)} too, and so may give the answers away")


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


def _is_uneventful(name: str, side: SideTable, sources: Sources) -> bool:
    """Whether the test rows' blanks mean that nothing is on, and not that nothing is known."""
    train, test = sources.train, sources.test
    if test is None or not test.find(name) or not test.is_blank(require(test, name)):
        return False
    values = train.distinct_values(name)
    is_rare = values.notna().to_numpy()[train.coded(name)[0]].mean() < 0.5
    if not is_rare or (is_numeric(values) and values.nunique() > 1):
        return False
    return _is_scheduled(side) or bool((side.rows_for(test) >= 0).all())


def _why_afterwards(name: str, side: SideTable, sources: Sources) -> str | None:
    values, file = sources.train.distinct_values(name), _names(side.join.files)
    if side.join.flag and not _is_scheduled(side) and not _reaches_ahead(side, sources):
        return f"{file} lists only the past, as a log does; if it is known, use --known"
    if not is_numeric(values) or name == side.join.flag:
        return None
    if is_outcome(name, values) and not suggests(file, PLANNED):
        return f"from {file}, and named like an outcome; if it is known, use --known"
    if side.is_timed and sources.test is not None and not side.join.flag:
        ahead = sources.test.find(name)
        filled = values.notna().to_numpy()[sources.train.coded(name)[0]].mean()
        if not ahead or sources.test.text(ahead).notna().mean() < filled / 2:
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
    keys += f" until {side.join.until}" * bool(side.join.until)
    keys += "".join(f" as {name} says" for name in side.join.where)
    pooled = "; numbers are averaged over each step" * side.is_finer
    return f"{_names(side.join.files)} on {keys}: matches {' and '.join(rates)}{pooled}"


def _names(files: Sequence[str]) -> str:
    return " + ".join(Path(file).name for file in files)
