"""From files and settings to a `Task`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.files.times import is_numbered
from stackbike.metrics.builtin import METRICS
from stackbike.task import limits
from stackbike.task.absent import absent_rows, excluded, with_zero_rows
from stackbike.task.columns import covariate, holiday_flags, measurements, require, times_of
from stackbike.task.expected import fill_covariates
from stackbike.task.future import future_rows, usual_horizon
from stackbike.task.holidays import holiday_names
from stackbike.task.keys import number_series
from stackbike.task.layout import file_layout, future_layout, sample_layout
from stackbike.task.outlook import join_outlook, planned_series
from stackbike.task.rows import find_frequency, fixed_order, take
from stackbike.task.settings import SETTINGS_FILE, Settings
from stackbike.task.settings_file import read_settings
from stackbike.task.sources import Sources, open_sources, open_table
from stackbike.task.task import Layout, Rows, Task
from stackbike.task.vocabulary import ID, suggests


def load_task(
    folder: Path,
    *,
    settings: Settings | None = None,
    rows: Path | pd.DataFrame | None = None,
    horizon: str | None = None,
    covariates: Path | pd.DataFrame | None = None,
) -> Task:
    """The workspace's task.

    `rows` takes the place of the test file. So does `horizon`, with rows that follow the history
    and take their covariates from `covariates` where it has them.
    """
    settings = settings or read_settings(folder)
    if covariates is not None and not (horizon or settings.test):
        horizon = settings.horizon
    if (horizon and rows is not None) or (covariates is not None and not horizon):
        raise StackbikeError("Give either rows to predict, or a horizon with optional covariates.")
    return build_task(
        settings,
        open_sources(folder, settings),
        None if rows is None else open_table(rows, _name(rows, "the table of rows")),
        horizon,
        None
        if covariates is None
        else open_table(covariates, _name(covariates, "the table of covariates")),
    )


def _name(source: Path | pd.DataFrame, description: str) -> str:
    return description if isinstance(source, pd.DataFrame) else ""


def build_task(
    settings: Settings,
    sources: Sources,
    rows: Table | None = None,
    horizon: str | None = None,
    outlook: Table | None = None,
) -> Task:
    holiday_names(settings.country, ())  # refuses an unknown country now rather than mid-run
    to_predict = rows if rows is not None or horizon else sources.test
    tables = [sources.train] if to_predict is None else [sources.train, to_predict]
    # The test file's dates may be what tells day from month, whichever rows are predicted.
    times = times_of([*sources.tables, *([] if rows is None else [rows])], settings)
    test_time = np.concatenate([times[0][:0], *times[1 : len(sources.tables)]])
    times = [times[0], times[-1]][: len(tables)]

    outcomes, empty, used, notes = _read_outcomes(sources.train, times[0], settings)
    masks = [used, *(np.ones(len(time), dtype=bool) for time in times[1:])]
    limits.check_history(sources.train.name, times[0][used])
    (train, *given), series_keys = _read_rows(tables, times, masks, settings)
    static = _with_attributes(series_keys, tables, [train, *given], masks, settings)

    order = fixed_order(train, outcomes)
    train, outcomes = take(train, order), outcomes.iloc[order].reset_index(drop=True)
    frequency = find_frequency(train, dated=not is_numbered(sources.train, settings.time))
    every_time = np.concatenate([part.time for part in (train, *given)])
    limits.check_span(tables, times, every_time, len(series_keys), frequency)
    if settings.fill_absent:
        zeros = absent_rows(train, frequency, times[0][empty], test_time, settings)
        train, outcomes = with_zero_rows(train, outcomes, zeros)
        frequency = find_frequency(train, dated=frequency.dated)
        notes.append(f"Filled {len(zeros):,} absent rows with zero demand.")

    if settings.horizon == "auto":
        settings = replace(settings, horizon=usual_horizon(train, frequency))
    if to_predict is not None:
        order = fixed_order(given[0])
        test = take(given[0], order)
        layout = _layout(sources, rows, np.argsort(order), settings)
    else:
        end = times[0][~empty].max()
        horizon = horizon if horizon and horizon != "auto" else settings.horizon
        planned = planned_series(series_keys, outlook, settings)
        test, ended = future_rows(train, series_keys, end, frequency, horizon, settings, planned)
        notes += ended
        if outlook is not None:
            test, note = join_outlook(
                test, series_keys, outlook, sources.train, frequency, settings
            )
            notes.append(note)
        test, origins = fill_covariates(test, train, frequency)
        notes += origins
        layout = future_layout(test, series_keys, frequency, settings)
    return Task(settings, train, outcomes, test, layout, static, frequency, tuple(notes))


def _layout(
    sources: Sources, rows: Table | None, position: np.ndarray, settings: Settings
) -> Layout:
    own_id = [settings.id] if settings.id else []
    keys = [*settings.time, *settings.series]
    if rows is not None:
        return file_layout(rows, own_id + keys, position, settings)
    test = sources.tables[-1]
    if sources.sample is not None:
        return sample_layout(sources.sample, test, position, settings)
    added_id = [
        name for name in test.columns if suggests(name, ID) and not sources.train.find(name)
    ]
    return file_layout(
        test, list(filter(test.find, own_id)) or added_id[:1] or keys, position, settings
    )


def _read_outcomes(
    train: Table, time: np.ndarray, settings: Settings
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, list[str]]:
    """The outcomes of the rows in use; which rows are empty; which are in use; and notes."""
    names = [*settings.targets, *settings.parts]
    outcomes = pd.DataFrame({name: train.numbers(require(train, name)) + 0.0 for name in names})
    empty = outcomes[list(settings.targets)].isna().any(axis=1).to_numpy()
    if empty.all():
        raise StackbikeError(f"{train.name}: every row's target is empty. Check --target.")
    outage = excluded(time, settings) & ~empty
    used = ~empty & ~outage
    _check_outcomes(train, outcomes[used], settings)
    left_out = {"whose target is empty": empty.sum(), "in excluded periods": outage.sum()}
    notes = [f"Left out {count:,} row(s) {why}." for why, count in left_out.items() if count]
    return outcomes[used].reset_index(drop=True), empty, used, notes


def _check_outcomes(train: Table, outcomes: pd.DataFrame, settings: Settings) -> None:
    metric = METRICS[settings.metric]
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


def _read_rows(
    tables: list[Table], times: list[np.ndarray], used: list[np.ndarray], settings: Settings
) -> tuple[list[Rows], pd.DataFrame]:
    """The used rows of each table, in its own order, and the keys of every series."""
    keys = {
        name: [
            table.text(require(table, name))[mask] for table, mask in zip(tables, used, strict=True)
        ]
        for name in settings.series
    }
    series, series_keys = number_series(keys, [int(mask.sum()) for mask in used])
    columns = {name: covariate(tables, name) for name in settings.covariates}
    parts = []
    for number, (table, mask) in enumerate(zip(tables, used, strict=True)):
        own = {name: column[number] for name, column in columns.items()}
        covariates = pd.DataFrame(own, pd.RangeIndex(len(table)))[mask].reset_index(drop=True)
        holiday = holiday_flags(table, settings.holiday_flag)[mask]
        parts.append(Rows(times[number][mask], series[number], covariates, holiday))
    if settings.past_covariates:
        past = [measurements(tables[0], name)[used[0]] for name in settings.past_covariates]
        parts[0] = replace(parts[0], past=np.column_stack(past).astype(np.float32))
    return parts, series_keys


def _with_attributes(
    keys: pd.DataFrame,
    tables: list[Table],
    parts: list[Rows],
    used: list[np.ndarray],
    settings: Settings,
) -> pd.DataFrame:
    """Each series' latest value of each static column. Only the train file needs the column."""
    static = keys.copy()
    for name in settings.static:
        having = [tables[0], *(table for table in tables[1:] if table.find(name))]
        latest = []
        for values, rows, mask in zip(covariate(having, name), parts, used, strict=False):
            order = np.argsort(rows.time, kind="stable")
            latest.append(values[mask].iloc[order].groupby(rows.series[order]).last())
        static[name] = pd.concat(latest).groupby(level=0).first()
    return static
