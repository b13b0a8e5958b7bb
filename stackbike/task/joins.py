"""Bring a side table's columns to the rows of another. A join never adds or drops a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from stackbike.files.codes import narrow
from stackbike.files.periods import NUMBER, SPLIT_YEAR, YEAR, Spelling, read_periods
from stackbike.files.tables import Coded, Table
from stackbike.files.times import looks_like_time, period_spelling
from stackbike.task.clock import weekday_of
from stackbike.task.columns import holds_numbers, labels, require, times_of
from stackbike.task.frequency import DAY, HOUR, MONTH, WEEK
from stackbike.task.matching import Key, find_labels, joint_key, label_key, look_up
from stackbike.task.settings import Join, Settings
from stackbike.task.vocabulary import ENDING, suggests

EVEN_SPACING = 0.9  # the share of gaps that are the usual one, in a table of weeks or months
LEAST_GAPS = 4  # fewer may be even by chance
LAST_DAYS_OF_WEEK = (4, 5)  # a week that is dated by its Friday or Saturday ends then


@dataclass(frozen=True, eq=False)
class SideTable:
    join: Join
    parts: tuple[Table, ...]  # one for each of the join's files
    train: Table  # whose dates show how to read those of other tables
    settings: Settings

    @cached_property
    def columns(self) -> dict[str, str]:
        """Those to bring, and the name that each takes."""
        used = [*self.join.on.values(), *self.join.where, *filter(None, [self.join.until])]
        keys = {part.find(name) for part in self.parts for name in used}
        every = dict.fromkeys(name for part in self.parts for name in part.columns)
        names = self.join.columns or [name for name in every if name not in keys]
        return {name: self.join.rename.get(name, name) for name in names}

    @cached_property
    def _times(self) -> Table:
        """A train row for each time: enough to show how times are written."""
        return self.train.distinct_rows([require(self.train, name) for name in self.settings.time])

    @property
    def is_timed(self) -> bool:
        return any(self.train.find(name) in self.settings.time for name in self.join.on)

    def rows_for(self, table: Table) -> np.ndarray:
        """Each row's place in the parts, laid end to end; -1 where it has none."""
        asking, place = self._asking(table)
        return self._rows(asking, self._joint_keys(asking))[place]

    def added_to(self, table: Table) -> Table:
        """The table keeps any column that it has itself, and gets nothing if it lacks a key."""
        if table is not self.train and not all(map(table.find, self.join.on)):
            return table
        asking, place = self._asking(table)
        keys = self._joint_keys(asking)
        rows = self._rows(asking, keys)
        added = {new: self._cells(name, keys, rows) for name, new in self.columns.items()}
        if self.join.flag:
            added[self.join.flag] = (rows >= 0).astype(np.int8), pa.array([0, 1])
        new = {name: coded for name, coded in added.items() if not table.find(name)}
        return table.with_columns(new, place)

    def _asking(self, table: Table) -> tuple[Table, np.ndarray]:
        """Rows with the same keys need only be looked up once."""
        timed = self.settings.time if self.is_timed or self._is_by_id else ()
        names = dict.fromkeys(require(table, name) for name in (*self.join.on, *timed))
        return table.condensed(list(names))

    @property
    def _is_by_id(self) -> bool:
        name = require(self.train, next(iter(self.join.on)))
        return not self.is_timed and self.train.count_distinct(name) == len(self.train)

    def key(self, table: Table, part: Table, ours: str, theirs: str, *, pool: bool = False) -> Key:
        """With `pool`, the side table's rows within one step of the train file share a key."""
        their_time = self.times_in(part, ours, theirs)
        if their_time is None:
            return label_key(labels(table, ours), labels(part, theirs))
        steps, our_time = times_of([self._times, table], self.settings)
        if not pool or not self.is_finer:
            return _within(our_time, their_time, _grain(their_time), suggests(theirs, ENDING))
        ends = suggests(ours, ENDING) or np.isin(weekday_of(steps), LAST_DAYS_OF_WEEK).all()
        fine, coarse = _within(their_time, np.append(our_time, steps), _grain(steps), bool(ends))
        return coarse[: len(table)], fine

    def times_in(self, part: Table, ours: str, theirs: str) -> np.ndarray | None:
        """The part's times, if this pair of keys is the time and is not a mere label."""
        column, own, time = require(part, theirs), self.train.find(ours), self.settings.time
        if own is None or own != self.train.find(time[0]):
            return None
        if looks_like_time(self._times, own) and (spelling := part_of_year(part, column)):
            return read_periods(part, [column], spelling)
        if not looks_like_time(part, column):
            return None
        if time[1:] and all(map(part.find, time)):
            return times_of([self._times, part], self.settings)[1]
        return self.dates_in(part, column)

    def dates_in(self, part: Table, column: str) -> np.ndarray:
        """Read beside the train file's dates, which may tell day from month."""
        own = require(self.train, self.settings.time[0])
        dated = [self._times] * looks_like_time(self._times, own)
        renamed = part.with_columns({own: part.coded(require(part, column))})
        return times_of([*dated, renamed], self.settings, [own])[-1]

    @cached_property
    def is_finer(self) -> bool:
        """Whether it has several times within one step of the train file, as days in a week."""
        found = (self.times_in(self.parts[0], *pair) for pair in self.join.on.items())
        step = _grain(times_of([self._times], self.settings)[0])
        return any(time is not None and 2 * _grain(time) <= step for time in found)

    def _joint_keys(self, table: Table) -> list[Key]:
        return [
            joint_key([self.key(table, part, *pair, pool=True) for pair in self.join.on.items()])
            for part in self.parts
        ]

    def _rows(self, table: Table, keys: list[Key]) -> np.ndarray:
        found, start = np.where(self._reuses_id(table), -1, look_up(keys[:1])), 0
        for before, key in zip(self.parts, keys[1:], strict=False):
            rows, start = look_up([key]), start + len(before)
            found = np.where((found < 0) & (rows >= 0), rows + start, found)
        return found

    def _reuses_id(self, table: Table) -> np.ndarray | bool:
        """A test file may number its rows afresh. Its row 7 is then not the train part's row 7."""
        if not self._is_by_id:
            return False
        name = next(iter(self.join.on))
        twin = find_labels(labels(table, name), labels(self.train, name))
        train_time, time = times_of([self.train, table], self.settings)
        return (twin >= 0) & (train_time[twin] != time)

    def _cells(self, name: str, keys: list[Key], rows: np.ndarray) -> Coded:
        having = [part for part in self.parts if part.find(name)] or self.parts
        numeric = all(holds_numbers(part, require(part, name)) for part in having)
        read, values = Table.numbers if numeric else Table.text, []
        for part, (_, key) in zip(self.parts, keys, strict=True):
            own = pd.Series(np.nan, range(len(part)))
            if part in having:
                own = read(part, require(part, name))
            pooled = "mean" if numeric else "first"
            values.append(own.groupby(key).transform(pooled) if self.is_finer else own)
        codes, cells = pd.factorize(np.concatenate([*values, [np.nan]]), use_na_sentinel=False)
        kind = pa.float64() if numeric else pa.string()
        return narrow(codes, len(cells))[rows], pa.array(cells, kind, from_pandas=True)


def part_of_year(table: Table, column: str) -> Spelling | None:
    """How a column of text labels weeks, months or quarters, if it does."""
    spelling = None if table.is_numeric(column) else period_spelling(table, [column])
    return None if spelling in (NUMBER, YEAR, SPLIT_YEAR) else spelling


def _grain(times: np.ndarray) -> int:
    """The seconds for which a row holds: some weeks or months, a day, an hour, or an instant."""
    seconds = np.unique(times).view(np.int64)
    gaps = np.diff(seconds)
    days, usual = pd.DatetimeIndex(times), int(np.median(gaps)) if len(gaps) else 0
    slack = 3 * DAY * (usual > 2 * WEEK)  # months and their halves vary in length
    is_even = usual >= WEEK and np.mean(np.abs(gaps - usual) <= slack) >= EVEN_SPACING
    # A few fairs, or one each year, may be evenly spaced too.
    is_event = len(gaps) < LEAST_GAPS or usual > 4 * MONTH
    if is_even and (not is_event or days.is_month_start.all() or days.is_month_end.all()):
        return usual
    return next(length for length in (DAY, HOUR, 1) if not (seconds % length).any())


def _within(fine: np.ndarray, coarse: np.ndarray, grain: int, ends: bool) -> Key:
    """Each fine time takes the key of the coarse one that starts, or `ends`, its stretch."""
    if grain < WEEK:
        return fine.view(np.int64) // grain, coarse.view(np.int64) // grain
    unit, length = "M8[D]", round(grain / DAY)
    if grain > 4 * WEEK:
        unit, length = "M8[M]", round(grain / MONTH)
        ends |= bool(pd.DatetimeIndex(coarse).is_month_end.all())
    fine, coarse = (time.astype(unit).view(np.int64) for time in (fine, coarse))
    coarse = coarse - (length - 1) * ends
    starts = np.unique(coarse)
    start = starts[np.maximum(np.searchsorted(starts, fine, side="right") - 1, 0)]
    return np.where((start <= fine) & (fine < start + length), start, fine), coarse


def joined(table: Table, sides: Sequence[SideTable]) -> Table:
    for side in sides:
        table = side.added_to(table)
    return table
