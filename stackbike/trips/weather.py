"""The weather, on the trips' time steps."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from stackbike.errors import StackbikeError
from stackbike.task.frequency import DAY, HOUR
from stackbike.trips.period import Clock
from stackbike.trips.sql import Database
from stackbike.trips.weather_files import read_weather

LATER_DAYS = 42
LEAST_COVERED = 0.9  # of the period's days

_AMOUNT = re.compile(r"precip(itation)?|rain|snowfall", re.IGNORECASE)


def join_weather(
    db: Database, path: Path, timezone: str | None, clock: Clock, steps: Sequence[int]
) -> tuple[list[str], int, str]:
    """Make the table `weather`. Return its columns, its blank steps, and the weeks after as CSV."""
    trip_days = _days(np.array(steps) * clock.step_seconds)
    readings = read_weather(path, timezone, trip_days)
    _require_days(path, _days(readings.index.to_numpy()), trip_days)
    grain = HOUR if (readings.index % DAY).nunique() > 1 else DAY
    span = max(grain, clock.step_seconds)
    spans = _merged(readings, span)
    after = steps[-1] + 1 + np.arange(LATER_DAYS * DAY // clock.step_seconds)
    during, later = (
        spans.reindex(own * clock.step_seconds // span * span).set_axis(own).round(3)
        for own in (np.array(steps), after)
    )
    during = during.dropna(axis="columns", how="all")
    db.register("readings", pa.table(during.rename_axis("step")))
    db.execute("""CREATE TABLE weather AS
        SELECT step, COLUMNS(* EXCLUDE (step))::VARCHAR FROM readings""")
    later = later.loc[: later[during.columns].last_valid_index() or steps[-1], during.columns]
    later.index = pd.Index([str(clock.time_of(step)) for step in later.index], name="time")
    text = later.to_csv(lineterminator="\n") if len(later) else ""
    return list(during.columns), int(during.isna().all(axis=1).sum()), text


def _days(seconds: np.ndarray) -> np.ndarray:
    return np.unique(seconds.astype("datetime64[s]").astype("datetime64[D]"))


def _require_days(path: Path, recorded: np.ndarray, days: np.ndarray) -> None:
    has = np.isin(days, recorded)
    if has.mean() < LEAST_COVERED or days[0] < recorded[0] or days[-1] > recorded[-1]:
        raise StackbikeError(
            f"{path} misses {(~has).sum():,} of the period's {len(days):,} days, from "
            f"{days[~has][0]}: it runs from {recorded[0]} to {recorded[-1]}. Give weather for the "
            "whole period, or narrow the period with --start and --end."
        )


def _merged(readings: pd.DataFrame, span: int) -> pd.DataFrame:
    """Over spans of some seconds, amounts add up and the rest are averaged."""
    groups = readings.groupby(readings.index // span * span)
    rules = {name: "sum" if _AMOUNT.fullmatch(name) else "mean" for name in readings}
    return groups.agg(rules).where(groups.count() > 0)
