"""Read tables into rows, outcomes and series, in the roles that the settings give their columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.metrics.metric import Metric
from stackbike.task.columns import covariate, holiday_flags, labels, measurements, require
from stackbike.task.groups import count_groups
from stackbike.task.keys import number_series
from stackbike.task.settings import SETTINGS_FILE, Settings
from stackbike.task.task import Rows
from stackbike.task.weights import read_weights, weight_column


def empty_targets(train: Table, targets: tuple[str, ...]) -> np.ndarray:
    empty = np.any([train.numbers(require(train, name)).isna() for name in targets], axis=0)
    if empty.all():
        raise StackbikeError(f"{train.name}: every row's target is empty. Check --target.")
    return empty


def read_outcomes(
    train: Table, used: np.ndarray, metric: Metric, settings: Settings
) -> pd.DataFrame:
    names = [*settings.targets, *settings.parts]
    columns = {name: train.numbers(require(train, name)) + 0.0 for name in names}
    outcomes = pd.DataFrame(columns)[used]
    for name, values in outcomes.items():
        if not metric.allows_negative and (negative := values < 0).any():
            raise StackbikeError(
                f"{train.name}, line {train.line(negative.idxmax())}: '{name}' is "
                f"{values[negative].iloc[0]:g}, and {metric.label} cannot score negative values. "
                "Correct the value, or choose another metric: stackbike init --metric rmse"
            )
    if settings.parts:
        total = outcomes[list(settings.parts)].sum(axis=1, skipna=False)
        if len(wrong := outcomes.index[~np.isclose(total, outcomes[settings.targets[0]])]):
            raise StackbikeError(
                f"{train.name}, line {train.line(wrong[0])}: {' + '.join(settings.parts)} is not "
                f"{settings.targets[0]}. Correct the row, or remove `parts` from {SETTINGS_FILE}."
            )
    return outcomes.reset_index(drop=True)


def read_rows(
    tables: list[Table], times: list[np.ndarray], settings: Settings
) -> tuple[list[Rows], pd.DataFrame]:
    """The rows of the train table and of any other, each in its own order; and Task.static."""
    keys = {name: [labels(table, name) for table in tables] for name in settings.series}
    for name, (own, *others) in keys.items():
        for table, column in zip(tables[1:], others, strict=True):
            if (blank := np.asarray(column == "")).all() and (own != "").all():
                raise table.fault(require(table, name), blank, "as in every row. Fill it in.")
    series, series_keys = number_series(keys, times)
    is_large = count_groups(len(tables[0]), len(series_keys)) > 1
    compact = is_large and settings.repeats not in ("sum", "mean")
    columns = {name: covariate(tables, name, compact=compact) for name in settings.covariates}
    parts = []
    for number, table in enumerate(tables):
        own = {name: column[number] for name, column in columns.items()}
        covariates = pd.DataFrame(own, pd.RangeIndex(len(table)), copy=False)
        holiday = holiday_flags(table, settings.holiday_flag)
        weight = _weights(table, settings.weight, required=not number) if settings.weight else None
        parts.append(Rows(times[number], series[number], covariates, holiday, weight=weight))
    if settings.past_covariates:
        past = [measurements(tables[0], name) for name in settings.past_covariates]
        parts[0] = replace(parts[0], past=np.column_stack(past).astype(np.float32))
    ends = [_last_rows(rows) for rows in parts] if settings.static else []
    attributes = {name: _attribute(tables, parts, ends, name) for name in settings.static}
    return parts, series_keys.assign(**attributes)


def _weights(table: Table, weight: str, *, required: bool) -> np.ndarray | None:
    if not required:
        return read_weights(table, weight) if table.find(weight_column(weight)) else None
    values = read_weights(table, weight)
    if np.isnan(values).any() or not values.any():
        advice = "but train rows need weights, and not only 0. Fill it in, or remove `weight`."
        raise table.fault(require(table, weight_column(weight)), np.isnan(values), advice)
    return values


def _last_rows(rows: Rows, among: np.ndarray | slice = slice(None)) -> pd.Series:
    """By series, the position of its latest row."""
    return pd.Series(rows.time, copy=False)[among].groupby(rows.series[among]).idxmax()


def _attribute(
    tables: list[Table], parts: list[Rows], ends: list[pd.Series], name: str
) -> pd.Series:
    """Each series' latest value. Only the train file needs the column."""
    latest, owners = [], []
    for table, rows, end in zip(tables, parts, ends, strict=True):
        if table is tables[0] or table.find(name):
            column = require(table, name)
            filled = np.asarray(labels(table, column) != "")
            last = end if filled.all() else _last_rows(rows, filled)
            if len(last):
                latest.append(table.take(last.to_numpy(), [column]))
                owners.append(last.index)
    if not latest:
        return pd.Series(dtype=float)
    return pd.concat(covariate(latest, name)).groupby(np.concatenate(owners)).first()
