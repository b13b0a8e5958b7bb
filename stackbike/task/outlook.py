"""Covariates that the user supplies for future rows, such as a weather forecast."""

from dataclasses import replace
from itertools import filterfalse, product

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.codes import determines
from stackbike.files.tables import Table
from stackbike.task.clock import LAST_REPEATED_HOUR, hour_of, weekday_of
from stackbike.task.columns import covariate_like, holiday_flags, labels, require, times_of
from stackbike.task.expected import typical
from stackbike.task.history import History
from stackbike.task.keys import SERIES_NAMED, series_in_words
from stackbike.task.matching import Key, find_labels, joint_key, label_key, look_up
from stackbike.task.settings import Settings
from stackbike.task.task import Rows
from stackbike.task.vocabulary import listed, some_of


def planned_series(series_keys: pd.DataFrame, outlook: Table | None) -> np.ndarray:
    """The series that the outlook names."""
    if outlook is None or series_keys.empty or not all(map(outlook.find, series_keys)):
        return np.empty(0, dtype=np.int64)
    found = look_up([label_key(labels(outlook, name), own) for name, own in series_keys.items()])
    return np.unique(found[found >= 0])


def unknown_series(series_keys: pd.DataFrame, outlook: Table) -> list[str]:
    """A note that names the outlook's series which the history lacks, if there are any."""
    if not (names := list(filter(outlook.find, series_keys))):
        return []
    named = pd.DataFrame({name: labels(outlook, name) for name in names}).drop_duplicates()
    unknown = named[look_up([label_key(named[name], series_keys[name]) for name in names]) < 0]
    if unknown.empty:
        return []
    skipped = some_of(series_in_words(unknown), SERIES_NAMED, "; ")
    return [f"Skipped the rows of {outlook.name} that match no series: {skipped}."]


def join_outlook(future: Rows, history: History, outlook: Table) -> tuple[Rows, str]:
    """Future rows with the covariates that the outlook has for them, and a note that says so."""
    settings, train, frequency = history.settings, history.sources.train, history.frequency
    series_keys, wanted = history.series_keys, settings.plannable
    given = [name for name in wanted if outlook.find(name)]
    if not given:
        raise StackbikeError(
            f"{outlook.name} has none of the task's covariates ({listed(wanted) or 'none'}). "
            "Name its columns as the train file does."
        )
    _require_keys(series_keys, outlook, train)
    time = times_of([train, outlook], settings)[1]
    keys, outlook_keys = _join_keys(future, series_keys, outlook, time)
    if not (covered := np.isin(keys, outlook_keys)).any():
        first, last = frequency.written(future.time[[0, -1]])
        raise StackbikeError(
            f"{outlook.name} has no row for the forecast's times, {first} to {last}"
            f"{', in any of its series' * bool(settings.series)}. Give covariates for that period."
        )
    binding = np.isin(outlook_keys, keys) & (settings.repeats != "keep")
    if frequency.subdaily:  # an early hour of a Sunday may come twice, with two values
        binding &= (weekday_of(time) < 6) | (hour_of(time) > LAST_REPEATED_HOUR)

    def joined(name: str, values: pd.Series) -> pd.Series:
        _require_agreement(outlook, name, values.where(binding), outlook_keys, settings)
        return typical(values, outlook_keys).reindex(keys).reset_index(drop=True)

    for name in given:
        if name == settings.holiday_flag:
            flagged = np.isin(keys, outlook_keys[holiday_flags(outlook, name)])
            future = replace(future, holiday=np.where(covered, flagged, future.holiday))
        else:
            column = {name: joined(name, covariate_like(train, outlook, name))}
            future = replace(future, covariates=future.covariates.assign(**column))
    return (
        future,
        f"From {outlook.name}, for {covered.sum():,} of {len(future):,} rows: {listed(given)}.",
    )


def _join_keys(future: Rows, series_keys: pd.DataFrame, outlook: Table, time: np.ndarray) -> Key:
    """An outlook by day holds for every hour, and one without series for every series."""
    unit = "datetime64[D]" if (time == time.astype("datetime64[D]")).all() else "datetime64[s]"
    keys = [(future.time.astype(unit).view(np.int64), time.astype(unit).view(np.int64))]
    for name in filter(outlook.find, series_keys):
        theirs, ours = label_key(labels(outlook, name), series_keys[name])
        keys.append((ours[future.series], theirs))
    return joint_key(keys)


def _require_keys(series_keys: pd.DataFrame, outlook: Table, train: Table) -> None:
    """Under another name, a column of series would be ignored, and its rows serve every series."""
    lacking = [key for key in series_keys if not outlook.find(key)]
    for key, column in product(lacking, filterfalse(train.find, outlook.columns)):
        if find_labels(labels(outlook, column), series_keys[key]).min() >= 0:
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
