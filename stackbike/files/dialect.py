"""Where the table lies in a text file: its separator, its header, and the lines above it."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise
from statistics import median_low

SEPARATORS = "\t;|,"  # a tie goes to the earlier one, since commas also occur inside numbers
RECORDS_INSPECTED = 200
LEAST_TIME_COLUMNS = 8
BLANK = re.compile(r"[\s,;|`\x1a]*")
_STARTS_LIKE_NUMBER = re.compile(r"[-+.]?\d")
_DATE = re.compile(r"\d+[-/ Q]\w|\d+\.\d+\.\d")


@dataclass(frozen=True)
class Record:
    cells: list[str]
    end: int  # its last line

    @property
    def filled(self) -> list[str]:
        return [cell.strip() for cell in self.cells if cell.strip()]

    @property
    def figures(self) -> int:
        """How many cells look like a number or a date, unless they head a column for each time."""
        cells = [cell for cell in self.filled if _STARTS_LIKE_NUMBER.match(cell)]
        if len(set(cells)) < max(len(cells), LEAST_TIME_COLUMNS):
            return len(cells)
        counts_up = all(map(str.isdecimal, cells)) and all(
            int(b) == int(a) + 1 for a, b in pairwise(cells)
        )
        return 0 if counts_up or all(map(_DATE.match, cells)) else len(cells)

    @property
    def words(self) -> int:
        """How many different cells look like a name."""
        names = {cell for cell in self.filled if not _STARTS_LIKE_NUMBER.match(cell)}
        return len(names if self.figures else set(self.filled))


@dataclass(frozen=True)
class Dialect:
    separator: str
    header: Record
    body: list[Record]  # the first rows below the header

    @property
    def width(self) -> int:
        return _usual_width(self.body or [self.header])[0]

    @property
    def lacks_header(self) -> bool:
        return bool(self.body) and self.header.figures >= max(self.body[0].figures, 1)

    @property
    def quotes_whole_lines(self) -> bool:
        """Whether a spreadsheet opened the file as one column, and saved it so."""
        header = self.header.cells
        return len(header) == 1 == self.width and any(mark in header[0] for mark in SEPARATORS)


def find_dialect(head: str) -> Dialect | None:
    """The dialect of a file that starts with `head`, or None if every line is blank."""
    readings = {separator: _records(head, separator) for separator in SEPARATORS}
    if not readings[","]:
        return None
    separator = max(SEPARATORS, key=lambda separator: _agreement(readings[separator]))
    if not _agreement(readings[separator]):
        separator = ","
    records = readings[separator]
    # A header names more things than a title, a row of groups or a row of units does.
    at = max(range(_first_data_row(records) + 1), key=lambda at: records[at].words)
    return Dialect(separator, records[at], records[at + 1 :])


def _records(head: str, separator: str) -> list[Record]:
    reader = csv.reader(io.StringIO(head, newline=""), delimiter=separator)
    rows = (cells for cells in reader if not BLANK.fullmatch("".join(cells)))
    return [Record(cells, reader.line_num) for cells in islice(rows, RECORDS_INSPECTED)]


def _usual_width(records: list[Record]) -> tuple[int, int]:
    """The commonest number of cells, and how many records have it."""
    counts = Counter(len(record.cells) for record in records)
    return max(counts.items(), key=lambda item: (item[1], item[0]))


def _agreement(records: list[Record]) -> int:
    width, count = _usual_width(records)
    return count if width > 1 else 0


def _first_data_row(records: list[Record]) -> int:
    """The first of two full rows with figures; one alone may be a note such as an export date."""
    full = median_low(len(record.filled) for record in records)
    is_data = [record.figures > 0 and len(record.filled) >= full for record in records]
    pairs = (at for at in range(len(records) - 1) if is_data[at] and is_data[at + 1])
    return next(pairs, len(records) - 1)
