"""Weather files as NOAA, Meteostat and Open-Meteo publish them, or any times and numbers."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table, read_table
from stackbike.trips.cells import OUTCOMES
from stackbike.trips.open_meteo import read_download
from stackbike.trips.schemas import plain
from stackbike.trips.weather_times import (
    from_fixed_offset,
    from_standard_time,
    time_columns,
    written_times,
)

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


def read_weather(path: Path, timezone: str | None, trip_days: np.ndarray) -> pd.DataFrame:
    """Readings by local time, in seconds since 1970."""
    download = read_download(path)
    table = download.readings if download else read_table(path)
    clock = time_columns(table)
    times = written_times(table, clock, timezone, trip_days)
    if _HOURLY.keys() & set(map(plain, table.columns)):
        readings = _hourly_reports(table, times)
        readings.index = from_standard_time(readings.index, timezone)
    else:
        readings = _readings(_widened(table), clock).groupby(times).mean()  # over the stations
        if download:
            zone = timezone or download.timezone
            readings.index = from_fixed_offset(table, readings.index, download.utc_offset, zone)
        elif table.find("temp_source"):  # Meteostat's bulk files
            readings.index = from_fixed_offset(table, readings.index, 0, timezone)
    readings = readings.set_axis(readings.index.as_unit("s").astype("int64")).dropna(how="all")
    if readings.empty:
        raise StackbikeError(f"{path} holds no weather readings. Give a daily or hourly CSV.")
    return readings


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
    element = element.groupby(element.fillna("").map(plain)).transform("first")  # one spelling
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


def _hourly_reports(table: Table, times: pd.DatetimeIndex) -> pd.DataFrame:
    """NOAA's reports by hour. Each gives the rain since the last routine one, of type FM-15."""
    columns = {_HOURLY[plain(name)]: name for name in table.columns if plain(name) in _HOURLY}
    names = [name for name in dict.fromkeys(_HOURLY.values()) if name in columns]
    readings = pd.DataFrame({name: _numbers(table, columns[name]) for name in names})
    kind, station = _find(table, "reporttype", "reporttpye"), _find(table, "station")
    if "precipitation" in readings and kind is not None and (kind == "FM-15").any():
        readings["precipitation"] = readings["precipitation"].where(kind == "FM-15")
    station = np.zeros(len(table)) if station is None else station.fillna("")
    by_station = readings.groupby([times.floor("h"), station])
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
