"""From the bytes of a CSV or TSV file to columns of text, each row with its line number."""

import math
import re
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from stackbike.errors import StackbikeError
from stackbike.files.dialect import BLANK, Dialect, find_dialect

# Left to choose among all code pages, the detector misreads the few accents that a table holds.
# The first that fits is taken, since other text is hardly ever valid UTF-8.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
HEAD_CHARACTERS = 120_000  # below the csv module's limit for one cell
MAX_COLUMNS = 2_000
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x19]")
_LINE_END = re.compile(rb"\r\n?|\n")
_QUOTED_LINE = re.compile(r'(?<![^\r\n])"([^\r\n]*)"[ \t]*(?![^\r\n])')


@dataclass(frozen=True, eq=False)
class Cells:
    header: list[str]  # as written
    columns: list[pa.ChunkedArray]
    lines: np.ndarray
    separator: str = ","


def decode(data: bytes, name: str) -> str:
    matches = from_bytes(
        data, cp_isolation=ENCODINGS, threshold=math.inf, preemptive_behaviour=False
    )
    match = min(matches, key=lambda match: ENCODINGS.index(match.encoding), default=None)
    text = str(match)
    if match is None or "\0" in text or _CONTROL_CHARACTER.search(text, 0, 4096):
        raise StackbikeError(
            f"{name} is binary or damaged, not a text table. Save it as CSV (UTF-8) or Parquet."
        )
    return text


def split_cells(text: str, name: str) -> Cells:
    dialect = _checked_dialect(text, name)
    if dialect.quotes_whole_lines:
        text = _QUOTED_LINE.sub(lambda line: line[1].replace('""', '"'), text)
        dialect = _checked_dialect(text, name)
    if not dialect.body:
        header = dialect.header.cells
        return Cells(header, [pa.chunked_array([], pa.string())] * len(header), np.empty(0, int))
    data = text.encode()
    del text
    header = _fitted_header(dialect)
    table, lines = _parse(data, dialect, len(header), name)
    _require_closed_quote(data, table, lines, name)
    blank = _blank_rows(table)
    if blank.any():
        table, lines = table.filter(~blank), lines[~blank]
    return Cells(header, table.columns, lines, dialect.separator)


def _checked_dialect(text: str, name: str) -> Dialect:
    head = text[:HEAD_CHARACTERS]
    if re.match(r"\s*<(!doctype|html|\?xml)", head, re.IGNORECASE):
        raise StackbikeError(f"{name} is a web page, not a table. Download the data again.")
    dialect = find_dialect(head)
    if dialect is None:
        raise StackbikeError(f"{name} is empty. Save or download it again.")
    if len(dialect.header.cells) > MAX_COLUMNS:
        raise StackbikeError(f"{name} has over {MAX_COLUMNS:,} columns, the limit. Remove some.")
    if dialect.lacks_header:
        raise StackbikeError(
            f"{name} has no header: line {dialect.header.end} holds data. "
            "Add a first line that names the columns."
        )
    return dialect


def _fitted_header(dialect: Dialect) -> list[str]:
    """The header, mended where only it or only the rows have a column without a name."""
    header, width = dialect.header.cells, dialect.width
    if width == len(header) + 1:
        last_cells = (record.cells[-1].strip() for record in dialect.body)
        if not any(last_cells):
            return [*header, ""]
        if all(record.cells[0] == str(n) for n, record in enumerate(dialect.body, 1)):
            return ["", *header]  # R's row names
    return header if "".join(header[width:]).strip() else header[:width]


def _parse(data: bytes, dialect: Dialect, width: int, name: str) -> tuple[pa.Table, np.ndarray]:
    """Every row below the header, and the line on which it starts."""
    above = dialect.header.end
    start = next(islice(_LINE_END.finditer(data), above - 1, None)).end()
    names = [str(position) for position in range(width)]
    misfits: list[pyarrow.csv.InvalidRow] = []

    def skip_blank(row: pyarrow.csv.InvalidRow) -> str:
        misfits.append(row)
        return "skip" if BLANK.fullmatch(row.text) else "error"

    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(pa.py_buffer(data)[start:]),
            # Arrow numbers the rows that it rejects only when it reads on one thread.
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=skip_blank,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
    except pa.ArrowInvalid:
        if misfits and not BLANK.fullmatch(misfits[-1].text):
            raise _ragged(data, misfits[-1], above, name) from None
        raise StackbikeError(
            f"{name} has a row of over 1 MB. Look for a quote that opens and never closes."
        ) from None
    lines = np.arange(len(table) + len(misfits)) + above + 1
    lines = np.delete(lines, [row.number - 1 for row in misfits])
    if data.find(b'"', start) >= 0:
        breaks = sum(pc.count_substring(column, "\n").to_numpy() for column in table.columns)
        lines += np.cumsum(breaks) - breaks
    return table, lines


def _ragged(data: bytes, row: pyarrow.csv.InvalidRow, above: int, name: str) -> StackbikeError:
    if "\n" in row.text.strip():
        advice = "A quote on that line never closes: close it or remove it."
    elif row.actual_columns > row.expected_columns:
        advice = "Put quotes around any value that holds the separator."
    elif data.rstrip().endswith(row.text.strip().encode()):
        advice = "The file looks cut off: download it again, or delete that line if it is a note."
    else:
        advice = "Fill in that line or delete it."
    return StackbikeError(
        f"{name}, line {above + row.number}: expected {row.expected_columns} cells, as in the "
        f"header, but found {row.actual_columns} in {row.text[:60]!r}. {advice}"
    )


def _require_closed_quote(data: bytes, table: pa.Table, lines: np.ndarray, name: str) -> None:
    """An open quote in the last column would swallow the rest of the file without an error."""
    last = table.columns[-1][-1].as_py() if len(table) else ""
    if data.endswith(b'"' + last.replace('"', '""').encode()) and data.count(b'"') % 2 and last:
        raise StackbikeError(
            f"{name}, line {lines[-1]}: a quote never closes. "
            "Close it, or download the file again if it was cut off."
        )


def _blank_rows(table: pa.Table) -> np.ndarray:
    blank = np.ones(len(table), dtype=bool)
    for column in table.columns:
        blank &= pc.equal(pc.utf8_trim(column, " \t\xa0`\x1a"), "").to_numpy()
        if not blank.any():
            break
    return blank
