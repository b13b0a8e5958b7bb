"""From files and settings to a `Task`: the history, with the rows to predict."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.task.columns import labels
from stackbike.task.expected import fill_covariates
from stackbike.task.future import future_rows, usual_horizon
from stackbike.task.groups import count_groups, dealing_notes
from stackbike.task.history import History, read_history
from stackbike.task.joins import joined
from stackbike.task.keys import SERIES_NAMED, series_in_words
from stackbike.task.layout import file_layout, future_layout, submission_layout, with_known_values
from stackbike.task.limits import check_grid
from stackbike.task.matching import label_key, look_up
from stackbike.task.next_step import next_step_note
from stackbike.task.outlook import planned_series
from stackbike.task.plans import with_plans
from stackbike.task.reading import read_asked_rows
from stackbike.task.rows import fixed_order, take
from stackbike.task.settings import Settings
from stackbike.task.settings_file import read_settings
from stackbike.task.sources import Sources, open_sources, open_table
from stackbike.task.task import Layout, Rows, Task
from stackbike.task.vocabulary import some_of

Source: TypeAlias = Path | pd.DataFrame


class Asked(NamedTuple):
    """What the rows to predict add to a history."""

    rows: Rows
    layout: Layout
    static: pd.DataFrame
    notes: list[str]
    planned: int = 0  # how many of the train file's last rows are taken as the plan


def load_task(
    folder: Path,
    *,
    settings: Settings | None = None,
    rows: Source | None = None,
    horizon: str | None = None,
    covariates: Source | None = None,
) -> Task:
    return task_from(load_history(folder, settings), rows, horizon, covariates)


def load_history(folder: Path, settings: Settings | None = None) -> History:
    settings = settings or read_settings(folder)
    return read_history(settings, open_sources(folder, settings))


def build_task(settings: Settings, sources: Sources) -> Task:
    return task_from(read_history(settings, sources))


def task_from(
    history: History,
    rows: Source | None = None,
    horizon: str | None = None,
    covariates: Source | None = None,
) -> Task:
    """The task that the settings describe. Tasks from one history share its rows.

    `rows` takes the place of the test file. So does `horizon`, with rows that follow the history
    and take their covariates from `covariates` where it has them.
    """
    settings, sources = history.settings, history.sources
    if covariates is not None and not (horizon or settings.test):
        horizon = settings.horizon
    if (horizon and rows is not None) or (covariates is not None and not horizon):
        raise StackbikeError("Give either rows to predict, or a horizon with optional covariates.")
    is_future = rows is None and bool(horizon or sources.test is None)
    if settings.horizon == "auto":
        settings = replace(settings, horizon=_default_horizon(history, follows_plan=is_future))

    if is_future:
        outlook = None if covariates is None else _opened(covariates, "covariates")
        horizon = horizon if horizon and horizon != "auto" else settings.horizon
        asked = _future(history, horizon, outlook)
    elif rows is None:
        asked = _test_file(history)
    else:
        asked = _other_file(history, joined(_opened(rows, "rows"), sources.sides))
    groups = count_groups(history.rows.series)
    notes = [*_left_out(history, asked), *history.notes, *asked.notes]
    return Task(
        settings,
        history.rows,
        history.outcomes,
        asked.rows,
        replace(asked.layout, labelling=history.labelling),
        asked.static,
        history.frequency,
        (*notes, *dealing_notes(groups, len(asked.static))),
        history.own_metric,
        groups,
    )


def _opened(source: Source, what: str) -> Table:
    return open_table(source, f"the table of {what}" if isinstance(source, pd.DataFrame) else "")


def _default_horizon(history: History, *, follows_plan: bool) -> str:
    planned_steps = len(np.unique(history.frequency.steps(history.usage.trailing_time)))
    if follows_plan and planned_steps:
        return str(planned_steps)
    return usual_horizon(history.rows, history.frequency)


def _future(history: History, horizon: str, outlook: Table | None) -> Asked:
    static, keys, frequency = history.roster.static, history.series_keys, history.frequency
    check_grid(len(static), [history.rows.time], frequency)
    planned = planned_series(keys, history.plan if outlook is None else outlook)
    rows, ended = future_rows(history.rows, keys, history.usage.end, frequency, horizon, planned)
    rows, plans = with_plans(rows, history, outlook)
    rows, origins = fill_covariates(rows, history.rows, frequency)
    layout = future_layout(rows, keys, frequency, history.settings, history.labelling)
    return Asked(rows, layout, static, [*ended, *plans, *origins], len(history.usage.trailing))


def _test_file(history: History) -> Asked:
    settings, sources, table = history.settings, history.sources, history.sources.tables[-1]
    rows, position, static = _in_order(history, table, history.test_time)
    notes = [next_step_note(table, rows, history.frequency)] if sources.next_step else []
    layout = submission_layout(sources, position, settings)
    targets = history.outcomes[list(settings.targets)].to_numpy()
    layout, rows = with_known_values(layout, rows, history.rows, targets)
    if layout.known:
        notes.append(f"{len(layout.known.rows):,} test rows take their values from the train file.")
    return Asked(rows, layout, static, notes)


def _other_file(history: History, table: Table) -> Asked:
    settings = history.settings
    rows, position, static = _in_order(history, table, history.times_in(table))
    ids = [*filter(None, [settings.id]), *settings.row_keys]
    return Asked(rows, file_layout(table, ids, position, settings), static, [])


def _in_order(
    history: History, table: Table, time: np.ndarray
) -> tuple[Rows, np.ndarray, pd.DataFrame]:
    """The table's rows in their fixed order, each line's place among them, and Task.static."""
    series, static = history.roster.with_table(table, time)
    rows = read_asked_rows(table, time, series, history.table, history.settings)
    order = fixed_order(rows)
    rows = take(rows, order)
    check_grid(len(static), [history.rows.time, rows.time], history.frequency)
    return rows, np.argsort(order), static


def _left_out(history: History, asked: Asked) -> list[str]:
    """Notes on the rows that are no part of the history, and on series that have no others."""
    train, used, empty = history.sources.train, history.usage.used, history.usage.empty
    counts = {
        "whose target is empty": empty.sum() - asked.planned,
        "in excluded periods": (~used & ~empty).sum(),
    }
    notes = [f"Left out {count:,} row(s) {why}." for why, count in counts.items() if count]
    if asked.planned:
        notes.append(
            f"The last {asked.planned:,} row(s) have no target, and are taken as the plan."
        )
    if (keys := history.settings.series) and not used.all():
        unused = pd.DataFrame({name: labels(train, name)[~used] for name in keys}).drop_duplicates()
        lost = unused[look_up([label_key(unused[name], asked.static[name]) for name in keys]) < 0]
        if len(lost):
            names = some_of(series_in_words(lost), SERIES_NAMED, "; ")
            notes.append(f"{len(lost):,} series have no history, and get no forecast: {names}.")
    return notes
