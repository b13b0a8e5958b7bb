"""Totals of a forecast by series keys, with quantiles of their own.

A total is treated as a series in its own right: its noise is measured on the summed history, and
checked against the summed held-out errors. Both show how the series move together.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import Fold
from stackbike.files.codes import first_rows, joint_codes
from stackbike.stacking.intervals import Stored, errors_of, quantiles_without_members
from stackbike.stacking.saved import held_out_forecast
from stackbike.stacking.situations import Opinion
from stackbike.store.forecasts import Forecast
from stackbike.store.project import Project
from stackbike.store.stack import Stack
from stackbike.task.aggregates import total_label
from stackbike.task.groups import of_series
from stackbike.task.layout import future_layout
from stackbike.task.matching import look_up
from stackbike.task.submission import bounded
from stackbike.task.task import Rows, Task
from stackbike.task.vocabulary import listed


@dataclass(frozen=True, eq=False)
class Totals:
    task: Task  # its series are the totals, and its test rows are those of `values`
    values: np.ndarray  # rows by targets
    quantiles: np.ndarray  # values for each level
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class _Summed:
    """Two views of one task, and for each row of the parts, its position among the totals'."""

    parts: Task
    totals: Task
    train_cell: np.ndarray  # -1 for a row that counts in no total
    test_cell: np.ndarray


def grouping_columns(task: Task, by: Sequence[str]) -> list[str]:
    """The series keys and static attributes of those names. None at all is the grand total."""
    known = {name.casefold(): name for name in task.static.columns}
    wanted = [name.strip() for name in by if name.strip()]
    if unknown := [name for name in wanted if name.casefold() not in known]:
        choices = f"Choose among {listed(list(known.values()))}, or give" if known else "Give"
        raise StackbikeError(
            f"--by {unknown[0]}: that is no series key or static column. "
            f"{choices} --by '' for the grand total."
        )
    return list(dict.fromkeys(known[name.casefold()] for name in wanted))


def add_up(
    task: Task,
    values: np.ndarray,
    by: list[str],
    levels: np.ndarray,
    stack: Stack,
    held_out: Forecast | None,
) -> Totals:
    """`values` are the stack's forecast of the task's test rows, and `held_out` of its folds."""
    parts, notes = _parts(task, by)
    values = values[parts[task.test.series]]
    task = replace(of_series(task, parts), group_count=task.group_count)
    summed, errors = _summed(task, by), Stored()
    if held_out:
        sample = _with_errors(task, held_out)
        errors = _errors(summed if sample is task else _summed(sample, by), stack, held_out)
    sums = _sums(summed.test_cell, bounded(values, task.settings))
    quantiles = quantiles_without_members(summed.totals, sums, errors, levels)
    return Totals(summed.totals, sums, quantiles, notes)


def add_up_kept(
    project: Project, stack: Stack, forecast: Forecast, groupings: list[list[str]]
) -> list[Totals]:
    """The same for a forecast that was written earlier, of those series that the task has."""
    task = project.task
    series = pd.Index(task.series_names).get_indexer(forecast.series)
    known = series >= 0
    cells = pd.DataFrame(forecast.values[known]).groupby([forecast.time[known], series[known]])
    values = cells.mean()
    time, series = (values.index.get_level_values(level).to_numpy() for level in (0, 1))
    holiday = np.isin(time, task.test.time[task.test.holiday])
    task = replace(task, test=replace(Rows.bare(time, series), holiday=holiday))
    held_out = held_out_forecast(project, stack) if groupings else None
    return [
        add_up(task, values.to_numpy(), by, forecast.levels, stack, held_out) for by in groupings
    ]


def _parts(task: Task, by: list[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Marks the series to add up. One that is the total of the others would count them twice."""
    parts, notes = np.ones(len(task.static), bool), []
    for key in (key for key in task.series_keys if key not in by):
        if (label := total_label(task, key)) is None:
            continue
        if (rest := parts & (task.static[key] != label).to_numpy())[task.test.series].any():
            parts = rest
            notes.append(f"The totals leave out {key} '{label}', which is the sum of the others.")
    return parts, tuple(notes)


def _with_errors(task: Task, held_out: Forecast) -> Task:
    """A large panel has errors for a sample of series, to set against the sample's own totals."""
    sampled = pd.Index(task.series_names).isin(held_out.series)
    is_sample = task.group_count > 1 and sampled[task.test.series].any()
    return of_series(task, sampled) if is_sample else task


def _summed(task: Task, by: list[str]) -> _Summed:
    group, keys = groups(task, by)
    # A series that has ended is no part of the total to come.
    counted = np.flatnonzero(np.isin(task.train.series, task.test.series))
    counted = counted if len(counted) else np.arange(len(task.train))
    train_cell = np.full(len(task.train), -1)
    train, train_cell[counted] = _merged(task.train, group, counted)
    test, test_cell = _merged(task.test, group, slice(None))
    settings = replace(
        task.settings, series=tuple(by), static=(), parts=(), minimum=None, maximum=None
    )
    if settings.calendar_by not in by:
        settings = replace(settings, calendar_by=None, calendars={})
    outcomes = _sums(train_cell[counted], task.targets[counted])
    layout = future_layout(test, keys, task.frequency, settings, task.layout.labelling)
    totals = replace(
        task,
        settings=settings,
        train=train,
        outcomes=pd.DataFrame(outcomes, columns=settings.targets),
        test=test,
        layout=layout,
        static=keys,
        group_count=1,
    )
    return _Summed(task, totals, train_cell, test_cell)


def groups(task: Task, by: list[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """Each series' total, and each total's keys as text."""
    columns = [task.static[name] for name in by]
    # Keys keep the order that the series have, in which store 10 follows store 9.
    group = pd.factorize(joint_codes([np.zeros(len(task.static)), *columns]))[0]
    keys = task.static[by].iloc[np.unique(group, return_index=True)[1]].reset_index(drop=True)
    for name in keys.select_dtypes("number"):
        keys[name] = keys[name].map("{:.15g}".format, na_action="ignore")
    return group, keys.fillna("").astype("str")


def _merged(rows: Rows, group: np.ndarray, counted: np.ndarray | slice) -> tuple[Rows, np.ndarray]:
    """A row for each time and total, and each old row's position among them."""
    time, total = rows.time[counted], group[rows.series[counted]]
    first = first_rows(cell := joint_codes([time, total]))
    merged = Rows.bare(time[first], total[first])
    return replace(merged, holiday=np.bincount(cell, rows.holiday[counted]) > 0), cell


def _sums(cell: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(cell, column) for column in values.T])


def train_rows_of(held_out: Forecast, task: Task) -> np.ndarray:
    """Each held-out row's position in the history, or -1: the data may have changed since."""
    series = pd.Index(task.series_names).get_indexer(held_out.series)
    times = held_out.time.view(np.int64), task.train.time.view(np.int64)
    return look_up([times, (series, task.train.series)])


def _errors(summed: _Summed, stack: Stack, held_out: Forecast) -> Stored:
    """The held-out errors of the totals, on the folds that the stack was scored on."""
    sizes = stack.errors.get("fold_sizes", np.empty(0))
    if sizes.sum() != len(held_out.time):  # an earlier version cut the folds
        return {}
    found, totals = train_rows_of(held_out, summed.parts), summed.totals
    cell = np.where(found >= 0, summed.train_cell[found], -1)
    errors = summed.parts.targets[found] - held_out.values
    folds, forecasts = [], []
    for rows in np.split(np.arange(len(cell)), np.cumsum(sizes)[:-1]):
        rows = rows[cell[rows] >= 0]
        held, place = np.unique(cell[rows], return_inverse=True)
        past = _past_of(totals, held, bool(stack.errors["in_order"]))
        if len(held) and len(past):
            folds.append(Fold(past, held))
            forecasts.append(totals.targets[held] - _sums(place, errors[rows]))
    return errors_of(totals, folds, Opinion.alone(np.concatenate(forecasts))) if folds else {}


def _past_of(task: Task, held: np.ndarray, in_order: bool) -> np.ndarray:
    """The other train rows; or in order, those before the first held one of their series."""
    rows, series = np.arange(len(task.train)), task.train.series
    if not in_order:
        return np.delete(rows, held)
    start = np.full(len(task.static), len(rows))
    np.minimum.at(start, series[held], held)
    return rows[rows < start[series]]
