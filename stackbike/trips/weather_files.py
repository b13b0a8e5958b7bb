"""Weather files as NOAA, Meteostat and Open-Meteo publish them, or any times and numbers."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.delimited import decode, split_cells
from stackbike.files.stamps import read_stamps
from stackbike.files.tables import Table, read_table
from stackbike.files.times import looks_like_time, read_times
from stackbike.trips.cells import OUTCOMES
from stackbike.trips.schemas import plain

US_TIME = "America/New_York"  # clocks change on its dates in nearly all of the US

_DAILY = {
    "tmax": "temp_max",
    "tmin": "temp_min",
    "tavg": "temp_mean",
    "prcp": "precipitation",
    "snow": "snowfall",
    "snwd": "snow_depth",
    "awnd": "wind_speed",
}
_GSOD = {
    "max": "temp_max",
    "min": "temp_min",
    "temp": "temp_mean",
    "dewp": "dew_point",
    "sndp": "snow_depth",
    "wdsp": "wind_speed",
    "visib": "visibility",
}
_GSOD_ONLY = {"dewp", "sndp", "wdsp", "mxspd", "frshtt"}
_HOURLY = {
    "hourlydrybulbtemperature": "temperature",
    "hourlydrybulbtempf": "temperature",
    "hourlydewpointtemperature": "dew_point",
    "hourlydewpointtempf": "dew_point",
    "hourlyrelativehumidity": "humidity",
    "hourlyprecipitation": "precipitation",
    "hourlyprecip": "precipitation",
    "hourlywindspeed": "wind_speed",
    "hourlyvisibility": "visibility",
}
# Columns of numbers that are no readings: places, parts of dates, flags, and NOAA's rarer codes.
_LEFT_OUT = re.compile(
    r"station(id)?|stn|wban|(location)?id|lat(itude)?|lon(gitude)?|elevation|year|month|day|mo|da"
    r"|.*attributes|w[tv]\d\d|w[ds]f.|s[nx]\d\d|pgtm|fmtm|tobs|dapr|mdpr|wes[df]|frshtt"
)
# NOAA writes T for a trace, M or * for missing, and a letter or * after a qualified value.
_FLAGGED = r"(?:(?:-?[\d.]+|T)[sV*A-I]+|[TM*])"
_TAKEN = {"time", "zone", "trips", "step", "place", "zone_name", "borough", *OUTCOMES}


def read_weather(path: Path, timezone: str | None) -> pd.DataFrame:
    """Readings by local time, in seconds since 1970."""
    table, place = _open(path)
    clock = _time_columns(table)
    has_offsets = np.isfinite(read_stamps(table, clock[0]).offsets).any()
    times = read_times([table], clock, timezone=timezone if has_offsets else None)[0]
    if _HOURLY.keys() & set(map(plain, table.columns)):
        readings = _hourly_reports(table, times)
        readings.index = _from_standard_time(readings.index, timezone or US_TIME)
    else:
        readings = _readings(_widened(table), clock).groupby(times).mean()  # over the stations
        if table.find("temp_source"):  # Meteostat's bulk files
            place = {"utc_offset_seconds": "0"}
        if place and readings.index.hour.nunique() > 1:
            readings.index = _from_fixed_offset(path, readings.index, place, timezone)
    readings = readings.set_axis(readings.index.as_unit("s").astype("int64")).dropna(how="all")
    if readings.empty:
        raise StackbikeError(f"{path} holds no weather readings. Give a daily or hourly CSV.")
    return readings


def _open(path: Path) -> tuple[Table, dict[str, str]]:
    """The readings; and for Open-Meteo, the table above them that says where they are from."""
    data = path.read_bytes() if path.is_file() else b""
    if b"utc_offset_seconds" not in data.partition(b"\n")[0]:
        return read_table(path), {}
    blocks = re.split(r"\n[,;\s]*\n", decode(data, path.name))
    place = Table(path.name, split_cells(blocks[0], path.name))
    # Current, hourly and daily values each have a block, with units in the header.
    text = re.sub(r" \([^()]*\)", "", max(blocks[1:] or blocks, key=len))
    facts = {name: place.text(name).iloc[0] for name in place.columns}
    return Table(path.name, split_cells(text, path.name)), facts


def _time_columns(table: Table) -> list[str]:
    date = table.find("date") or table.find("time")
    date = date or next((name for name in table.columns if looks_like_time(table, name)), None)
    names = [date, table.find("time") or table.find("hour")]
    if date is None:
        names = [*map(table.find, ("year", "month", "day", "hour"))]
    if not all(names[:-1]):
        raise StackbikeError(f"{table.name} has no DATE column. Give a daily or hourly CSV export.")
    return [name for name in dict.fromkeys(names) if name]


def _find(table: Table, *names: str) -> pd.Series | None:
    found = (column for name in names for column in table.columns if plain(column) == name)
    return next((table.text(column).str.strip() for column in found), None)


def _widened(table: Table) -> Table:
    """GHCN's long form has a row for each element. Give each element a column, row for row."""
    element = _find(table, "element", "datatype", "variable")
    if element is None or (value := _find(table, "datavalue", "value")) is None:
        return table
    if (failed_check := _find(table, "qflag")) is not None:
        value = value.where(failed_check.fillna("") == "")
    columns = {name: value.where(element == name) for name in element.dropna().unique()}
    return read_table(pd.DataFrame(columns), table.name)


def _readings(table: Table, clock: list[str]) -> pd.DataFrame:
    columns = {plain(name): name for name in table.columns}
    is_gsod = bool(_GSOD_ONLY & columns.keys())
    names = _DAILY | _GSOD if is_gsod else _DAILY
    if "wspd" in columns and "snwd" not in columns:  # Meteostat's snow is what lies on the ground
        names = names | {"snow": "snow_depth"}
    found = {new: _numbers(table, columns[code]) for code, new in names.items() if code in columns}
    for name in table.columns:
        is_other = not (is_gsod or name in clock or plain(name) in names)
        if is_other and not _LEFT_OUT.fullmatch(plain(name)) and _has_numbers(table, name):
            is_safe = name[:1].isalpha() and name.lower() not in _TAKEN | found.keys()
            found[name if is_safe else f"weather_{name}"] = _numbers(table, name)
    readings = pd.DataFrame(found, index=range(len(table)))
    missing = [-9999, 9999.9, 999.9] if is_gsod else [-9999, 9999.9]
    return readings.replace(missing, np.nan).replace({"precipitation": 99.99}, np.nan)


def _hourly_reports(table: Table, times: np.ndarray) -> pd.DataFrame:
    """NOAA's reports by hour. Each gives the rain since the last routine one, of type FM-15."""
    columns = {_HOURLY[plain(name)]: name for name in table.columns if plain(name) in _HOURLY}
    names = [name for name in dict.fromkeys(_HOURLY.values()) if name in columns]
    readings = pd.DataFrame({name: _numbers(table, columns[name]) for name in names})
    kind, station = _find(table, "reporttype", "reporttpye"), _find(table, "station")
    if "precipitation" in readings and kind is not None and (kind == "FM-15").any():
        readings["precipitation"] = readings["precipitation"].where(kind == "FM-15")
    station = np.zeros(len(table)) if station is None else station.fillna("")
    by_station = readings.groupby([pd.DatetimeIndex(times).floor("h"), station])
    rules = {name: "max" if name == "precipitation" else "mean" for name in names}
    return by_station.agg(rules).groupby(level=0).mean()


def _has_numbers(table: Table, column: str) -> bool:
    has_digits = table.text(column).str.contains(r"\d", na=False).any()
    return has_digits and _unflagged(table, column).is_numeric(column)


def _numbers(table: Table, column: str) -> pd.Series:
    return _unflagged(table, column).numbers(column)


def _unflagged(table: Table, column: str) -> Table:
    text = table.text(column).str.strip()
    flagged = text.str.fullmatch(_FLAGGED, na=False)
    if not flagged.any():
        return table
    bare = text.mask(flagged, text.str.rstrip("sVM*ABCDEFGHI").replace("T", "0"))
    return read_table(pd.DataFrame({column: bare}), table.name)


def _from_standard_time(times: pd.DatetimeIndex, timezone: str) -> pd.DatetimeIndex:
    year = times.max().year
    standard = min(pd.Timestamp(year, month, 1, tz=timezone).utcoffset() for month in (1, 7))
    return (times - standard).tz_localize("UTC").tz_convert(timezone).tz_localize(None)


def _from_fixed_offset(
    path: Path, times: pd.DatetimeIndex, place: dict[str, str], timezone: str | None
) -> pd.DatetimeIndex:
    """For files that keep one offset from UTC all year, as Open-Meteo's do even in a named zone."""
    zone = timezone or place.get("timezone", "")
    if "/" not in zone and not timezone:
        raise StackbikeError(
            f"{path} is in UTC, but the trips follow the local clock. "
            "Name the city's time zone, such as --timezone America/Chicago."
        )
    utc = times - pd.Timedelta(seconds=float(place["utc_offset_seconds"]))
    return utc.tz_localize("UTC").tz_convert(zone).tz_localize(None)
