"""The rows after the end of the history, with the best covariates that can be had for them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.times import parse_duration
from stackbike.task.clock import hour_of, weekday_of
from stackbike.task.columns import is_numeric
from stackbike.task.frequency import DAY, YEAR_DAYS, Frequency
from stackbike.task.holidays import holiday_names
from stackbike.task.limits import MAX_ROWS, check_size, longest_gap
from stackbike.task.patterns import day_type, find_patterns
from stackbike.task.settings import Settings
from stackbike.task.task import Rows
from stackbike.task.vocabulary import WEATHER, listed, suggests

NORMAL_DAYS = 30  # a seasonal normal draws on this many days of the year
ROUTINE_SHARE = 0.85  # a value this common on its weekday outranks the season


def future_rows(
    history: Rows, end: np.datetime64, frequency: Frequency, horizon: str, settings: Settings
) -> Rows:
    """A row for every series at every step of the horizon, as yet without covariates."""
    steps, series = _steps(horizon, frequency), int(history.series.max()) + 1
    fix, limit = "Give a shorter --horizon.", longest_gap(frequency) // frequency.seconds
    check_size(f"{frequency.step_name}s in the horizon", steps, limit, fix)
    check_size("rows to forecast", steps * series, MAX_ROWS, fix)
    time = np.repeat(_later_times(history, end, frequency, steps), series)
    years = range(time[0].item().year, time[-1].item().year + 1)
    # A file without a flag has none in its future either.
    marked = holiday_names(settings.country if settings.holiday_flag else None, years)
    holiday = np.isin(time.astype("datetime64[D]"), np.array(list(marked), dtype="datetime64[D]"))
    blank = pd.DataFrame(index=pd.RangeIndex(len(time)))
    return Rows(time, np.resize(np.arange(series), len(time)), blank, holiday)


def _steps(horizon: str, frequency: Frequency) -> int:
    if horizon.isdigit():
        steps = float(horizon)
    else:
        steps = parse_duration(horizon).astype(np.int64) / frequency.seconds
    if steps < 0.9:  # four weeks pass for a month
        raise StackbikeError(
            f"The horizon {horizon} is shorter than the data's step of {frequency.span(1)}. "
            "Give a longer --horizon, or a number of steps such as 4."
        )
    return max(1, int(steps) if frequency.unit == "second" else round(steps))


def _later_times(history: Rows, end: np.datetime64, frequency: Frequency, steps: int) -> np.ndarray:
    ahead = np.arange(1, steps + 1)
    if frequency.unit == "business day":
        day = end.astype("datetime64[D]")
        return np.busday_offset(day, ahead, "backward", frequency.workweek) + (end - day)
    if frequency.unit in ("month", "half month"):
        latest = pd.DatetimeIndex(np.union1d(history.time, end)[-1 - (frequency.unit != "month") :])
        at_end = pd.DatetimeIndex(history.time).is_month_end.all()
        offset = pd.offsets.MonthEnd if at_end else lambda n: pd.DateOffset(months=n)
        later = [latest + offset(int(number * frequency.count)) for number in ahead]
        return np.concatenate(later).astype("datetime64[s]")[:steps]
    times = end + frequency.seconds * ahead
    if not frequency.has_weekdays or frequency.cycle < DAY:
        return times
    # Hours and weekdays that the history never shows are ones when the place is closed.
    is_open = np.isin(hour_of(times), hour_of(history.time))
    is_open &= np.isin(weekday_of(times), weekday_of(history.time))
    return times[is_open] if is_open.any() else times


def fill_covariates(future: Rows, history: Rows) -> tuple[Rows, list[str]]:
    """Supply every covariate value that the future rows lack, and say where each came from."""
    patterns = find_patterns(history)
    columns, computed, normals = {}, [], []
    for name, past in history.covariates.items():
        column = future.covariates.get(name, pd.Series(np.nan, range(len(future)), past.dtype))
        if column.isna().any() and name in patterns:
            column = column.fillna(patterns[name].extend(history, past, future))
            computed.append(name)
        elif column.isna().any():
            if not suggests(name, WEATHER):
                column = column.fillna(_weekly_routine(history, past, future))
            column = column.fillna(_seasonal_normal(history, past, future))
            normals.append(name)
        columns[name] = column
    sources = {"Computed from the calendar or series": computed, "Seasonal normals": normals}
    notes = [f"{source}: {listed(names)}." for source, names in sources.items() if names]
    return replace(future, covariates=pd.DataFrame(columns, future.covariates.index)), notes


def _weekly_routine(history: Rows, values: pd.Series, future: Rows) -> pd.Series:
    """What a series usually has at that hour and type of day, such as being shut on Sundays."""

    def keys(rows: Rows) -> np.ndarray:
        return (rows.series * 24 + hour_of(rows.time)) * 8 + day_type(rows)

    past = keys(history)
    usual = typical(values, past)
    holds = (values == usual.reindex(past).to_numpy()).groupby(past).mean() >= ROUTINE_SHARE
    return usual[holds].reindex(keys(future)).reset_index(drop=True)


def _seasonal_normal(history: Rows, values: pd.Series, future: Rows) -> pd.Series:
    """For each week ahead, the typical value by series and hour at that time of year."""
    past = pd.DataFrame({"key": history.series * 24 + hour_of(history.time), "value": values})
    known = values.notna().to_numpy()
    past, season = past[known], (history.day[known] % YEAR_DAYS).astype(int)
    keys, week = future.series * 24 + hour_of(future.time), (future.day - future.day[0]) // 7
    normal = pd.Series(np.nan, range(len(future)), values.dtype)
    seasons = np.unique(season)
    for number in np.unique(week) if known.any() else ():
        ahead = week == number
        distance = np.abs((seasons - future.day[ahead].mean() + 182) % YEAR_DAYS - 182)
        near = past[np.isin(season, seasons[np.argsort(distance, kind="stable")[:NORMAL_DAYS]])]
        overall = typical(near["value"], np.zeros(len(near))).iloc[0]
        by_key = typical(near["value"], near["key"].to_numpy())
        normal[ahead] = by_key.reindex(keys[ahead]).fillna(overall).to_numpy()
    return normal


def typical(values: pd.Series, keys: np.ndarray) -> pd.Series:
    """By key, the commonest text or the median number. It is a value seen, so codes stay codes."""
    if is_numeric(values):
        return values.groupby(keys).quantile(0.5, interpolation="lower")
    counts = values.groupby([keys, values]).size().sort_values(ascending=False, kind="stable")
    pairs = counts.index.to_frame(name=["key", "value"]).drop_duplicates("key")
    return pairs.set_index("key")["value"].astype(values.dtype)
