"""Periods as people label them, such as 2024Q1, Jan-24 or week 5 of 2024, and numbered ones."""

import calendar
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from stackbike.files.tables import Table

MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}
CENTURY_TURN = 45  # Jan-44 is in 2044, and Jan-45 in 1945
MAX_NUMBER = 2_000_000  # as a day since 1970, a period's number must fall before the year 9999
SERIAL_NUMBERS = range(30_000, 60_000)  # how spreadsheets count the days from 1982 to 2064
CELLS_INSPECTED = 5_000
MOST, NEARLY_ALL = 0.5, 0.9  # of the labels

_YEAR = r"(?:fy ?)?(?P<year>(?:1[6-9]|2[01])\d\d)"
_ANY_YEAR = r"(?:fy ?|')?(?P<year>(?:1[6-9]|2[01])?\d\d)"
_GAP = r"[-/._, ]*"
_NAME = rf"(?P<n>{'|'.join(MONTHS)})(?:[a-z]*(?:ary|ch|il|ust|ber)|[ety])?"
_COUNTS_PERIODS = re.compile(r"period|step|day|week|month|index|^[tdn]$", re.IGNORECASE)


@dataclass(frozen=True)
class Spelling:
    name: str  # as in "which is not a ..."
    start: Callable[[int, int], date]  # from the year and the number within it
    patterns: tuple[str, ...]

    def __reduce__(self) -> str:
        """Each is a constant, which travels to workers by its name."""
        return next(name for name, value in globals().items() if value is self)

    def match(self, label: str) -> re.Match[str] | None:
        return next(filter(None, (re.fullmatch(each, label, re.I) for each in self.patterns)), None)

    def read(self, label: str) -> np.datetime64:
        """The period's first day, or NaT."""
        if match := self.match(label):
            fields = match.groupdict()
            year, number = int(fields.get("year", 0)), fields.get("n", "1")
            year += 0 if year >= 100 else 1900 if year >= CENTURY_TURN else 2000
            with suppress(ValueError, OverflowError):
                return np.datetime64(self.start(year, MONTHS.get(number.lower()) or int(number)))
        return np.datetime64("NaT", "D")


def _marked(mark: str) -> tuple[str, ...]:
    """A number behind its mark, such as Q1, on either side of the year."""
    number = rf"(?:{mark}){_GAP}(?P<n>\d\d?)"
    return f"{_ANY_YEAR}{_GAP}{number}", f"{number}[-/._, ]+{_ANY_YEAR}"


def _numbered(_: int, number: int) -> date:
    if number > MAX_NUMBER:
        raise ValueError
    return date.fromordinal(date(1970, 1, 1).toordinal() + number)


def _from_january(year: int, weeks: int) -> date:
    day = date(year, 1, 1) + timedelta(weeks=weeks)
    if day.year != year:
        raise ValueError
    return day


def _split_year(year: int, following: int) -> date:
    if following not in (year + 1, (year + 1) % 100):
        raise ValueError
    return date(year, 1, 1)


_BARE = (rf"{_YEAR}(?:[-/._ ]|(?=\d\d))(?P<n>\d\d?)", rf"(?P<n>\d\d?)[-/. ]{_YEAR}")
MONTH = Spelling(
    "month, such as 2024-01",
    lambda year, month: date(year, month, 1),
    (*_BARE, *_marked("m|month"), f"{_NAME}{_GAP}{_ANY_YEAR}", f"{_YEAR}{_GAP}{_NAME}"),
)
WEEK = Spelling(
    "week of its year by ISO 8601, such as 2024-W05",
    lambda year, week: date.fromisocalendar(year, week, 1),
    (*_BARE, *_marked("[ck]?w|wk|week")),
)
# Where ISO's weeks do not fit: there is a week 0, or a week 53 in any year.
WEEK_FROM_1 = Spelling("week of its year", lambda y, n: _from_january(y, n - 1), WEEK.patterns)
WEEK_FROM_0 = Spelling("week of its year", _from_january, WEEK.patterns)
QUARTER = Spelling(
    "quarter, such as 2024Q1",
    lambda year, quarter: date(year, 3 * quarter - 2, 1),
    (*_BARE, *_marked("q|qtr|quarter"), rf"(?P<n>\d)q{_GAP}{_ANY_YEAR}"),
)
HALF = Spelling("half year, such as 2024H1", lambda year, n: date(year, 6 * n - 5, 1), _marked("h"))
YEAR = Spelling("year", lambda year, _: date(year, 1, 1), (_YEAR,))
SPLIT_YEAR = Spelling("year, such as 2023/24", _split_year, (rf"{_YEAR}[-/](?P<n>\d\d|\d{{4}})",))
NUMBER = Spelling("period's number", _numbered, (r"(?:[a-z]+[ _#]?)?(?P<n>\d+)",))


def find_spelling(table: Table, columns: Sequence[str]) -> Spelling | None:
    """How a column, or a year and a part of it, label periods. None if most cells do not."""
    labels, name = _labels(table, columns)[1][:CELLS_INSPECTED], columns[-1].lower()
    # 2024-03 may be a month, a week or a quarter: the name tells, or else the highest number.
    named = [each for word, each in (("week", WEEK), ("quarter", QUARTER)) if word in name]
    by_year = [] if _COUNTS_PERIODS.search(name) else [YEAR]
    spellings = [SPLIT_YEAR, *named, MONTH, WEEK, QUARTER, HALF, *by_year]
    starts = {each: np.array([each.read(label) for label in labels]) for each in spellings}
    read = {each: np.mean(~np.isnat(days)) for each, days in starts.items()}
    best = max(spellings, key=read.__getitem__)
    if best is MONTH and read[QUARTER] == 1 and len(labels) > 4:
        return QUARTER
    if best is WEEK and NEARLY_ALL < read[WEEK] < 1:
        for counted in (WEEK_FROM_1, WEEK_FROM_0):
            if not any(np.isnat(counted.read(label)) for label in labels):
                return counted
    # Nearly all must fit where there are only digits, since a count passes through such values.
    if read[best] > (NEARLY_ALL if all(label.isdigit() for label in labels[:9]) else MOST):
        return None if best is MONTH and _lacks_years(labels, starts[MONTH]) else best
    numbers = np.array([NUMBER.read(label) for label in labels])
    is_serial = "date" in name and np.isin(numbers.view(np.int64), SERIAL_NUMBERS).any()
    return NUMBER if np.isnat(numbers).mean() < MOST and not is_serial else None


def read_periods(table: Table, columns: Sequence[str], spelling: Spelling) -> np.ndarray:
    """Each row's first moment."""
    codes, labels = _labels(table, columns)
    starts = np.array([spelling.read(label) for label in labels], "datetime64[s]")
    days = starts[codes]
    if np.isnat(days).any():
        problem = f"which is not a {spelling.name}. Correct it, or give the time as dates."
        raise table.fault(columns[-1], np.isnat(days), problem)
    if spelling is MONTH and (fiscal := _after_december(starts)).any():
        problem = "but the month before is December of that year. Give calendar years, not fiscal."
        raise table.fault(columns[0], fiscal[codes], problem)
    return days


def _after_december(months: np.ndarray) -> np.ndarray:
    """In a file whose months run on in order, each January that keeps December's year."""
    steps = np.diff(months.astype("datetime64[M]")).view(np.int64)
    return np.r_[False, steps == -11] & bool((steps % 12 == 1).all())


def _labels(table: Table, columns: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Each row's position among the distinct labels, and those. Two columns make one label."""
    codes, labels = np.zeros(len(table), np.int64), [""]
    for column in columns:
        own, cells = table.distinct(column)
        text = pd.Series(cells.to_pylist()).str.normalize("NFKC").str.strip().str.lower()
        numbers = pd.to_numeric(text.str.replace(",", "."), errors="coerce")
        parts = text.mask(numbers % 1 == 0, numbers.map("{:.0f}".format)).tolist()
        codes, pairs = pd.factorize(codes * len(parts) + own)
        labels = [f"{labels[n // len(parts)]} {parts[n % len(parts)]}".strip() for n in pairs]
    return codes, labels


def _lacks_years(labels: list[str], months: np.ndarray) -> bool:
    """Whether Jan-19 is the 19th of January: as months, such labels have gaps or span 30 years."""
    short = [match for label in labels if (match := re.fullmatch(r"[a-z]+\W*(\d\d)", label))]
    numbers = [int(match[1]) for match in short]
    if len(numbers) <= 12 or min(numbers) < 1 or max(numbers) > 31:
        return False
    gaps = np.diff(np.unique(months[~np.isnat(months)]).astype("datetime64[M]")).view(np.int64)
    return max(numbers) - min(numbers) >= 28 or gaps.min() == 12 or np.mean(gaps > gaps.min()) > 0.1
