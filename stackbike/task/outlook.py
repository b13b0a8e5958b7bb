"""Covariates that the user supplies for future rows, such as a weather forecast."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.task.columns import covariate, holiday_flags, require, times_of
from stackbike.task.future import typical
from stackbike.task.keys import joint_codes, number_labels
from stackbike.task.settings import Settings
from stackbike.task.task import Rows
from stackbike.task.vocabulary import listed


def join_outlook(
    future: Rows, series_keys: pd.DataFrame, outlook: Table, train: Table, settings: Settings
) -> tuple[Rows, str]:
    """Future rows with the covariates that the outlook has for them, and a note that says so."""
    wanted = [*settings.covariates, *filter(None, [settings.holiday_flag])]
    given = [name for name in wanted if outlook.find(name)]
    if not given:
        raise StackbikeError(
            f"{outlook.name} has none of the task's covariates ({listed(wanted) or 'none'}). "
            "Name its columns as the train file does."
        )
    keys, outlook_keys = _join_keys(future, series_keys, outlook, train, settings)
    if not (covered := np.isin(keys, outlook_keys)).any():
        raise StackbikeError(
            f"{outlook.name} has no row for the forecast's times, {future.time[0].item()} to "
            f"{future.time[-1].item()}. Give covariates for that period."
        )

    def joined(values: pd.Series) -> pd.Series:
        return typical(values, outlook_keys).reindex(keys).reset_index(drop=True)

    for name in given:
        if name == settings.holiday_flag:
            flagged = np.isin(keys, outlook_keys[holiday_flags(outlook, name)])
            future = replace(future, holiday=np.where(covered, flagged, future.holiday))
        else:
            column = {name: joined(covariate([train, outlook], name)[1])}
            future = replace(future, covariates=future.covariates.assign(**column))
    return (
        future,
        f"From {outlook.name}, for {covered.sum():,} of {len(future):,} rows: {listed(given)}.",
    )


def _join_keys(
    future: Rows, series_keys: pd.DataFrame, outlook: Table, train: Table, settings: Settings
) -> list[np.ndarray]:
    """An outlook by day holds for every hour, and one without series for every series."""
    time = times_of([train, outlook], settings)[1]
    unit = "datetime64[D]" if (time == time.astype("datetime64[D]")).all() else "datetime64[s]"
    columns = [np.concatenate([future.time, time]).astype(unit).astype(np.int64)]
    for name in filter(outlook.find, settings.series):
        ours, theirs = number_labels(
            [series_keys[name], outlook.text(require(outlook, name))]
        ).codes
        columns.append(np.concatenate([ours[future.series], theirs]))
    return np.split(joint_codes(columns), [len(future)])
