"""Times on the local wall clock, from one column or several."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.periods import MONTHS, NUMBER, Spelling, find_spelling, read_periods
from stackbike.files.stamps import DATE_ORDERS, Stamps, clock_seconds, mostly_stamps, read_stamps
from stackbike.files.swaps import swapped_rows
from stackbike.files.tables import Table
from stackbike.files.zones import on_local_clock, require_local

MAX_DURATION_DAYS = 36_525
_UNITS = {
    "s|secs?|seconds?": 1,
    "mins?|minutes?": 60,
    "h|hrs?|hours?": 3600,
    "d|days?": 86_400,
    "w|wks?|weeks?": 604_800,
    "mo|months?": 2_629_746,  # on average
    "q|quarters?": 3 * 2_629_746,
    "y|yrs?|years?": 12 * 2_629_746,
}


def looks_like_time(table: Table, column: str) -> bool:
    """Whether most cells are dates or timestamps; `read_times` names those that are not."""
    cells = table.distinct(column)[1][:50].to_pylist()
    if not mostly_stamps(tuple(cells)):
        return False
    share = 1 - read_stamps(table, column).unread.mean()
    # Some ids, such as 20110105, pass for dates by chance.
    return bool(share == 1 if cells[0].isdigit() else share > 0.5)


def date_columns(table: Table) -> list[str]:
    return [name for name in table.columns if looks_like_time(table, name)]


def period_spelling(table: Table, columns: Sequence[str]) -> Spelling | None:
    """How the time columns label periods, or None if they hold dates."""
    names = [table.find(column) or column for column in columns]
    if len(names) > 2 or _has_whole_dates(table, names[0]):
        return None
    spelling = find_spelling(table, names)
    return None if names[1:] and spelling is NUMBER else spelling


def is_numbered(table: Table, columns: Sequence[str]) -> bool:
    """Whether the time is a count of periods, such as 1 to 145, and so has no calendar."""
    return period_spelling(table, columns) is NUMBER


def read_times(
    tables: Sequence[Table],
    columns: Sequence[str],
    *,
    date_order: str | None = None,
    timezone: str | None = None,
) -> list[np.ndarray]:
    """Each table's times as datetime64[s].

    `columns` is a timestamp or a period; a date and an hour or time of day; a year and a week,
    month or quarter; or year, month, day and perhaps hour. A period is read as its first moment,
    and period number n as day n since 1970. Read related tables together, the fullest first: one
    may settle another's spelling.
    """
    if date_order not in (None, *DATE_ORDERS):
        raise StackbikeError(f"The date order is day-first or month-first, not {date_order!r}.")
    if not 1 <= len(columns) <= 4:
        raise StackbikeError(
            f"The time cannot be spread over {len(columns)} columns. Give a timestamp; a date and "
            "an hour; or year, month, day and hour."
        )
    found = [(table, [table.find(column) or column for column in columns]) for table in tables]
    if len(columns) > 2:
        return [_from_fields(table, *names) for table, names in found]
    if spelling := period_spelling(*found[0]):
        return [_periods(table, names, spelling) for table, names in found]
    stamps = [read_stamps(table, names[0]) for table, names in found]
    times = []
    days_by_table = _settle_days(stamps, date_order)
    for (table, names), stamp, days in zip(found, stamps, days_by_table, strict=True):
        _require_unswapped(stamp, days)
        if names[1:]:
            times.append(days[stamp.codes] + _time_of_day(table, names[1]).astype("m8[s]"))
        else:
            times.append((days + stamp.seconds.astype("m8[s]"))[stamp.codes])
    if timezone:
        return on_local_clock(times, [stamp.offsets[stamp.codes] for stamp in stamps], timezone)
    require_local([table.name for table in tables], times, [stamp.offsets for stamp in stamps])
    return times


def _periods(table: Table, columns: list[str], spelling: Spelling) -> np.ndarray:
    """A later table may have dates in place of labels, as a forecast has."""
    if spelling is not NUMBER and not columns[1:] and _has_whole_dates(table, columns[0]):
        return read_times([table], columns)[0]
    return read_periods(table, columns, spelling)


def _has_whole_dates(table: Table, column: str) -> bool:
    """2024-01 passes for a date, but in a column that goes on to 2024-52 it is a week."""
    cells = table.distinct(column)[1][:50].to_pylist()
    is_short = all(len(cell.strip()) <= len("2024-01") for cell in cells if cell[:1].isdigit())
    return looks_like_time(table, column) and not (is_short and find_spelling(table, [column]))


def _require_unswapped(stamp: Stamps, days: np.ndarray) -> None:
    if (swapped := swapped_rows(days, stamp.codes)).any():
        others = [str(stamp.table.line(row)) for row in np.flatnonzero(swapped)[1:6]]
        more = f" {swapped.sum() - 1:,} more row(s) are so too, from line {', '.join(others)}."
        raise stamp.table.fault(
            stamp.column,
            swapped,
            f"which fits the other dates only with day and month swapped.{more * bool(others)} "
            "A spreadsheet may have misread them: correct them, or export the dates afresh.",
        )


def parse_duration(text: str) -> np.timedelta64:
    """A length of time such as 7d, 36h, 2w or 15min, in seconds."""
    for unit, size in _UNITS.items():
        match = re.fullmatch(rf"(\d{{1,12}}(?:\.\d+)?)\s*(?:{unit})", str(text).strip().lower())
        if match and 1 <= (seconds := round(float(match[1]) * size)) <= MAX_DURATION_DAYS * 86_400:
            return np.timedelta64(seconds, "s")
    raise StackbikeError(
        f"{text!r} is not a duration from a second to a century. "
        "Write a number and a unit, like 15min, 36h, 7d, 2w, 3mo or 1y."
    )


def _settle_days(stamps: list[Stamps], date_order: str | None) -> list[np.ndarray]:
    for stamp in stamps:
        stamp.require_complete()
    plain = [_only_reading(stamp) for stamp in stamps]
    known = [days for days in plain if days is not None]
    return [
        stamp.days[date_order or _order_that_continues(stamp, known)] if days is None else days
        for stamp, days in zip(stamps, plain, strict=True)
    ]


def _only_reading(stamp: Stamps) -> np.ndarray | None:
    first, *others = stamp.days.values()
    if all((first == other).all() for other in others):
        return first
    # The 1st of every month for over a year, or else twelve days of each January and no others.
    gaps = [np.diff(np.unique(days)).view(np.int64) for days in stamp.days.values()]
    even = [len(gap) >= 12 and gap.max() < 1.5 * gap.min() for gap in gaps]
    return list(stamp.days.values())[even.index(True)] if sum(even) == 1 else None


def _order_that_continues(stamp: Stamps, known: list[np.ndarray]) -> str:
    """Files may be saved in different orders, so only their dates can speak for one another."""
    orders = [order for order, days in stamp.days.items() if known and _continues(days, known)]
    if len(orders) == 1:
        return orders[0]
    differs = stamp.days["day-first"] != stamp.days["month-first"]
    raise stamp.table.fault(
        stamp.column,
        differs[stamp.codes],
        "and no date shows whether the day or the month comes first. "
        "Say which with --date-order day-first|month-first.",
    )


def _continues(days: np.ndarray, known: list[np.ndarray]) -> bool:
    """Whether these days are new, and join the known ones with no unusual gap."""
    days, settled = days.astype(np.int64), np.unique(np.concatenate(known)).astype(np.int64)
    usual_gap = np.diff(settled).max(initial=7)
    widest_gap = np.diff(np.union1d(settled, days)).max(initial=usual_gap)
    return bool(widest_gap <= usual_gap and not np.isin(days, settled).all())


def _time_of_day(table: Table, column: str) -> np.ndarray:
    """Seconds since midnight, from hours such as 17, 5:30 PM or 17:00-18:00."""
    values = table.values(column)
    if values.dtype.kind == "f":
        seconds = np.round(values.to_numpy() * 3600)
    else:
        codes, cells = pd.factorize(values.fillna(""))
        seconds = np.array([clock_seconds(cell) for cell in cells], dtype=float)[codes]
    if (wrong := ~((seconds >= 0) & (seconds <= 86_400))).any():
        raise table.fault(column, wrong, "which is not a time of day. Write it like 17 or 17:30.")
    return seconds


def _from_fields(table: Table, year: str, month: str, day: str, hour: str = "") -> np.ndarray:
    months = table.values(month)
    if months.dtype.kind != "f":
        months = months.str[:3].str.lower().map(MONTHS)
    years = _whole(table, year, table.numbers(year), 1000, 9999, "four-digit year")
    start = ((years - 1970) * 12 + _whole(table, month, months, 1, 12, "month") - 1).astype("M8[M]")
    length = ((start + 1).astype("M8[D]") - start).astype(np.int64)
    days = _whole(table, day, table.numbers(day), 1, length, "day of that month")
    seconds = (days - 1) * 86_400 + (_time_of_day(table, hour) if hour else 0)
    return start.astype("datetime64[s]") + seconds.astype("timedelta64[s]")


def _whole(
    table: Table, column: str, values: pd.Series, low: int, high: int | np.ndarray, kind: str
) -> np.ndarray:
    numbers = values.to_numpy(dtype=float)
    if (wrong := ~((numbers >= low) & (numbers <= high) & (numbers % 1 == 0))).any():
        advice = "Correct it, or give the time columns in the order year, month, day, hour."
        raise table.fault(column, wrong, f"which is not a {kind}. {advice}")
    return numbers.astype(np.int64)
