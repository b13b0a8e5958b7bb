"""NOAA daily or hourly weather, or any table of times and numbers, on the trips' time steps."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table, read_table
from stackbike.files.times import looks_like_time, read_times
from stackbike.trips.cells import OUTCOMES
from stackbike.trips.period import DAY, HOUR, Clock
from stackbike.trips.schemas import plain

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


@dataclass(frozen=True)
class Weather:
    path: Path
    readings: pd.DataFrame  # one row for each hour or day, by its first second since 1970
    grain: int  # HOUR or DAY

    def during(self, clock: Clock, steps: Sequence[int]) -> pd.DataFrame:
        """The weather of the period, by step. Columns that are blank throughout are left out."""
        days = np.unique(np.array(steps) * clock.step_seconds // DAY)
        recorded = self.readings.index.to_numpy() // DAY
        has = np.isin(days, recorded)
        if has.mean() < LEAST_COVERED or days[0] < recorded[0] or days[-1] > recorded[-1]:
            first, last, missed = np.array([recorded[0], recorded[-1], days[~has][0]], "M8[D]")
            raise StackbikeError(
                f"{self.path} misses {(~has).sum():,} of the period's {len(days):,} days, from "
                f"{missed}: it runs from {first} to {last}. Give weather for the whole period, "
                "or narrow the period with --start and --end."
            )
        return self._at(clock, steps).dropna(axis="columns", how="all")

    def after(self, clock: Clock, last_step: int, columns: Sequence[str]) -> pd.DataFrame:
        """The weeks that follow the period, as far as the file has them, with a `time` column."""
        steps = range(last_step + 1, last_step + 1 + LATER_DAYS * DAY // clock.step_seconds)
        later = self._at(clock, steps)[list(columns)]
        later = later.loc[: later.last_valid_index() or last_step]
        later.insert(0, "time", [str(clock.time_of(step)) for step in later.index])
        return later

    def _at(self, clock: Clock, steps: Sequence[int]) -> pd.DataFrame:
        span = max(self.grain, clock.step_seconds)
        groups = self.readings.groupby(self.readings.index // span)
        spans = groups.mean()
        if "precipitation" in spans:
            spans["precipitation"] = groups["precipitation"].sum(min_count=1)
        at_steps = spans.reindex(np.array(steps) * clock.step_seconds // span)
        return at_steps.set_axis(pd.Index(steps, name="step")).round(3)


def read_weather(path: Path, timezone: str | None) -> Weather:
    """`timezone` says when daylight saving applies: NOAA's hourly files stay on standard time."""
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
    groups = readings.groupby(readings.index // grain * grain)
    merged = groups.mean()
    if is_noaa_hourly and "precipitation" in merged:
        # Reports within an hour give the total so far.
        merged["precipitation"] = groups["precipitation"].max()
    return Weather(path, merged, grain)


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
