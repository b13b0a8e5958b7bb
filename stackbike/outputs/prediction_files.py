"""The CSV files that teammates exchange: raw predictions, with the time and series of each row."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import Folds
from stackbike.files.atomic import write_text
from stackbike.files.tables import Table, read_table
from stackbike.files.times import read_times
from stackbike.task.columns import require, times_of
from stackbike.task.keys import joint_codes, number_labels, series_names, tidy
from stackbike.task.submission import as_text
from stackbike.task.task import Task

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
        if self.fold is not None:
            _check_partition(table, pd.Series(self.fold).groupby(own).first().to_numpy()[theirs])
        columns = [self._column(table, name) for name in self.task.settings.targets]
        scaled = pd.DataFrame(self.task.metric.to_scale(np.column_stack(columns)))
        return scaled.groupby(theirs).mean().to_numpy(np.float32)[own]

    @cached_property
    def _keys(self) -> pd.DataFrame:
        names = np.array([as_text(name) for name in self.task.series_names])
        keys = pd.DataFrame({"time": self.time, "series": names[self.series]}).astype("str")
        if (repeat := keys.groupby(["time", "series"]).cumcount()).any():
            keys["repeat"] = repeat
        return keys if self.fold is None else keys.assign(fold=self.fold)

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
        kind = "a test row" if self.fold is None else "a row that the folds hold out"
        turn = pd.Series(theirs).groupby(theirs).cumcount().to_numpy()
        if (extra := turn >= wanted[theirs]).any():
            row = int(extra.argmax())
            what = "repeat an earlier line" if turn[row] else f"are not those of {kind}"
            raise StackbikeError(
                f"{table.name}, line {table.line(row)}: its time and series {what}. {SAME_FOLDS}"
            )
        if (missing := found[own] == 0).any():
            time, series = self._keys.iloc[int(missing.argmax())][["time", "series"]]
            raise StackbikeError(
                f"{table.name} lacks {time} of series {series}, {kind}; it lacks "
                f"{missing.sum():,} in all. {SAME_FOLDS}"
            )
        return own, theirs

    def _times(self, table: Table) -> np.ndarray:
        settings = self.task.settings
        if all(map(table.find, settings.time)):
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

    def _column(self, table: Table, target: str) -> np.ndarray:
        column = table.find(as_text(target)) or require(table, target)
        values, floor = table.numbers(column).to_numpy(), self.task.floor
        if (wrong := ~((np.abs(values) < 1e30) & (values >= floor))).any():
            rule = "a finite number" + (", zero or more" if floor == 0 else "")
            raise table.fault(column, wrong, f"but must be {rule}, in the target's own units.")
        return values


def _check_partition(table: Table, expected: np.ndarray) -> None:
    """The file may number its folds in any way, so long as they group the same rows."""
    column = require(table, "fold")
    given = pd.factorize(tidy(table.text(column)))[0]
    for one, other in ((given, expected), (expected, given)):
        if (wrong := one != pd.Series(one).groupby(other).transform("first").to_numpy()).any():
            problem = f"which groups the rows otherwise than this workspace does. {SAME_FOLDS}"
            raise table.fault(column, wrong, problem)


def write_folds(path: Path, task: Task, folds: Folds) -> None:
    write_text(path, _fold_days(task, folds).to_csv(index=False, lineterminator="\n"))


def check_folds(path: Path, task: Task, folds: Folds) -> None:
    """Folds that hold out the same days may still learn from different ones."""
    table = read_table(path)
    theirs = pd.DataFrame(
        {name: tidy(table.text(require(table, name))) for name in ("fold", "use")}
    )
    dates = read_times([table], [require(table, "date")], date_order=task.settings.date_order)[0]
    theirs["date"] = dates.astype("datetime64[D]").astype(str)

    def plan(days: pd.DataFrame) -> set[frozenset[str]]:
        return {frozenset(fold["date"] + fold["use"]) for _, fold in days.groupby("fold")}

    if plan(theirs) != plan(_fold_days(task, folds)):
        raise StackbikeError(
            f"{path}: these folds fit on, or hold out, other days than this workspace's {folds}. "
            "Both sides need the same train file, test file and fold settings."
        )


def _fold_days(task: Task, folds: Folds) -> pd.DataFrame:
    dates = task.train.time.astype("datetime64[D]")
    return pd.concat(
        pd.DataFrame({"fold": number, "date": np.unique(dates[rows]).astype(str), "use": use})
        for number, fold in enumerate(folds.folds, start=1)
        for use, rows in (("fit", fold.past), ("predict", fold.held))
    )
