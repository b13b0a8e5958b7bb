"""Bring a side table's columns to the rows of another. A join never adds or drops a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from stackbike.files.tables import Coded, Table
from stackbike.files.times import looks_like_time, read_times
from stackbike.task.columns import is_numeric, labels, require, times_of
from stackbike.task.frequency import DAY, MONTH, WEEK
from stackbike.task.matching import Key, label_key, look_up
from stackbike.task.settings import Join, Settings

EVEN_SPACING = 0.9  # the share of gaps that are the usual one, in a table of weeks or months


@dataclass(frozen=True, eq=False)
class SideTable:
    join: Join
    parts: tuple[Table, ...]  # one for each of the join's files
    train: Table  # whose dates show how to read those of other tables
    settings: Settings

    @cached_property
    def columns(self) -> dict[str, str]:
        """Those to bring, and the name that each takes."""
        keys = {part.find(name) for part in self.parts for name in self.join.on.values()}
        every = dict.fromkeys(name for part in self.parts for name in part.columns)
        names = self.join.columns or [name for name in every if name not in keys]
        return {name: self.join.rename.get(name, name) for name in names}

    @cached_property
    def _times(self) -> Table:
        """A train row for each time: enough to show how times are written."""
        columns = [require(self.train, name) for name in self.settings.time]
        cells = pd.DataFrame({name: self.train.coded(name)[0] for name in columns})
        first = cells.drop_duplicates().index
        return self.train.take(first.to_numpy(), columns)

    @property
    def is_timed(self) -> bool:
        return any(self.train.find(name) in self.settings.time for name in self.join.on)

    def rows_for(self, table: Table) -> np.ndarray:
        """Each row's place in the parts, laid end to end; -1 where it has none."""
        found, start = np.full(len(table), -1), 0
        for part in self.parts:
            rows = look_up([self.key(table, part, *pair) for pair in self.join.on.items()])
            found = np.where((found < 0) & (rows >= 0), rows + start, found)
            start += len(part)
        return found

    def added_to(self, table: Table) -> Table:
        """The table keeps any column that it has itself, and gets nothing if it lacks a key."""
        if table is not self.train and not all(map(table.find, self.join.on)):
            return table
        rows = self.rows_for(table)
        added = {new: self._cells(name, rows) for name, new in self.columns.items()}
        if self.join.flag:
            added[self.join.flag] = (rows >= 0).astype(np.int8), pa.array([0, 1])
        return table.with_columns({name: x for name, x in added.items() if not table.find(name)})

    def _cells(self, name: str, rows: np.ndarray) -> Coded:
        having = [part for part in self.parts if part.find(name)] or self.parts
        numeric = all(is_numeric(part.values(require(part, name))) for part in having)
        read = Table.numbers if numeric else Table.text
        values = [
            read(part, require(part, name))
            if part in having
            else pd.Series(np.nan, range(len(part)))
            for part in self.parts
        ]
        codes, cells = pd.factorize(np.concatenate([*values, [np.nan]]), use_na_sentinel=False)
        kind = pa.float64() if numeric else pa.string()
        return codes.astype(np.int32)[rows], pa.array(cells, kind, from_pandas=True)

    def key(self, table: Table, part: Table, ours: str, theirs: str) -> Key:
        column, time = require(part, theirs), self.settings.time
        if self.train.find(ours) != self.train.find(time[0]) or not looks_like_time(part, column):
            return label_key(labels(table, ours), labels(part, column))
        our_time = times_of([self._times, table], self.settings)[1]
        if time[1:] and all(map(part.find, time)):
            their_time = times_of([self._times, part], self.settings)[1]
        else:
            dated = [self._times] * looks_like_time(self._times, require(self.train, ours))
            renamed = part.with_columns({require(self.train, ours): part.coded(column)})
            reading = {"date_order": self.settings.date_order, "timezone": self.settings.timezone}
            their_time = read_times([*dated, renamed], [require(self.train, ours)], **reading)[-1]
        return _time_key(our_time, their_time)


def _time_key(ours: np.ndarray, theirs: np.ndarray) -> Key:
    """A row for an hour, a day, a week or some months holds for all the times within it."""
    for unit in ("D", "h"):
        if (theirs == theirs.astype(f"M8[{unit}]")).all():
            ours = ours.astype(f"M8[{unit}]").astype("M8[s]")
            break
    gaps = np.diff(np.unique(theirs)).view(np.int64)
    usual = float(np.median(gaps)) if len(gaps) else 0.0
    if usual < WEEK or np.mean(np.abs(gaps - usual) <= 3 * DAY * (usual > WEEK)) < EVEN_SPACING:
        return ours.view(np.int64), theirs.view(np.int64)
    unit, length = ("M", round(usual / MONTH)) if usual > 4 * WEEK else ("D", round(usual / DAY))
    ours, theirs = (time.astype(f"M8[{unit}]").view(np.int64) for time in (ours, theirs))
    starts = np.unique(theirs)
    start = starts[np.maximum(np.searchsorted(starts, ours, side="right") - 1, 0)]
    return np.where((start <= ours) & (ours < start + length), start, ours), theirs


def joined(table: Table, sides: Sequence[SideTable]) -> Table:
    for side in sides:
        table = side.added_to(table)
    return table
