"""Times on the local wall clock, from one column or several."""

import calendar
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.stamps import DATE_ORDERS, Stamps, clock_seconds, read_stamps, split_stamps
from stackbike.files.tables import Table

MAX_DURATION_DAYS = 36_525
MAX_NUMBER = 2_000_000  # as a day since 1970, a period's number must fall before the year 9999
SERIAL_NUMBERS = (30_000, 60_000)  # how spreadsheets count the days from 1982 to 2064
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
_MONTHS = {name.lower(): number for number, name in enumerate(calendar.month_abbr) if name}


def looks_like_time(table: Table, column: str) -> bool:
    """Whether most cells are dates or timestamps; `read_times` names those that are not."""
    cells = table.distinct(column)[1][:50]
    if 2 * split_stamps(cells).null_count > len(cells):
        return False
    share = 1 - read_stamps(table, column).unread.mean()
    # Some ids, such as 20110105, pass for dates by chance.
    return bool(share == 1 if cells[0].as_py().isdigit() else share > 0.5)


def is_numbered(table: Table, columns: Sequence[str]) -> bool:
    """Whether the time is a count of periods, such as 1 to 145, and so has no calendar."""
    column = table.find(columns[0]) or columns[0]
    if columns[1:] or looks_like_time(table, column) or table.values(column).dtype.kind != "f":
        return False
    numbers = table.numbers(column).dropna()
    is_serial = "date" in column.lower() and numbers.between(*SERIAL_NUMBERS).all()
    return not is_serial and bool(((numbers % 1 == 0) & numbers.between(0, MAX_NUMBER)).all())


def read_times(
    tables: Sequence[Table],
    columns: Sequence[str],
    *,
    date_order: str | None = None,
    timezone: str | None = None,
) -> list[np.ndarray]:
    """Each table's times as datetime64[s].

    `columns` is a timestamp; a date and an hour or time of day; or year, month, day and perhaps
    hour. Read related tables together: one may settle another's date order.
    Period number n is read as day n since 1970.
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
    if is_numbered(*found[0]):
        return [_from_numbers(table, *names) for table, names in found]
    stamps = [read_stamps(table, names[0]) for table, names in found]
    times = []
    days_by_table = _settle_days(stamps, date_order)
    for (table, names), stamp, days in zip(found, stamps, days_by_table, strict=True):
        seconds = _time_of_day(table, names[1]) if names[1:] else stamp.seconds[stamp.codes]
        times.append(days[stamp.codes] + seconds.astype("timedelta64[s]"))
    offsets = [stamp.offsets[stamp.codes] for stamp in stamps]
    if timezone:
        return _on_local_clock(times, offsets, timezone)
    _require_one_clock(tables, offsets)
    return times


def _on_local_clock(
    times: list[np.ndarray], offsets: list[np.ndarray], timezone: str
) -> list[np.ndarray]:
    """Times without an offset are in UTC, unless they are bare dates or others have an offset."""
    unmarked = all(np.isnan(offset).all() for offset in offsets)
    for time, offset in zip(times, offsets, strict=True):
        has_clock = (time != time.astype("datetime64[D]")).any()
        rows = ~np.isnan(offset) | (unmarked and has_clock)
        utc = pd.DatetimeIndex(time[rows] - np.nan_to_num(offset[rows]).astype("m8[s]"), tz="UTC")
        time[rows] = utc.tz_convert(timezone).tz_localize(None)
    return times


def _require_one_clock(tables: Sequence[Table], offsets: list[np.ndarray]) -> None:
    # Beside an offset of one hour, zero is the winter of a place like London.
    in_utc = [(offset == 0) & ~(offset == 3600).any() for offset in offsets]
    utc = [table.name for table, rows in zip(tables, in_utc, strict=True) if rows.any()]
    local = [
        table.name
        for table, rows, offset in zip(tables, in_utc, offsets, strict=True)
        if not rows.any() or (np.abs(offset) > 0).any()
    ]
    if utc and local:
        raise StackbikeError(
            f"{utc[0]} gives times in UTC, but {local[0]} has local ones. "
            "Name the local clock, such as --timezone America/Chicago."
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
    return first if all((first == other).all() for other in others) else None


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
    """Seconds since midnight, from hours such as 17 or clock times such as 5:30 PM."""
    values = table.values(column)
    if values.dtype.kind == "f":
        seconds = np.round(values.to_numpy() * 3600)
    else:
        codes, cells = pd.factorize(values.fillna(""))
        seconds = np.array([clock_seconds(cell) for cell in cells], dtype=float)[codes]
    if (wrong := ~((seconds >= 0) & (seconds <= 86_400))).any():
        raise table.fault(column, wrong, "which is not a time of day. Write it like 17 or 17:30.")
    return seconds


def _from_numbers(table: Table, column: str) -> np.ndarray:
    numbers = table.numbers(column)
    if (wrong := ~(numbers.between(0, MAX_NUMBER) & (numbers % 1 == 0)).to_numpy()).any():
        raise table.fault(column, wrong, "which is not a period's number. Correct that cell.")
    return numbers.to_numpy(np.int64).astype("datetime64[D]").astype("datetime64[s]")


def _from_fields(table: Table, year: str, month: str, day: str, hour: str = "") -> np.ndarray:
    months = table.values(month)
    if months.dtype.kind != "f":
        months = months.str[:3].str.lower().map(_MONTHS)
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
