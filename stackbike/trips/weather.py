"""NOAA daily or hourly weather, or any table of times and numbers, on the trips' time steps."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table, read_table
from stackbike.files.times import looks_like_time, read_times
from stackbike.task.frequency import DAY, HOUR
from stackbike.trips.cells import OUTCOMES
from stackbike.trips.period import Clock
from stackbike.trips.schemas import plain
from stackbike.trips.sql import Database

LATER_DAYS = 42
LEAST_COVERED = 0.9  # of the period's days

_DAILY = {
    "tmax": "temp_max",
    "tmin": "temp_min",
    "tavg": "temp_mean",
    "prcp": "precipitation",
    "snow": "snowfall",
    "snwd": "snow_depth",
    "awnd": "wind_speed",
}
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
_TAKEN = {"time", "zone", "trips", "step", "place", "zone_name", "borough", *OUTCOMES}


def join_weather(
    db: Database, path: Path, timezone: str | None, clock: Clock, steps: Sequence[int]
) -> tuple[list[str], int, str]:
    """Make the table `weather`. Return its columns, its blank steps, and the weeks after as CSV."""
    readings, grain = read_weather(path, timezone)
    _require_days(path, readings.index.to_numpy(), np.array(steps) * clock.step_seconds)
    span = max(grain, clock.step_seconds)
    spans = _merged(readings, span, "sum")
    after = steps[-1] + 1 + np.arange(LATER_DAYS * DAY // clock.step_seconds)
    during, later = (
        spans.reindex(own * clock.step_seconds // span * span).set_axis(own).round(3)
        for own in (np.array(steps), after)
    )
    during = during.dropna(axis="columns", how="all")
    db.register("readings", during.reset_index(names="step"))
    db.execute("""CREATE TABLE weather AS
        SELECT step, COLUMNS(* EXCLUDE (step))::VARCHAR FROM readings""")
    later = later.loc[: later[during.columns].last_valid_index() or steps[-1], during.columns]
    later.index = pd.Index([str(clock.time_of(step)) for step in later.index], name="time")
    text = later.to_csv(lineterminator="\n") if len(later) else ""
    return list(during.columns), int(during.isna().all(axis=1).sum()), text


def _require_days(path: Path, recorded: np.ndarray, needed: np.ndarray) -> None:
    recorded, days = (np.unique(x.astype("M8[s]").astype("M8[D]")) for x in (recorded, needed))
    has = np.isin(days, recorded)
    if has.mean() < LEAST_COVERED or days[0] < recorded[0] or days[-1] > recorded[-1]:
        raise StackbikeError(
            f"{path} misses {(~has).sum():,} of the period's {len(days):,} days, from "
            f"{days[~has][0]}: it runs from {recorded[0]} to {recorded[-1]}. Give weather for the "
            "whole period, or narrow the period with --start and --end."
        )


def _merged(readings: pd.DataFrame, span: int, rain: str) -> pd.DataFrame:
    """Means over spans of some seconds. `rain` says how precipitation adds up instead."""
    groups = readings.groupby(readings.index // span * span)
    rules = {name: rain if name == "precipitation" else "mean" for name in readings}
    return groups.agg(rules).where(groups.count() > 0)


def read_weather(path: Path, timezone: str | None) -> tuple[pd.DataFrame, int]:
    """A row for each hour or day, by its first second since 1970; and which of those it is.

    `timezone` says when daylight saving applies: NOAA's hourly files stay on standard time.
    """
    table = read_table(path)
    time_column = table.find("date") or table.find("time")
    time_column = time_column or next((c for c in table.columns if looks_like_time(table, c)), None)
    if time_column is None:
        raise StackbikeError(f"{path} has no DATE column. Give a NOAA daily or hourly CSV export.")
    hour_column = table.find("time") or table.find("hour") or time_column
    times = pd.DatetimeIndex(
        read_times([table], list(dict.fromkeys([time_column, hour_column])))[0]
    )

    readings = _noaa(table, _HOURLY)
    if is_noaa_hourly := not readings.empty:
        times = _on_summer_time(times, timezone) if timezone else times
    else:
        readings = _noaa(table, _DAILY)
        if readings.empty:
            readings = _any_numbers(table, skip={time_column, hour_column})
    readings = readings.set_axis(times.as_unit("s").astype("int64")).dropna(how="all")
    if readings.empty:
        raise StackbikeError(f"{path} holds no weather readings. Give a NOAA daily or hourly CSV.")

    grain = HOUR if (readings.index % DAY).nunique() > 1 else DAY
    # NOAA's reports within an hour give the total so far.
    return _merged(readings, grain, "max" if is_noaa_hourly else "mean"), grain


def _noaa(table: Table, names: dict[str, str]) -> pd.DataFrame:
    present = {plain(column): column for column in table.columns}
    return pd.DataFrame(
        {name: _unflagged(table, present[code]) for code, name in names.items() if code in present}
    )


def _unflagged(table: Table, column: str) -> pd.Series:
    """NOAA writes T for a trace, M or * for missing, and s or V after a doubtful value."""
    text = table.text(column).str.strip()
    flagged = text.str.fullmatch(r"(-?[\d.]+|T)[sV*]+|[TM*]", na=False)
    if not flagged.any():
        return table.numbers(column).replace(-9999, np.nan)
    bare = text.mask(flagged, text.str.rstrip("sVM*").replace({"T": "0", "": np.nan}))
    return read_table(pd.DataFrame({column: bare}), table.name).numbers(column)


def _any_numbers(table: Table, skip: set[str]) -> pd.DataFrame:
    columns = {}
    for name in table.columns:
        if name not in skip and (values := table.values(name)).dtype.kind in "fi":
            is_safe = name[:1].isalpha() and name.lower() not in _TAKEN
            columns[name if is_safe else f"weather_{name}"] = values
    return pd.DataFrame(columns, index=range(len(table)))


def _on_summer_time(times: pd.DatetimeIndex, timezone: str) -> pd.DatetimeIndex:
    year = times.max().year
    standard = min(pd.Timestamp(year, month, 1, tz=timezone).utcoffset() for month in (1, 7))
    return (times - standard).tz_localize("UTC").tz_convert(timezone).tz_localize(None)
