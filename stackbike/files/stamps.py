"""One column of written times, taken apart into days, times of day and UTC offsets."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stackbike.files.tables import Table

DATE_ORDERS = ("day-first", "month-first")
# For dates whose fields are joined by dashes, with month names cut to three letters.
DATE_FORMATS = {
    "plain": ("%Y-%m-%d", "%Y-%b-%d", "%d-%b-%Y", "%b-%d-%Y", "%d-%b-%y", "%b-%d-%y"),
    "day-first": ("%d-%m-%Y", "%d-%m-%y"),
    "month-first": ("%m-%d-%Y", "%m-%d-%y"),
    "short-year-first": ("%y-%m-%d",),
}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]*\s+)?"
_FIELD = r"(?:\d{1,4}(?:st|nd|rd|th)?|[a-z]{3,9})"
_CLOCK = r"\d\d?(?:[:.h]\d\d(?:[:.]\d\d(?:[.,]\d+)?)?)?(?:\s*[ap]\.?m\.?)?"
_ZONE = r"z|[a-z]{3,4}|(?:utc|gmt)?[-+]\d\d?(?::?\d\d)?"
_STAMP = (  # in lower case; for Arrow's RE2
    rf"^{_WEEKDAY}(?P<date>{_FIELD}[-/., ]+{_FIELD}[-/., ]+{_FIELD})\.?"
    rf"(?:(?:t|[\s,_]+(?:at )?)(?P<clock>{_CLOCK})\s*(?P<zone>{_ZONE})?)?$"
)
_COMPACT = r"^((?:19|20)\d\d)(\d\d)(\d\d)(?:[t ]?(\d\d):?(\d\d)?:?(\d\d)?)?(z?)$"
_MONTH = r"^((?:19|20)\d\d[-/](?:0[1-9]|1[0-2]))$"
_YEAR_MONTH_DAY = r"^(\d+)[年년] ?(\d+)[月월] ?(\d+)[日일]"
_DASH = "\N{EN DASH}"
_TO = rf"\s*(?:-|{_DASH}|~|to)\s*"
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}"
# An end that cannot be an offset from UTC: it has a date, or spaces around its dash.
_RANGE_END = rf"^(.*{_DATE}.*?)(?:(?:{_TO}|/){_DATE}|\s+(?:-|to)\s+\d|\s*{_DASH}).*$"
_NOT_A_TIME = (
    "which is not a date in the column's format. "
    "Write it like 2024-01-31 17:00, or delete the line if it is not data."
)


@dataclass(frozen=True, eq=False)
class Stamps:
    """Arrays over a column's distinct cells; `codes` spreads them over the rows."""

    table: Table
    column: str
    codes: np.ndarray
    days: dict[str, np.ndarray]  # datetime64[D] in each order that reads the most cells
    seconds: np.ndarray  # since midnight
    offsets: np.ndarray  # seconds ahead of UTC; NaN where none is written

    @property
    def unread(self) -> np.ndarray:
        """The rows that hold no time."""
        return (np.isnat(next(iter(self.days.values()))) | np.isnan(self.seconds))[self.codes]

    def require_complete(self) -> None:
        if self.unread.all() and self.table.values(self.column).dtype.kind == "f":
            problem = "a number, not a date. Format the column like 2024-01-31 17:00 and save it."
            raise self.table.fault(self.column, self.unread, problem)
        if self.unread.any():
            raise self.table.fault(self.column, self.unread, _NOT_A_TIME)
        if "short-year-first" in self.days:
            problem = "which may start with the year. Save the column with four-digit years."
            raise self.table.fault(self.column, ~self.unread, problem)


@dataclass(frozen=True)
class _Cells:
    """Arrow's arrays compare by content, but have no hash."""

    text: pa.Array

    def __hash__(self) -> int:
        return len(self.text)


def read_stamps(table: Table, column: str) -> Stamps:
    codes, cells = table.distinct(column)
    return Stamps(table, column, codes, *_taken_apart(_Cells(cells)))


@lru_cache(1000)
def mostly_stamps(cells: tuple[str, ...]) -> bool:
    return 2 * split_stamps(pa.array(cells, pa.string())).null_count <= len(cells)


@lru_cache(16)  # each join asks for the same dates again, in tables cut from the same file
def _taken_apart(cells: _Cells) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    date, clock, zone = split_stamps(cells.text).flatten()
    date, clock, zone = (part.fill_null("").dictionary_encode() for part in (date, clock, zone))
    seconds = np.array([clock_seconds(cell or "0") for cell in clock.dictionary.to_pylist()])
    offsets = np.array([_offset(cell) for cell in zone.dictionary.to_pylist()])
    seconds, offsets = seconds[clock.indices.to_numpy()], offsets[zone.indices.to_numpy()]
    if len(np.unique(offsets)) > 2 and np.ptp((-offsets - seconds) % 86_400) <= 60:
        offsets[:] = np.nan  # they follow the clock, so 17:00-18:00 is a range of hours
    days = _read_days(date.dictionary.to_pylist())
    days = {order: reading[date.indices.to_numpy()] for order, reading in days.items()}
    for shared in (*days.values(), seconds, offsets):
        shared.setflags(write=False)
    return days, seconds, offsets


def split_stamps(cells: pa.Array) -> pa.StructArray:
    """Each cell's date, clock and zone, or null. A range is read as its start."""
    cells = pc.utf8_lower(pc.utf8_trim_whitespace(pc.utf8_normalize(cells, "NFKC")))
    cells = pc.replace_substring_regex(cells, _YEAR_MONTH_DAY, r"\1-\2-\3")
    if pc.any(pc.match_substring_regex(cells, r"^\d{8}")).as_py():
        cells = pc.replace_substring_regex(cells, _COMPACT, r"\1-\2-\3 \4:\5:\6\7")
        cells = pc.replace_substring_regex(cells, r"[ :]+(z?)$", r"\1")
    if pc.any(pc.match_substring_regex(cells[:100], _RANGE_END)).as_py():
        cells = pc.replace_substring_regex(cells, _RANGE_END, r"\1")
    cells = pc.replace_substring_regex(cells, _MONTH, r"\1-01")
    return pc.extract_regex(cells, _STAMP)


def clock_seconds(text: str) -> float:
    """Seconds since midnight for 17, 17:30 or 5:30 pm, or a range from then; else NaN."""
    text = text.strip().lower()
    if ends := re.fullmatch(rf"({_CLOCK}){_TO}({_CLOCK})", text):
        start, end = clock_seconds(ends[1]), clock_seconds(ends[2])
        shares_half_day = "m" in ends[2] and "m" not in ends[1]  # as in 5-6 pm
        return (end - (end - start) % 43_200) % 86_400 if shares_half_day else start
    if not re.fullmatch(_CLOCK, text):
        return np.nan
    hour, minute, second, fraction = [*re.findall(r"\d+", text), "0", "0", "0"][:4]
    hours = int(hour)
    if "m" in text:
        if hours > 12:
            return np.nan
        hours = hours % 12 + 12 * ("p" in text)
    # Spreadsheets write 00:59:59.999 for 01:00.
    seconds = hours * 3600 + int(minute) * 60 + round(float(f"{second}.{fraction}"))
    return seconds if max(int(minute), int(second)) < 60 and seconds <= 86_400 else np.nan


def _offset(zone: str) -> float:
    if zone in ("z", "utc"):
        return 0.0
    if match := re.search(r"([-+])(\d\d??):?(\d\d)?$", zone):
        return float(f"{match[1]}1") * (int(match[2]) * 3600 + int(match[3] or 0) * 60)
    return np.nan  # none, or a name such as EST: the time is local already


def _read_days(dates: list[str]) -> dict[str, np.ndarray]:
    """The dates in every order that could be the column's."""
    fields = (re.findall(r"(\d+|[a-z]{3})[a-z]*", date) for date in dates)
    dashed = pd.Index(["-".join(parts) for parts in fields], dtype=object)
    readings: dict[str, np.ndarray] = {}
    for order, formats in DATE_FORMATS.items():
        # Spellings may be mixed, so long as one order of day and month fits them all.
        days = readings.get("plain", np.full(len(dates), "NaT", "datetime64[D]"))
        for form in formats:
            days = np.where(np.isnat(days), _parse(dashed, form), days)
        readings[order] = days
        if not _failures(readings[order]) and order == "plain":
            return readings
    fewest = min(map(_failures, readings.values()))
    readings = {order: days for order, days in readings.items() if _failures(days) == fewest}
    # 24-01-31 is rarely year first; it is suspected only where that draws the dates together.
    if "short-year-first" in readings and len(readings) > 1:
        usual, *_, year_first = readings.values()
        if not np.ptp(year_first) < np.ptp(usual):
            del readings["short-year-first"]
    return readings


def _parse(dates: pd.Index, form: str) -> np.ndarray:
    return pd.to_datetime(dates, format=form, errors="coerce").to_numpy().astype("datetime64[D]")


def _failures(days: np.ndarray) -> int:
    return int(np.isnat(days).sum())
