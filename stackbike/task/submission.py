"""Submissions: lay predictions out, write them, and check a file."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.atomic import write_text
from stackbike.files.tables import Table, read_table
from stackbike.task.columns import require
from stackbike.task.rows import followed_by
from stackbike.task.settings import Settings
from stackbike.task.task import Rows, Task

FORMULA_START = r"^([=@\t\r]|[-+](?![\d.,]*$))"


@dataclass(frozen=True, repr=False)
class Verdict:
    file: str
    rows: int

    def __repr__(self) -> str:
        return f"{self.file} is valid: {self.rows:,} rows, with the expected header, ids and order."


def render(
    task: Task, predictions: np.ndarray, extra: dict[str, np.ndarray] | None = None
) -> pd.DataFrame:
    """`predictions` (raw values, rows by targets) and `extra` columns are in Task.test order.

    A layout of quantiles takes predictions for each of its distinct levels.
    """
    layout = task.layout
    layout.require_proof()
    values = np.reshape(predictions, (-1, len(task.test), len(task.settings.targets)))
    if layout.known:
        values = np.concatenate([values, np.tile(layout.known.values, (len(values), 1, 1))], axis=1)
    level = np.searchsorted(layout.levels.distinct, layout.levels.asked) if layout.levels else 0
    columns = values[level, layout.order].reshape(len(layout.order), -1).T
    predicted = dict(zip(layout.target_columns, columns, strict=True))
    predicted |= {name: np.asarray(column)[layout.order] for name, column in (extra or {}).items()}
    finished = {name: bounded(column, task.settings) for name, column in predicted.items()}
    frame = layout.ids.assign(**finished)
    return frame[[*layout.header, *(extra or {})]]


def bounded(values: np.ndarray, settings: Settings) -> np.ndarray:
    values = np.asarray(values, dtype=float)
    if settings.decimals is not None:
        values = values.round(settings.decimals)
    low = -np.inf if settings.minimum is None else settings.minimum
    clipped = np.clip(values, low, np.inf if settings.maximum is None else settings.maximum)
    return np.where(np.isfinite(values), clipped, values)  # a failed fit must not pass for a bound


def asked_rows(task: Task) -> Rows:
    """The rows that Layout.order points to."""
    task.layout.require_proof()
    known = task.layout.known
    return followed_by(task.test, known.rows) if known else task.test


def typed(frame: pd.DataFrame, task: Task) -> pd.DataFrame:
    """A rendered frame as a notebook wants it, with times and whole numbers in place of text."""
    frame, time = frame.copy(), task.settings.time
    for name, text in task.layout.ids.items():
        if (
            task.frequency.dated
            and len(time) == 1
            and name.strip().casefold() == time[0].casefold()
        ):
            frame[name] = asked_rows(task).time[task.layout.order.reshape(len(frame), -1)[:, 0]]
        elif text.str.fullmatch(r"(?:0|-?[1-9]\d{0,17})").all():
            frame[name] = text.astype("int64")
    return frame


def write_submission(path: Path, frame: pd.DataFrame, task: Task) -> None:
    """Write a rendered frame, unless a prediction in it is not one that could be scored."""
    written = frame.copy()
    for name in frame.columns.difference(task.layout.ids.columns):
        values = frame[name].to_numpy(dtype=float)
        if (row := _first_invalid(values, task.floor)) is not None:
            raise StackbikeError(
                f"{path} was not written: '{name}' is {values[row]} in row {row + 1}, and "
                f"{_validity_rule(task.floor)}."
            )
        written[name] = [_rounded(value) for value in values.tolist()]
    if not task.layout.from_sample:
        for name in task.layout.ids.columns:
            written[name] = frame[name].map({cell: as_text(cell) for cell in frame[name].unique()})
        written = written.rename(columns=as_text)
    write_text(path, written.to_csv(index=False, lineterminator="\n"))


def check_submission(task: Task, file: Path) -> Verdict:
    """Fail unless the file is one that the competition would accept."""
    table, layout = read_table(file), task.layout
    layout.require_proof()
    expected = (lambda cell: cell) if layout.from_sample else as_text
    header = [expected(name) for name in layout.header]
    # The header is taken as a competition's server would, with no allowance for other formats.
    with file.open(encoding="utf-8-sig", errors="replace", newline="") as text:
        first_line = text.readline(100_000).rstrip("\r\n")
    if next(csv.reader([first_line])) != header:
        raise StackbikeError(
            f"{table.name} starts with {first_line[:200]!r} but must start with "
            f"{','.join(header)!r}. Save it as comma-separated UTF-8 with that header."
        )
    if len(table) != len(layout.order):
        raise StackbikeError(
            f"{table.name} has {len(table):,} rows but must have {len(layout.order):,}, "
            "one for each row to predict."
        )
    for name, ids in layout.ids.items():
        found = table.text(require(table, expected(name))).fillna("")
        if (wrong := found != ids.map(expected)).any():
            row = int(wrong.argmax())
            raise StackbikeError(
                f"{table.name}, line {table.line(row)}: '{name}' is '{found[row]}' but must be "
                f"'{ids[row]}'. Keep the expected ids, in their order and spelling."
            )
    columns = [require(table, expected(name)) for name in layout.target_columns]
    for name, values in zip(columns, valid_numbers(table, columns, task.floor).T, strict=True):
        if (wrong := ~np.isclose(values, bounded(values, task.settings), rtol=1e-5)).any():
            raise table.fault(name, wrong, "which `decimals`, `minimum` or `maximum` forbids.")
    return Verdict(table.name, len(table))


def valid_numbers(table: Table, names: list[str], floor: float) -> np.ndarray:
    columns = [table.numbers(require(table, name)).to_numpy() for name in names]
    for name, values in zip(names, columns, strict=True):
        if (row := _first_invalid(values, floor)) is not None:
            value = "empty" if np.isnan(values[row]) else f"{values[row]:g}"
            raise StackbikeError(
                f"{table.name}, line {table.line(row)}: '{name}' is {value}, "
                f"but {_validity_rule(floor)}."
            )
    return np.column_stack(columns)


def _first_invalid(values: np.ndarray, floor: float) -> int | None:
    invalid = ~np.isfinite(values) | (values < floor)
    return int(invalid.argmax()) if invalid.any() else None


def _validity_rule(floor: float) -> str:
    return "every value must be a finite number" + (", zero or more" if floor == 0 else "")


def _rounded(value: float) -> str:
    """Six significant digits, or every digit of a larger whole number."""
    return f"{value + 0.0:.6g}" if abs(value) < 1e5 else f"{value:.0f}"


def as_text(cell: str) -> str:
    return f"'{cell}" if re.match(FORMULA_START, cell) else cell
