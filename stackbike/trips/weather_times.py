"""The times of a weather file, on the wall clock that the trips follow."""

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.stamps import DATE_ORDERS, read_stamps
from stackbike.files.tables import Table
from stackbike.files.times import looks_like_time, read_times
from stackbike.trips.reading import ASK_FOR_TIMEZONE

US_TIME = "America/New_York"  # clocks change on its dates in nearly all of the US


def time_columns(table: Table) -> list[str]:
    date = table.find("date") or table.find("time")
    date = date or next((name for name in table.columns if looks_like_time(table, name)), None)
    names = [date, table.find("time") or table.find("hour")]
    if date is None:
        names = [*map(table.find, ("year", "month", "day", "hour"))]
    if not all(names[:-1]):
        raise StackbikeError(f"{table.name} has no DATE column. Give a daily or hourly CSV export.")
    return [name for name in dict.fromkeys(names) if name]


def written_times(
    table: Table, columns: list[str], timezone: str | None, trip_days: np.ndarray
) -> pd.DatetimeIndex:
    """Times with an offset are converted. Dates stay, even if written as midnight in UTC."""
    stamps = read_stamps(table, columns[0])
    has_offsets = np.isfinite(stamps.offsets).any() and stamps.seconds.any()
    if has_offsets and not timezone and (stamps.offsets == 0).all():
        raise _in_utc(table)
    # Where the file leaves open whether the day or the month comes first, the trips settle it.
    orders = [order for order in DATE_ORDERS if order in stamps.days]
    order = max(orders, key=lambda each: np.isin(trip_days, stamps.days[each]).sum(), default=None)
    zone = timezone if has_offsets else None
    return pd.DatetimeIndex(read_times([table], columns, date_order=order, timezone=zone)[0])


def from_standard_time(times: pd.DatetimeIndex, timezone: str | None) -> pd.DatetimeIndex:
    zone, year = timezone or US_TIME, times.max().year
    standard = min(pd.Timestamp(year, month, 1, tz=zone).utcoffset() for month in (1, 7))
    return _from_utc(times - standard, zone)


def from_fixed_offset(
    table: Table, times: pd.DatetimeIndex, seconds: float, timezone: str | None
) -> pd.DatetimeIndex:
    """For files that keep one offset from UTC all year. Dates stay."""
    if times.hour.nunique() <= 1:
        return times
    if not timezone:
        raise _in_utc(table)
    return _from_utc(times - pd.Timedelta(seconds=seconds), timezone)


def _from_utc(times: pd.DatetimeIndex, timezone: str) -> pd.DatetimeIndex:
    return times.tz_localize("UTC").tz_convert(timezone).tz_localize(None)


def _in_utc(table: Table) -> StackbikeError:
    return StackbikeError(
        f"{table.name} is in UTC, but the trips follow the local clock. {ASK_FOR_TIMEZONE}"
    )
