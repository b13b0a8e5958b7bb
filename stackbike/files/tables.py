"""A table whose columns can be read as written, as numbers, or as whichever fits."""

import copy
import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stackbike.errors import StackbikeError
from stackbike.files.cells import (
    TEXT,
    WORKBOOK_SUFFIXES,
    flattened,
    frame_cells,
    parquet_cells,
    text_cells,
)
from stackbike.files.codes import first_rows, joint_codes, narrow, ranks
from stackbike.files.delimited import Cells
from stackbike.files.numerals import MOST_CODES, Numerals, holds, read_numerals

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".csv.gz", ".csv.zip", *WORKBOOK_SUFFIXES)
LARGEST_EXACT_INTEGER = 2**53
_UNNAMED = re.compile(r"(Unnamed: \d+(\.\d+)?)?")
_FIGURE = re.compile(r"[-+.]?\d[-\d.,:/ T]*")
_TOTAL = re.compile(r"(grand )?(totals?|sum):?", re.IGNORECASE)

Coded = tuple[np.ndarray, pa.Array]  # each row's position among some cells, and those cells


class Table:
    """Columns are parsed on demand, and each distinct cell only once."""

    def __init__(self, name: str, cells: Cells) -> None:
        self.name = name
        self._lines = cells.lines.astype(np.int32)
        self._separator = cells.separator
        self._distinct: dict[str, Coded] = {}
        self._numerals: dict[str, Numerals] = {}
        kept = _name_columns(cells, name)
        self._cells = {column: cells.columns[at] for column, at in kept.items()}
        self.columns = list(kept)
        self.headings = {column: cells.header[at] for column, at in kept.items()}  # as written

    @property
    def header(self) -> list[str]:
        return list(self.headings.values())

    def __len__(self) -> int:
        return len(self._lines)

    def find(self, name: str) -> str | None:
        """The column of that name, ignoring case and spaces unless an exact match exists."""
        if name.strip() in self._cells:
            return name.strip()
        key = column_key(name)
        return next((column for column in self.columns if column_key(column) == key), None)

    def line(self, position: int) -> int:
        """A row's line in the file. Other sources count as if saved as CSV, header first."""
        return int(self._lines[position])

    def fault(self, column: str, rows: np.ndarray, problem: str) -> StackbikeError:
        """The error for the first of the marked rows, with its line and its value."""
        position = int(np.argmax(rows))
        cell = self.text(column).iloc[position]
        shown = "empty" if pd.isna(cell) else repr(cell[:60])
        place = f"{self.name}, line {self.line(position)}"
        if kind := self._kind_of_extra_row(column, position):
            problem = f"and the line looks like a row of {kind}, not data. Delete that line."
        return StackbikeError(f"{place}: {column} is {shown}, {problem}")

    def distinct(self, column: str) -> Coded:
        """Each row's position among the column's distinct cells, and those cells as text."""
        codes, cells = self.coded(column)
        if pa.types.is_timestamp(cells.type):
            cells = pa.array(cells.to_pandas().astype(TEXT))
        return codes, cells.cast(pa.large_string()).fill_null("")

    def count_distinct(self, column: str) -> int:
        """An empty cell counts too."""
        return len(self.coded(column)[1])

    def text(self, column: str) -> pd.Series:
        """The cells as written; NaN where empty."""
        codes, cells = self.distinct(column)
        return _spread(cells, codes, column)

    def is_blank(self, column: str) -> bool:
        """Whether every cell is empty."""
        return not holds(pc.not_equal(self.distinct(column)[1], "")).any()

    def numbers(self, column: str) -> pd.Series:
        """The cells as float64; NaN where missing."""
        numbers = self.distinct_numbers(column)
        return pd.Series(numbers[self.coded(column)[0]], name=column, copy=False)

    def distinct_numbers(self, column: str) -> np.ndarray:
        codes, numerals, mark = self.coded(column)[0], self._read(column), self._mark(column)
        if (strays := numerals.strays(mark)).any():
            kind = f"a number in {numerals.unit}" if numerals.unit else "a number"
            problem = f"which is not {kind}. Correct that cell or empty it."
            raise self.fault(column, strays[codes], problem)
        return numerals.readings[mark]

    def unit(self, column: str) -> str:
        """What the column's numbers are written with, such as $, % or kg; or nothing."""
        return self._read(column).unit

    def values(self, column: str) -> pd.Series:
        """Numbers if the column is numeric, otherwise text without stray spaces."""
        values = self.distinct_values(column).array
        return pd.Series(values[self.coded(column)[0]], name=column, copy=False)

    def distinct_values(self, column: str) -> pd.Series:
        """The value of each distinct cell. Two cells may spell one value."""
        if self.is_numeric(column):
            return pd.Series(self.distinct_numbers(column))
        cells = pc.utf8_trim_whitespace(self.distinct(column)[1])
        if not holds(pc.string_is_ascii(cells)).all():
            cells = pa.array([_tidy(cell) for cell in cells.to_pylist()])
        return _spread(cells, np.arange(len(cells)), column)

    def take(self, rows: np.ndarray | slice, columns: Sequence[str] | None = None) -> "Table":
        """Some rows, which keep their line numbers for messages."""
        coded = {name: self.coded(name) for name in (self.columns if columns is None else columns)}
        taken = {name: _in_use(codes[rows], cells) for name, (codes, cells) in coded.items()}
        return self._made_of(taken, self._lines[rows])

    def select(self, columns: Sequence[str]) -> "Table":
        return self._made_of({name: self.coded(name) for name in columns}, self._lines)

    def distinct_rows(self, columns: Sequence[str]) -> "Table":
        return self.condensed(columns)[0]

    def condensed(self, columns: Sequence[str]) -> tuple["Table", np.ndarray]:
        """The first row for each set of cells in these columns, and each row's place among them."""
        codes = [self.coded(name)[0] for name in columns]
        kinds = joint_codes(codes) if len(codes) > 1 else codes[0]
        first = first_rows(kinds)
        order = np.argsort(first)
        place = narrow(first_rows(order), len(order))
        return self.take(first[order], columns), place[kinds]

    def repeated(self, times: int) -> "Table":
        """Each row as many times, one after another."""
        coded = self.coded_columns()
        columns = {name: (np.repeat(codes, times), cells) for name, (codes, cells) in coded.items()}
        return self._made_of(columns, np.repeat(self._lines, times))

    def with_columns(
        self, columns: dict[str, Coded], place: np.ndarray | slice = slice(None)
    ) -> "Table":
        """Columns for the rows of a `condensed` table go with its `place`."""
        added = {name: _in_use(*coded) for name, coded in columns.items()}
        spread = {name: (codes[place], cells) for name, (codes, cells) in added.items()}
        return self._made_of(self.coded_columns() | spread, self._lines)

    def coded_columns(self) -> dict[str, Coded]:
        return {name: self.coded(name) for name in self.columns}

    def _made_of(self, columns: dict[str, Coded], lines: np.ndarray) -> "Table":
        table = copy.copy(self)
        table._marks_in_use = self._marks_in_use  # the whole file shows how it writes numbers
        table._lines, table._distinct, table._numerals = lines, columns, {}
        table._cells, table.columns = dict.fromkeys(columns), list(columns)
        table.headings = {name: self.headings.get(name, name) for name in columns}
        return table

    def _kind_of_extra_row(self, column: str, position: int) -> str | None:
        """Spreadsheets put units under the header, and totals under the last row."""
        if position not in (0, len(self) - 1) or len(self) < 3:
            return None
        row = {name: self.text(name).fillna("").iloc[position].strip() for name in self.columns}
        if position == 0:
            has_figure = any(map(_FIGURE.fullmatch, row.values())) or row[column][-2:].isdigit()
            return None if has_figure else "units"
        if row[column] and not _TOTAL.fullmatch(row[column]):
            return None
        is_total = any(map(_TOTAL.fullmatch, row.values())) or any(map(self._ends_in_sum, row))
        return "totals" if is_total else None

    def _ends_in_sum(self, column: str) -> bool:
        numerals = self._read(column)
        numbers = numerals.readings[numerals.marks[0]][self.coded(column)[0]]
        return bool(numbers[-1] and np.isclose(np.nansum(numbers[:-1]), numbers[-1]))

    def coded(self, column: str) -> Coded:
        if column not in self._cells:
            raise StackbikeError(
                f"{self.name} has no column {column!r}. Its columns: {', '.join(self.columns)}."
            )
        if column not in self._distinct:
            encoded = self._cells[column].dictionary_encode("encode").combine_chunks()
            codes = narrow(encoded.indices.to_numpy(), len(encoded.dictionary))
            self._distinct[column] = codes, encoded.dictionary
            self._cells[column] = None  # the codes take its place in memory
        return self._distinct[column]

    def _read(self, column: str) -> Numerals:
        if column not in self._numerals:
            cells = self.coded(column)[1]
            is_time = pa.types.is_temporal(cells.type)
            self._numerals[column] = read_numerals(self.distinct(column)[1] if is_time else cells)
        return self._numerals[column]

    def is_numeric(self, column: str) -> bool:
        """A few stray words do not make a column text: `numbers` reports them instead."""
        numerals = self._read(column)
        mark = numerals.marks[0]
        numbers = numerals.readings[mark][~np.isnan(numerals.readings[mark])]
        if not len(numbers):
            return self.is_blank(column)
        if np.abs(numbers).min() > LARGEST_EXACT_INTEGER:
            return False  # long ids, which floats would merge
        if not numerals.strays(mark).any():
            return True
        if numerals.unit and len(numbers) > MOST_CODES and (numbers % 1 != 0).any():
            return True  # amounts in several units; a few, such as 330ml and 1.5l, are categories
        codes = self.coded(column)[0]
        strays, filled = numerals.strays(mark)[codes].sum(), (~numerals.missing)[codes].sum()
        # Whole numbers beside a recurring word may be codes, such as shops 1, 2 and "online".
        return strays <= 0.05 * filled and (strays <= 3 or (numbers % 1 != 0).any())

    def _mark(self, column: str) -> str:
        """The column's decimal mark: from its own cells, or else from the rest of the file."""
        numerals = self._read(column)
        if len(numerals.marks) == 1 or not numerals.disputed.any():
            return numerals.marks[0]
        if len(self._marks_in_use) == 1:
            return next(iter(self._marks_in_use))
        codes, cells = self.distinct(column)
        has_commas = holds(pc.match_substring(cells, ",")).any()
        if self._separator == "," or (self._separator != ";" and not has_commas):
            return "."
        raise self.fault(
            column,
            numerals.disputed[codes],
            "and nothing in the file shows whether that mark sets off decimals or thousands. "
            "Save it without thousands separators, or with commas between the columns.",
        )

    @cached_property
    def _marks_in_use(self) -> set[str]:
        columns = (self._read(column) for column in self.columns)
        return {
            numerals.marks[0]
            for numerals in columns
            if len(numerals.marks) == 1 and not numerals.strays(numerals.marks[0]).any()
        }


def read_table(source: Path | pd.DataFrame, name: str = "", *, may_be_empty: bool = False) -> Table:
    """Read a file or a DataFrame. `name` is what messages call it."""
    if isinstance(source, pd.DataFrame):
        name, cells = name or "the DataFrame", frame_cells(flattened(source))
    else:
        name = name or source.name
        if not source.is_file():
            raise StackbikeError(f"There is no file {source}. Check the path.")
        read = parquet_cells if source.suffix.lower() == ".parquet" else text_cells
        cells = read(source, name)
    if not len(cells.lines) and not may_be_empty:
        raise StackbikeError(f"{name} has a header but no rows. Save or download it again.")
    return Table(name, cells)


def _in_use(codes: np.ndarray, cells: pa.Array) -> Coded:
    codes, used = ranks(codes, len(cells))
    return codes, cells.filter(used)


def _name_columns(cells: Cells, name: str) -> dict[str, int]:
    """The position of each column that holds data, by its tidy name."""
    kept: dict[str, int] = {}
    for at, label in enumerate(map(_tidy, cells.header)):
        if _UNNAMED.fullmatch(label):
            if _is_filler(cells.columns[at], leading=not kept):
                continue
            label = f"column {at + 1}"
        first = kept.setdefault(label, at)
        if first != at and not cells.columns[first].equals(cells.columns[at]):
            raise StackbikeError(
                f"{name} has two different columns named {label!r}, at positions {first + 1} and "
                f"{at + 1}. Rename or remove one."
            )
    return kept


def _is_filler(column: pa.ChunkedArray, *, leading: bool) -> bool:
    """Whether a column without a name is empty, or the row numbers that pandas and R save."""
    pattern = r"^\s*\d*\s*$" if leading else r"^\s*$"
    return pc.all(pc.match_substring_regex(column.cast(pa.string()), pattern), min_count=0).as_py()


def _tidy(text: str) -> str:
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip().lstrip("\ufeff")


@lru_cache(10_000)  # a wide table is searched for each of another's columns
def column_key(name: str) -> str:
    return " ".join(_tidy(name).replace("_", " ").casefold().split())


def _spread(cells: pa.Array, codes: np.ndarray, column: str) -> pd.Series:
    cells = pc.if_else(pc.equal(cells, ""), None, cells)
    return pd.Series(cells.take(codes), dtype=TEXT, name=column)
