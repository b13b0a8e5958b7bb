"""The covariates to expect in future rows, where no plan gives them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.task.clock import hour_of, weekday_of
from stackbike.task.columns import is_numeric, widened
from stackbike.task.frequency import DAY, WEEK, YEAR_DAYS, Frequency
from stackbike.task.patterns import HOLIDAY_TYPE, day_type, find_patterns
from stackbike.task.task import Rows
from stackbike.task.vocabulary import WEATHER, listed, suggests

NORMAL_DAYS = 30  # a seasonal normal draws on this many days of the year
ROUTINE_SHARE = 0.85  # a value this common on its weekday outranks the season and the level
RECENT_DAYS, LEAST_RECENT = 28, 6  # a recent level spans these days, and at least these periods
REHEARSALS = 12  # past origins, half a recent span apart, at which two guesses at a level compete
DAY_TYPES = HOLIDAY_TYPE + 1
SEASONAL = 0.5  # at most this share of the change over half a year is left after a whole one


def fill_covariates(future: Rows, history: Rows, frequency: Frequency) -> tuple[Rows, list[str]]:
    """Supply every covariate value that the future rows lack, and say where each came from."""
    columns = {
        name: future.covariates.get(name, widened(past[:0]).reindex(range(len(future))))
        for name, past in history.covariates.items()
    }
    lacking = [name for name, column in columns.items() if column.isna().any()]
    patterns = find_patterns(replace(history, covariates=history.covariates[lacking]))
    computed, events, normals, levels, ended = [], [], [], [], []
    for name in lacking:
        column, past = columns[name], widened(history.covariates[name])
        if past.isna().all():
            continue
        if _marks_events(past):
            events.append(name)
        elif name in patterns:
            column = column.fillna(patterns[name].extend(history, past, future))
            computed.append(name)
        elif frequency.dated and suggests(name, WEATHER):
            column = column.fillna(_seasonal_normal(history, past, future, frequency))
            normals.append(name)
        else:
            age, given = _age(history, past, frequency), column
            if frequency.has_weekdays:
                column = column.fillna(_weekly_routine(history, past, age, future))
            if _is_seasonal(history, past, frequency):
                column = column.fillna(_seasonal_normal(history, past, future, frequency))
                normals.append(name)
            else:
                column = column.fillna(_recent_level(history, past, age, future))
                levels.append(name)
            lapsed = given.isna() & np.isin(future.series, _lapsed(history, past, frequency))
            column = column.mask(lapsed)
            ended += [name] * bool(lapsed.any())
        columns[name] = column
    sources = {
        "Computed from the calendar or series": computed,
        "Left blank, as they mostly are": events,
        "Seasonal normals": normals,
        "Kept at their recent level": levels,
        "Left blank in series whose values have ended": ended,
    }
    notes = [f"{source}: {listed(names)}." for source, names in sources.items() if names]
    return replace(future, covariates=pd.DataFrame(columns, future.covariates.index)), notes


def _lapsed(history: Rows, values: pd.Series, frequency: Frequency) -> np.ndarray:
    """The series whose values have ended, as a dropped item's price does. They stay blank."""
    period = pd.Series(frequency.periods(history.time))
    end, last = (x.groupby(history.series).max() for x in (period, period.where(values.notna())))
    return end.index[end - last >= LEAST_RECENT].to_numpy()


def _age(history: Rows, values: pd.Series, frequency: Frequency) -> np.ndarray:
    """How long before its series' last value each one came. Below 1 is recent; NaN is missing."""
    period = pd.Series(frequency.periods(history.time)).where(values.notna())
    window = max(LEAST_RECENT, RECENT_DAYS / frequency.period_days)
    return ((period.groupby(history.series).transform("max") - period) / window).to_numpy()


def _marks_events(values: pd.Series) -> bool:
    """Text or a flag that has been mostly blank since its first value: a blank says `none`."""
    filled = values.notna().to_numpy()
    is_measure = is_numeric(values) and values.nunique() > 1
    return not is_measure and bool(filled[filled.argmax() :].mean() < 0.5)


def _recent_level(history: Rows, values: pd.Series, age: np.ndarray, future: Rows) -> pd.Series:
    """The last value where changes have lasted, as new prices do; else the typical recent one."""
    near = age < 1 + REHEARSALS / 2
    values, series, age = values[near], history.series[near], age[near]

    def guesses(since: float) -> list[pd.Series]:
        rows = (age >= since) & (age < since + 1)
        return [values[rows].groupby(series[rows]).last(), typical(values[rows], series[rows])]

    errors = np.zeros(2)
    for since in np.arange(1, REHEARSALS + 1) / 2:
        later = (age < since) & (age >= since - 0.5)
        for number, guess in enumerate(guesses(since)):
            errors[number] += _misses(values[later], guess.reindex(series[later])).sum()
    level = guesses(0)[errors.argmin()]
    overall = typical(level, np.zeros(len(level))).iloc[0]
    return level.reindex(future.series).fillna(overall).reset_index(drop=True)


def _misses(values: pd.Series, guesses: pd.Series) -> pd.Series:
    """How far off each guess is; NaN where either is missing."""
    guesses = guesses.set_axis(values.index)
    misses = (values - guesses).abs() if is_numeric(values) else (values != guesses).astype(float)
    return misses.where(values.notna() & guesses.notna())


def _is_seasonal(history: Rows, values: pd.Series, frequency: Frequency) -> bool:
    """Whether the value a year before is a far better guide than the one half a year before."""
    if not frequency.dated or frequency.seconds > YEAR_DAYS * DAY / 2:
        return False
    step = frequency.steps(history.time)
    year = frequency.steps_in(52 * WEEK)
    cell = history.series * (np.ptp(step) + year + 1) + step
    by_cell = values.groupby(cell).first()
    half, whole = (_misses(by_cell, by_cell.reindex(by_cell.index - n)) for n in (year // 2, year))
    return bool(whole.mean() < SEASONAL * half[whole.notna()].mean())


def _weekly_routine(history: Rows, values: pd.Series, age: np.ndarray, future: Rows) -> pd.Series:
    """Where a series departs from its usual value each week, such as by being shut on Sundays."""
    # The few holidays of years ago can speak for a flag, but not for a price.
    is_flag = not is_numeric(values) or values.nunique() <= 2

    def keys(rows: Rows) -> np.ndarray:
        day = day_type(rows) if is_flag else weekday_of(rows.time)
        return _series_hour(rows) * DAY_TYPES + day

    past = keys(history)
    usual = typical(values, past)
    holds = (values == usual.reindex(past).to_numpy()).groupby(past).mean() >= ROUTINE_SHARE
    otherwise = typical(values, history.series).reindex(usual.index // (24 * DAY_TYPES))
    routine = usual[holds.reindex(usual.index) & (usual != otherwise.to_numpy())]
    if not is_flag:
        routine = typical(values[age < 1], past[age < 1]).reindex(routine.index)
    return routine.reindex(keys(future)).reset_index(drop=True)


def _seasonal_normal(
    history: Rows, values: pd.Series, future: Rows, frequency: Frequency
) -> pd.Series:
    """For each week ahead, the typical value by series and hour at that time of year."""
    past = pd.DataFrame({"key": _series_hour(history), "value": values})
    known = values.notna().to_numpy()
    past, season = past[known], (history.day[known] % YEAR_DAYS).astype(int)
    keys, week = _series_hour(future), (future.day - future.day[0]) // 7
    normal = pd.Series(np.nan, range(len(future)), values.dtype)
    seasons, reach = np.unique(season), max(NORMAL_DAYS, frequency.period_days) / 2
    for number in np.unique(week):
        ahead = week == number
        distance = np.abs((seasons - future.day[ahead].mean() + 182) % YEAR_DAYS - 182)
        near = past[np.isin(season, seasons[distance <= distance.min() + reach])]
        overall = typical(near["value"], np.zeros(len(near))).iloc[0]
        by_key = typical(near["value"], near["key"].to_numpy())
        normal[ahead] = by_key.reindex(keys[ahead]).fillna(overall).to_numpy()
    return normal


def _series_hour(rows: Rows) -> np.ndarray:
    return rows.series * 24 + hour_of(rows.time)


def typical(values: pd.Series, keys: np.ndarray) -> pd.Series:
    """By key, the commonest text or the median number. It is a value seen, so codes stay codes."""
    if is_numeric(values):
        return values.groupby(keys).quantile(0.5, interpolation="lower")
    counts = values.groupby([keys, values]).size().sort_values(ascending=False, kind="stable")
    pairs = counts.index.to_frame(name=["key", "value"]).drop_duplicates("key")
    return pairs.set_index("key")["value"].astype(values.dtype)
