"""The rows after the end of the history, with the best covariates that can be had for them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.times import parse_duration
from stackbike.task.clock import hour_of, weekday_of
from stackbike.task.columns import is_numeric
from stackbike.task.holidays import holiday_names
from stackbike.task.limits import MAX_GAP_YEARS, MAX_ROWS, check_size
from stackbike.task.patterns import day_type, find_patterns
from stackbike.task.rows import DAY, MONTH, months_apart
from stackbike.task.settings import Settings
from stackbike.task.task import Rows
from stackbike.task.vocabulary import WEATHER, listed, suggests

NORMAL_DAYS = 30  # a seasonal normal draws on this many days of the year
ROUTINE_SHARE = 0.85  # a value this common on its weekday outranks the season


def future_rows(
    history: Rows, end: np.datetime64, step: np.timedelta64, horizon: str, settings: Settings
) -> Rows:
    """A row for every series at every step of the horizon, as yet without covariates."""
    length, series = parse_duration(horizon), int(history.series.max()) + 1
    months = months_apart(history, step)
    if length < (months * 28 * DAY if months else step):
        shown = f"{months} month(s)" if months else str(step.item()).removesuffix(", 0:00:00")
        raise StackbikeError(
            f"The horizon {horizon} is shorter than the data's step of {shown}. "
            "Give a longer --horizon, such as 2w or 12mo."
        )
    fix = "Give a shorter --horizon."
    check_size("days in the horizon", int(length // DAY), MAX_GAP_YEARS * 366, fix)
    check_size("rows to forecast", max(int(length // step), 1) * series, MAX_ROWS, fix)
    if months:
        time = np.repeat(_later_months(history, end, months, length), series)
    else:
        time = np.repeat(_later_steps(history, end, step, length), series)
    years = range(time[0].item().year, time[-1].item().year + 1)
    # A file without a flag has none in its future either.
    marked = holiday_names(settings.country if settings.holiday_flag else None, years)
    holiday = np.isin(time.astype("datetime64[D]"), np.array(list(marked), dtype="datetime64[D]"))
    blank = pd.DataFrame(index=pd.RangeIndex(len(time)))
    return Rows(time, np.resize(np.arange(series), len(time)), blank, holiday)


def _later_months(
    history: Rows, end: np.datetime64, months: int, length: np.timedelta64
) -> np.ndarray:
    """Months have no fixed length, so the horizon is rounded to whole ones."""
    at_end = pd.DatetimeIndex(history.time).is_month_end.all()
    offsets = (
        pd.offsets.MonthEnd(count) if at_end else pd.DateOffset(months=count)
        for count in range(months, max(round(length / MONTH), months) + 1, months)
    )
    return np.array([pd.Timestamp(end) + offset for offset in offsets], dtype="datetime64[s]")


def _later_steps(
    history: Rows, end: np.datetime64, step: np.timedelta64, length: np.timedelta64
) -> np.ndarray:
    times = end + step * np.arange(1, length // step + 1)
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
    past, season = past[known], (history.day[known] % 365.25).astype(int)
    keys, week = future.series * 24 + hour_of(future.time), (future.day - future.day[0]) // 7
    normal = pd.Series(np.nan, range(len(future)), values.dtype)
    seasons = np.unique(season)
    for number in np.unique(week) if known.any() else ():
        ahead = week == number
        distance = np.abs((seasons - future.day[ahead].mean() + 182) % 365.25 - 182)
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
