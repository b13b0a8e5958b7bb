"""The CSV files that teammates exchange: raw predictions, with the time and series of each row."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import Folds
from stackbike.files.atomic import write_text
from stackbike.files.codes import joint_codes
from stackbike.files.tables import Table, read_table
from stackbike.files.times import read_times
from stackbike.task.columns import require, times_of
from stackbike.task.keys import number_labels, series_names, tidy
from stackbike.task.submission import as_text, valid_numbers
from stackbike.task.task import Task

LARGEST = 1e30  # predictions are stored as float32
SAME_FOLDS = "Use the same data and settings, and the folds in the folds.csv of `stackbike export`."


@dataclass(frozen=True, eq=False)
class Sheet:
    """The rows that a file must hold, in the store's order: the out-of-fold or the test rows."""

    task: Task
    time: np.ndarray
    series: np.ndarray
    fold: np.ndarray | None = None

    @classmethod
    def out_of_fold(cls, task: Task, folds: Folds) -> "Sheet":
        rows = folds.rows
        return cls(task, task.train.time[rows], task.train.series[rows], folds.numbers + 1)

    @classmethod
    def test(cls, task: Task) -> "Sheet":
        return cls(task, task.test.time, task.test.series)

    def write(self, path: Path, scaled: np.ndarray) -> None:
        task = self.task
        raw = task.to_raw(scaled.astype(float))
        values = pd.DataFrame(raw, columns=[as_text(name) for name in task.settings.targets])
        frame = pd.concat([self._keys, values], axis=1)
        write_text(path, frame.to_csv(index=False, float_format="%.9g", lineterminator="\n"))

    def read(self, path: Path) -> np.ndarray:
        """The file's predictions, in the store's order and the metric's scale."""
        table = read_table(path)
        own, theirs = self._match(table)
        if self.fold is not None:  # folds may overlap, and then predict a row once each
            folds = np.concatenate([self.fold, self._fold_numbers(table, own, theirs)])
            own, theirs = np.split(joint_codes([np.append(own, theirs), folds]), [len(own)])
        names = [table.find(as_text(name)) or name for name in self.task.settings.targets]
        raw = valid_numbers(table, names, self.task.floor)
        for name, huge in zip(names, np.abs(raw.T) > LARGEST, strict=True):
            if huge.any():
                raise table.fault(require(table, name), huge, "which is too large to blend.")
        scaled = pd.DataFrame(self.task.metric.to_scale(raw))
        return scaled.groupby(theirs).mean().to_numpy(np.float32)[own]

    @cached_property
    def _keys(self) -> pd.DataFrame:
        names = np.array([as_text(name) for name in self.task.series_names])
        time = self.task.frequency.written(self.time)
        keys = pd.DataFrame({"time": time, "series": names[self.series]})
        if (repeat := _turns([self.time, self.series, self._folds])).any():
            keys["repeat"] = repeat
        return keys if self.fold is None else keys.assign(fold=self.fold)

    @property
    def _folds(self) -> np.ndarray:
        return np.zeros(len(self.time), int) if self.fold is None else self.fold

    @property
    def _kind(self) -> str:
        return "a test row" if self.fold is None else "a row that the folds hold out"

    def _match(self, table: Table) -> tuple[np.ndarray, np.ndarray]:
        """Number the rows of the sheet and of the table alike, or fail if they differ.

        Rows that share a time and series share a number too, unless `repeat` tells them apart.
        """
        keys = [np.concatenate([self.time, self._times(table)]), self._series(table)]
        if "repeat" in self._keys and (repeat := table.find("repeat")):
            keys.append(np.concatenate([self._keys["repeat"], table.numbers(repeat)]))
        codes = joint_codes(keys)
        own, theirs = np.split(codes, [len(self.time)])
        wanted, found = (np.bincount(each, minlength=codes.max() + 1) for each in (own, theirs))
        self._refuse_extra(table, theirs, wanted[theirs], found[theirs])
        self._refuse_missing(table, own, found[own])
        return own, theirs

    def _refuse_extra(
        self, table: Table, theirs: np.ndarray, wanted: np.ndarray, found: np.ndarray
    ) -> None:
        """`wanted` and `found` count, for each line, the rows that have its number."""
        if not (extra := found > wanted).any():
            return
        # Where folds overlap, a row may rightly come again in another fold.
        labels = [] if self.fold is None else [table.text(require(table, "fold"))]
        again = extra & (wanted > 0) & (_turns([theirs, *labels]) > 0)
        row = int(again.argmax() if again.any() else extra.argmax())
        what = "repeat another line" if wanted[row] else f"are not those of {self._kind}"
        raise StackbikeError(
            f"{table.name}, line {table.line(row)}: its time and series {what}. {SAME_FOLDS}"
        )

    def _refuse_missing(self, table: Table, own: np.ndarray, found: np.ndarray) -> None:
        once_a_fold = _turns([own, self._folds]) == 0
        if (missing := once_a_fold & (_turns([own, once_a_fold]) >= found)).any():
            time, series = self._keys.iloc[int(missing.argmax())][["time", "series"]]
            raise StackbikeError(
                f"{table.name} lacks {time} of series {series}, {self._kind}; it lacks "
                f"{missing.sum():,} in all. {SAME_FOLDS}"
            )

    def _times(self, table: Table) -> np.ndarray:
        settings = self.task.settings
        # A `time` beside a `series` is on the local clock, though the train file's may be in UTC.
        local = settings.timezone and table.find("time") and table.find("series")
        if all(map(table.find, settings.time)) and not local:
            return times_of([table], settings)[0]
        return read_times([table], [require(table, "time")], date_order=settings.date_order)[0]

    def _series(self, table: Table) -> np.ndarray:
        """A number for the series of each row: the sheet's, then the table's."""
        columns = self.task.settings.series
        if not columns:
            return np.zeros(len(self.series) + len(table), int)
        if table.find("series") or not all(map(table.find, columns)):
            names = table.text(require(table, "series"))
        else:
            keys = pd.DataFrame({name: tidy(table.text(require(table, name))) for name in columns})
            names = pd.Series(series_names(keys))
        both = [pd.Series(self.task.series_names), names]
        own, theirs = number_labels([each.str.removeprefix("'") for each in both]).codes
        return np.concatenate([own[self.series], theirs])

    def _fold_numbers(self, table: Table, own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """The file may label its folds in any way, so long as they hold the same rows."""
        column = require(table, "fold")
        labels = pd.factorize(tidy(table.text(column)))[0]
        ours = {n: np.unique(rows) for n, rows in pd.Series(own).groupby(self.fold)}
        numbers = np.zeros(len(theirs), int)
        for label, rows in pd.Series(theirs).groupby(labels):
            rows = np.unique(rows)
            if same := next((n for n, held in ours.items() if np.array_equal(held, rows)), None):
                numbers[labels == label] = same
                del ours[same]
        if ours or not numbers.all():
            problem = f"which groups the rows otherwise than this workspace does. {SAME_FOLDS}"
            raise table.fault(column, numbers == numbers.min(), problem)
        return numbers


def _turns(keys: list[Any]) -> np.ndarray:
    """How often each row's keys have come before."""
    codes = joint_codes(keys)
    return pd.Series(codes).groupby(codes).cumcount().to_numpy()
