"""Read tables into rows and outcomes, in the roles that the settings give their columns."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.metrics.metric import Metric
from stackbike.task.columns import covariate_like, holiday_flags, measurements, require
from stackbike.task.groups import count_groups
from stackbike.task.settings import SETTINGS_FILE, Settings
from stackbike.task.task import Rows
from stackbike.task.weights import read_weights, weight_column


def empty_targets(train: Table, targets: tuple[str, ...]) -> np.ndarray:
    empty = np.any([train.numbers(require(train, name)).isna() for name in targets], axis=0)
    if empty.all():
        raise StackbikeError(f"{train.name}: every row's target is empty. Check --target.")
    return empty


def trailing_rows(time: np.ndarray, empty: np.ndarray) -> np.ndarray:
    """Rows with a blank target after the last known one are the plan for the future."""
    return np.flatnonzero(time > time[~empty].max(initial=time.min()))


def read_outcomes(
    train: Table, used: np.ndarray, metric: Metric, settings: Settings
) -> pd.DataFrame:
    names = [*settings.targets, *settings.parts]
    columns = {name: train.numbers(require(train, name)) for name in names}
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


def read_train_rows(train: Table, time: np.ndarray, series: np.ndarray, settings: Settings) -> Rows:
    """In the table's own order."""
    compact = count_groups(series) > 1 and settings.repeats not in ("sum", "mean")
    rows = _rows(train, time, series, train, settings, compact=compact)
    if settings.weight:
        rows = replace(rows, weight=_train_weights(train, settings.weight))
    if settings.past_covariates:
        past = [measurements(train, name, np.float32) for name in settings.past_covariates]
        rows = replace(rows, past=np.column_stack(past))
    return rows


def read_asked_rows(
    table: Table, time: np.ndarray, series: np.ndarray, train: Table, settings: Settings
) -> Rows:
    """In the table's own order. They need no weights."""
    rows = _rows(table, time, series, train, settings, compact=False)
    if settings.weight and table.find(weight_column(settings.weight)):
        return replace(rows, weight=read_weights(table, settings.weight))
    return rows


def _rows(
    table: Table,
    time: np.ndarray,
    series: np.ndarray,
    train: Table,
    settings: Settings,
    *,
    compact: bool,
) -> Rows:
    columns = {
        name: covariate_like(train, table, name, compact=compact) for name in settings.covariates
    }
    covariates = pd.DataFrame(columns, pd.RangeIndex(len(table)), copy=False)
    return Rows(time, series, covariates, holiday_flags(table, settings.holiday_flag))


def _train_weights(train: Table, weight: str) -> np.ndarray:
    values = read_weights(train, weight)
    if np.isnan(values).any() or not values.any():
        advice = "but train rows need weights, and not only 0. Fill it in, or remove `weight`."
        raise train.fault(require(train, weight_column(weight)), np.isnan(values), advice)
    return values
