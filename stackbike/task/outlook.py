"""Covariates that the user supplies for future rows, such as a weather forecast."""

from dataclasses import replace
from itertools import filterfalse, product

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.task.clock import hour_of, weekday_of
from stackbike.task.columns import covariate, holiday_flags, require, times_of
from stackbike.task.expected import typical
from stackbike.task.frequency import Frequency
from stackbike.task.keys import determines, joint_codes, number_labels
from stackbike.task.settings import Settings
from stackbike.task.task import Rows
from stackbike.task.vocabulary import listed

LAST_REPEATED_HOUR = 3  # clocks go back on a Sunday, no later than this


def planned_series(
    series_keys: pd.DataFrame, outlook: Table | None, settings: Settings
) -> np.ndarray:
    """The series that the outlook names."""
    if outlook is None or not settings.series or not all(map(outlook.find, settings.series)):
        return np.empty(0, dtype=np.int64)
    columns = [np.concatenate(_labels(series_keys, outlook, name)) for name in settings.series]
    ours, theirs = np.split(joint_codes(columns), [len(series_keys)])
    return np.flatnonzero(np.isin(ours, theirs))


def join_outlook(
    future: Rows,
    series_keys: pd.DataFrame,
    outlook: Table,
    train: Table,
    frequency: Frequency,
    settings: Settings,
) -> tuple[Rows, str]:
    """Future rows with the covariates that the outlook has for them, and a note that says so."""
    wanted = [*settings.covariates, *filter(None, [settings.holiday_flag])]
    given = [name for name in wanted if outlook.find(name)]
    if not given:
        raise StackbikeError(
            f"{outlook.name} has none of the task's covariates ({listed(wanted) or 'none'}). "
            "Name its columns as the train file does."
        )
    _require_keys(series_keys, outlook, train, settings)
    time = times_of([train, outlook], settings)[1]
    keys, outlook_keys = _join_keys(future, series_keys, outlook, time, settings)
    if not (covered := np.isin(keys, outlook_keys)).any():
        first, last = frequency.written(future.time[[0, -1]])
        raise StackbikeError(
            f"{outlook.name} has no row for the forecast's times, {first} to {last}"
            f"{', in any of its series' * bool(settings.series)}. Give covariates for that period."
        )
    binding = np.isin(outlook_keys, keys) & (settings.repeats != "keep")
    if frequency.subdaily:
        binding &= (weekday_of(time) < 6) | (hour_of(time) > LAST_REPEATED_HOUR)

    def joined(name: str, values: pd.Series) -> pd.Series:
        _require_agreement(outlook, name, values.where(binding), outlook_keys, settings)
        return typical(values, outlook_keys).reindex(keys).reset_index(drop=True)

    for name in given:
        if name == settings.holiday_flag:
            flagged = np.isin(keys, outlook_keys[holiday_flags(outlook, name)])
            future = replace(future, holiday=np.where(covered, flagged, future.holiday))
        else:
            column = {name: joined(name, covariate([train, outlook], name)[1])}
            future = replace(future, covariates=future.covariates.assign(**column))
    return (
        future,
        f"From {outlook.name}, for {covered.sum():,} of {len(future):,} rows: {listed(given)}.",
    )


def _join_keys(
    future: Rows, series_keys: pd.DataFrame, outlook: Table, time: np.ndarray, settings: Settings
) -> list[np.ndarray]:
    """An outlook by day holds for every hour, and one without series for every series."""
    unit = "datetime64[D]" if (time == time.astype("datetime64[D]")).all() else "datetime64[s]"
    columns = [np.concatenate([future.time, time]).astype(unit).astype(np.int64)]
    for name in filter(outlook.find, settings.series):
        ours, theirs = _labels(series_keys, outlook, name)
        columns.append(np.concatenate([ours[future.series], theirs]))
    return np.split(joint_codes(columns), [len(future)])


def _labels(
    series_keys: pd.DataFrame, outlook: Table, key: str, column: str = ""
) -> list[np.ndarray]:
    return number_labels([series_keys[key], outlook.text(require(outlook, column or key))]).codes


def _require_keys(
    series_keys: pd.DataFrame, outlook: Table, train: Table, settings: Settings
) -> None:
    """Under another name, a column of series would be ignored, and its rows serve every series."""
    lacking = [key for key in settings.series if not outlook.find(key)]
    for key, column in product(lacking, filterfalse(train.find, outlook.columns)):
        ours, theirs = _labels(series_keys, outlook, key, column)
        if np.isin(theirs, ours).all():
            raise StackbikeError(
                f"{outlook.name} has no column '{key}', but its '{column}' holds the same values. "
                f"Rename it to '{key}', or remove it if the rows serve every series."
            )


def _require_agreement(
    outlook: Table, name: str, values: pd.Series, keys: np.ndarray, settings: Settings
) -> None:
    if determines(keys, values):
        return
    differs = (values.notna() & (values != values.groupby(keys).transform("first"))).to_numpy()
    earlier = np.flatnonzero((keys == keys[differs.argmax()]) & values.notna())[0]
    lacking = [key for key in settings.series if not outlook.find(key)]
    fix = f"Add the series column {listed(lacking)}." if lacking else "Keep one of the two rows."
    problem = f"but line {outlook.line(earlier)} has another value for the same time. {fix}"
    raise outlook.fault(require(outlook, name), differs, problem)
