"""Open-Meteo's downloads: a table that describes the place, then one for each kind of step."""

import re
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.files.cells import WORKBOOK_SUFFIXES
from stackbike.files.delimited import decode, split_cells
from stackbike.files.tables import Table
from stackbike.files.workbooks import sheet_text

_OFFSET = re.compile(r"utc.offset.seconds", re.IGNORECASE)
_BEFORE_HEADER = re.compile(r"^(?=.*\btime\b)", re.IGNORECASE | re.MULTILINE)
_UNIT = re.compile(r"[ \xa0]\([^()]*\)")


@dataclass(frozen=True)
class Download:
    readings: Table
    utc_offset: float  # in seconds. It holds all year, even in a zone whose clocks change
    timezone: str | None


def read_download(path: Path) -> Download | None:
    """None if the file is not Open-Meteo's."""
    text = re.sub(r"\r\n?", "\n", _text(path))
    if not _OFFSET.search(text):
        return None
    head, *blocks = dropwhile(lambda block: not _OFFSET.search(block), _BEFORE_HEADER.split(text))
    place = Table(path.name, split_cells(head, path.name))
    offset = place.find("utc_offset_seconds")
    if offset is None or (offsets := place.numbers(offset).dropna()).empty:
        raise StackbikeError(f"{path} gives no utc_offset_seconds. Download it again.")
    finest = max(blocks, key=len, default=head)
    lines_above = "\n" * text.count("\n", 0, text.index(finest))  # so that messages count them
    readings = Table(path.name, split_cells(lines_above + _UNIT.sub("", finest), path.name))
    return Download(readings, offsets.iloc[0], _timezone(place))


def _timezone(place: Table) -> str | None:
    """GMT is what Open-Meteo gives unasked, and says nothing of the place."""
    column = place.find("timezone")
    names = place.text(column).dropna() if column else []
    return next((name.strip() for name in names if "/" in name), None)


def _text(path: Path) -> str:
    """Empty for the kinds of file that Open-Meteo does not offer."""
    suffix = path.suffix.lower()
    if not path.is_file() or suffix in (".parquet", ".gz", ".zip"):
        return ""
    if suffix in WORKBOOK_SUFFIXES:
        return sheet_text(path, path.name)
    return decode(path.read_bytes(), path.name)
