"""Tables with a row for each series and a column for each time, turned into a row for each cell."""

import re
from calendar import month_abbr, month_name
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from stackbike.errors import StackbikeError
from stackbike.files.cells import TEXT
from stackbike.files.codes import narrow
from stackbike.files.periods import NUMBER
from stackbike.files.tables import Coded, Table, read_table
from stackbike.files.times import date_columns, looks_like_time, period_spelling, read_times
from stackbike.task.columns import labels
from stackbike.task.limits import MAX_ROWS, MIN_TIMES, check_size
from stackbike.task.matching import column_keys, find_labels, look_up
from stackbike.task.next_step import later_times
from stackbike.task.settings import Settings
from stackbike.task.vocabulary import SUMMARY, suggests, words

PERIOD = re.compile(r"(?:[dwmqypt]|day|week|wk|month|quarter|year|period)?[ _]?(\d+)", re.I)
_DATE_LIKE = re.compile(r"(?:[^\W\d_]{1,9}\W?)?\d[\w\W]+")
_HOUR = re.compile(r"(?:h|hr|he|hour)?[ _]?(\d\d?)(?::00)?", re.I)
_LAST_WORD = r"[\W_]+[^\W\d_]+$"


def time_columns(table: Table) -> list[str]:
    """The columns that are headed by a date or a period, if they are enough for a history."""
    if len(dates := _dated(table.columns)) >= MIN_TIMES:
        return dates
    periods = [name for name in table.columns if PERIOD.fullmatch(name)]
    if len(periods) < MIN_TIMES:
        return []
    others = [name for name in table.columns if name not in periods]
    return [] if any(looks_like_time(table, name) for name in others) else periods


@dataclass(frozen=True)
class Cycle:
    """A column for each hour of a row's date, or for each month of its year."""

    time: tuple[str, str]  # the table's column, and a name for the new one
    parts: dict[str, str]  # each heading's hour or month


def find_cycle(table: Table) -> Cycle | None:
    hours = {name: found[1] for name in table.columns if (found := _HOUR.fullmatch(name))}
    if sorted(map(int, hours.values())) in ([*range(24)], [*range(1, 25)]):
        return next((Cycle((name, "hour"), hours) for name in date_columns(table)), None)
    names = {name.lower() for name in (*month_abbr, *month_name, "sept") if name}
    months = {name: name[:3] for name in table.columns if name.lower().rstrip(".") in names}
    years = (name for name in table.columns if words(name) == "year")
    return next((Cycle((name, "month"), months) for name in years if len(months) == 12), None)


def _dated(headings: Sequence[str]) -> list[str]:
    likely = [name for name in headings if _DATE_LIKE.fullmatch(name)]
    if not likely or looks_like_time(table := _as_table(likely), "date"):
        return likely
    return likely if period_spelling(table, ["date"]) not in (None, NUMBER) else []


def _as_table(times: Sequence[str]) -> Table:
    return read_table(pd.DataFrame({"date": times}), "the header")


def dates_from(calendar: Table, headings: Sequence[str]) -> list[str] | None:
    """The date of each heading, such as d_1, if the table has a column of them beside dates."""
    dates = date_columns(calendar)
    for name in calendar.columns if dates else ():
        rows = find_labels(pd.Series(headings), labels(calendar, name))
        if (rows >= 0).all():
            return labels(calendar, dates[0]).iloc[rows].tolist()
    return None


@dataclass(frozen=True, eq=False)
class WideTable:
    table: Table
    headings: list[str]
    times: list[str]  # what each heading stands for: a date, a number, an hour or a month
    settings: Settings

    @classmethod
    def of(cls, table: Table, calendar: Table | None, settings: Settings) -> "WideTable":
        if settings.time[1:] and (cycle := find_cycle(table)):
            return cls(table, list(cycle.parts), list(cycle.parts.values()), settings)
        if not (headings := time_columns(table)):
            raise StackbikeError(f"{table.name} has no column for each time. Turn `wide` off.")
        if calendar is None:
            numbers = [PERIOD.fullmatch(name) for name in headings]
            times = headings if _dated(headings) else [found[1] for found in numbers if found]
        elif not (times := dates_from(calendar, headings) or []):
            raise StackbikeError(
                f"{calendar.name} lacks a date for some of {headings[0]} to {headings[-1]}. "
                "Add them, or remove `wide_calendar`."
            )
        return cls(table, headings, times, settings)

    def history(self) -> Table:
        cells = len(self.table) * len(self.times)
        check_size(f"cells in {self.table.name}", cells, MAX_ROWS, "Keep fewer series or years.")
        target = {self.settings.targets[0]: self._values()}
        steps = np.tile(np.arange(len(self.times), dtype=np.int32), len(self.table))
        return self._long(np.arange(len(self.table)), steps, self.times).with_columns(target)

    def _values(self) -> Coded:
        """Every cell's number, line after line."""
        numbers = [self.table.distinct_numbers(name) for name in self.headings]
        shared, distinct = pd.factorize(np.concatenate(numbers), use_na_sentinel=False)
        own = np.split(narrow(shared, len(distinct)), np.cumsum(list(map(len, numbers)))[:-1])
        codes = [at[self.table.coded(name)[0]] for name, at in zip(self.headings, own, strict=True)]
        return np.column_stack(codes).ravel(), pa.array(distinct, from_pandas=True)

    def asked_columns(self, sample: Table) -> list[str]:
        """The sample's columns for the steps ahead, such as F1 to F28; none if it is not wide."""
        asked = [
            name for name in sample.columns if not self.table.find(name) or name in self.headings
        ]
        return asked if len(asked) > 1 and all(re.search(r"\d", name) for name in asked) else []

    def asked_rows(self, sample: Table) -> Table:
        """A row for each cell of a wide sample, line after line."""
        asked = self.asked_columns(sample)
        lines, window = self._find([name for name in sample.columns if name not in asked], sample)
        if _dated(asked):
            return self._long(lines, np.tile(np.arange(len(asked)), len(lines)), asked)
        steps = len(self.times) + window[:, None] * len(asked) + np.arange(len(asked))
        times = self._continued(int(steps.max()) + 1 - len(self.times))
        return self._long(lines, steps.ravel(), times)

    def _long(self, lines: np.ndarray, steps: np.ndarray, times: Sequence[str]) -> Table:
        names = [name for name in self.table.columns if name not in self.headings]
        names = [
            name for name in names if not (suggests(name, SUMMARY) and self.table.is_numeric(name))
        ]
        rows = self.table.take(lines, names).repeated(len(steps) // len(lines))
        return rows.with_columns({self.settings.time[-1]: (steps, pa.array(times))})

    def _find(self, ids: list[str], sample: Table) -> tuple[np.ndarray, np.ndarray]:
        """Each sample line's series, and its window: 0 for the one that follows the history.

        Ids that differ in a last word, as in x_public and x_private, ask for one window after
        another, in the order in which those words come.
        """
        lines = look_up(column_keys(sample, self.table, ids, self.settings)) if ids else None
        if lines is not None and (lines >= 0).all():
            return lines, np.zeros(len(lines), int)
        if lines is not None and len(ids) == 1 and (lines >= 0).any():
            full = [labels(table, ids[0]).astype(TEXT) for table in (sample, self.table)]
            word = pd.factorize(full[0].str.extract(f"({_LAST_WORD})", expand=False))[0]
            window = word - word[(lines >= 0).argmax()]
            lines = find_labels(*(x.str.replace(_LAST_WORD, "", regex=True) for x in full))
            if (lines >= 0).all():
                return lines, window
        raise StackbikeError(
            f"{sample.name} has rows whose ids {self.table.name} lacks. "
            "Use files that cover the same series."
        )

    def _continued(self, count: int) -> list[str]:
        """The history's times in order, then as many more."""
        if not _dated(self.times):
            last = max(map(int, self.times))
            return [str(number) for number in range(last + 1 - len(self.times), last + 1 + count)]
        time = read_times([_as_table(self.times)], ["date"], date_order=self.settings.date_order)[0]
        later, frequency = later_times(time, count)
        return frequency.written(np.concatenate([np.sort(time), later])).tolist()
