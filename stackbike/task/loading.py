"""From files and settings to a `Task`."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.labelling import find_labelling
from stackbike.files.tables import Table
from stackbike.files.times import is_numbered
from stackbike.metrics.builtin import METRICS
from stackbike.metrics.metric import Metric
from stackbike.metrics.own import own_metric
from stackbike.task import limits
from stackbike.task.absent import absent_rows, excluded, with_zero_rows
from stackbike.task.columns import labels, times_of
from stackbike.task.expected import fill_covariates
from stackbike.task.frequency import Frequency
from stackbike.task.future import future_rows, usual_horizon
from stackbike.task.groups import count_groups, deal, dealing_notes, rows_in
from stackbike.task.holidays import holiday_names
from stackbike.task.joins import joined
from stackbike.task.keys import series_in_words
from stackbike.task.layout import file_layout, future_layout, submission_layout, with_known_values
from stackbike.task.matching import label_key, look_up
from stackbike.task.next_step import next_step_note
from stackbike.task.outlook import planned_series
from stackbike.task.plans import trailing_rows, with_plans
from stackbike.task.reading import empty_targets, read_outcomes, read_rows
from stackbike.task.repeats import merged, repeated
from stackbike.task.rows import find_frequency, fixed_order, put_in_order, take
from stackbike.task.settings import Settings
from stackbike.task.settings_file import read_settings
from stackbike.task.sources import Sources, open_sources, open_table
from stackbike.task.task import Rows, Task
from stackbike.task.vocabulary import some_of
from stackbike.task.weights import with_all_weights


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
    sources = open_sources(folder, settings)
    asked, outlook = _given(rows, "rows"), _given(covariates, "covariates")
    return build_task(settings, sources, asked, horizon, outlook)


def _given(source: Path | pd.DataFrame | None, what: str) -> Table | None:
    name = f"the table of {what}" if isinstance(source, pd.DataFrame) else ""
    return None if source is None else open_table(source, name)


def build_task(
    settings: Settings,
    sources: Sources,
    rows: Table | None = None,
    horizon: str | None = None,
    outlook: Table | None = None,
) -> Task:
    for country in (settings.country, *settings.calendars):
        holiday_names(country, ())  # refuses an unknown one now rather than mid-run
    own = _own_metric(settings, sources.folder)
    rows = None if rows is None else joined(rows, sources.sides)
    to_predict = rows if rows is not None or horizon else sources.test
    # The test file's dates may be what tells day from month, whichever rows are predicted.
    time, *later = times_of([*sources.tables, *([] if rows is None else [rows])], settings)
    test_time = later[0] if sources.test is not None else time[:0]

    empty = empty_targets(sources.train, settings.targets)
    used = ~empty & ~excluded(time, settings)
    limits.check_history(sources.train.name, time[used])
    outcomes = read_outcomes(sources.train, used, own or METRICS[settings.metric], settings)
    tables = [sources.train if used.all() else sources.train.take(np.flatnonzero(used))]
    times = [time if used.all() else time[used]]
    if to_predict is not None:
        tables.append(to_predict)
        times.append(later[-1])
    (train, *given), static = read_rows(tables, times, settings)
    keys = static[list(settings.series)]
    trailing = trailing_rows(time, empty) if to_predict is None else np.empty(0, int)
    notes = _left_out(sources.train, empty, used, len(trailing), keys)

    train, outcomes = put_in_order(train, outcomes)
    if settings.repeats in ("sum", "mean") and (count := repeated(train).sum()):
        train, outcomes = merged(train, outcomes, settings.repeats)
        notes.append(f"Took the {settings.repeats} where {count:,} row(s) repeat a time.")
    frequency = _frequency(train, dated=not is_numbered(sources.train, settings.time))
    limits.check_span(tables, times, len(static), frequency)
    if settings.fill_absent:
        zeros = absent_rows(train, frequency, time[empty], test_time, settings)
        train, outcomes = with_zero_rows(train, outcomes, with_all_weights(zeros, train))
        frequency = _frequency(train, dated=frequency.dated)
        notes.append(f"Filled {len(zeros):,} absent rows with zero demand.")

    if settings.horizon == "auto":
        planned_steps = len(np.unique(frequency.steps(time[trailing])))
        settings = replace(settings, horizon=str(planned_steps or usual_horizon(train, frequency)))
    labelling = find_labelling(sources.train, settings.time)
    if to_predict is None:
        end = time[~empty].max()
        horizon = horizon if horizon and horizon != "auto" else settings.horizon
        plan = sources.train.take(trailing) if outlook is None and len(trailing) else outlook
        planned = planned_series(keys, plan, settings)
        test, ended = future_rows(train, keys, end, frequency, horizon, planned)
        test, plans = with_plans(test, static, sources, trailing, outlook, frequency, settings)
        test, origins = fill_covariates(test, train, frequency)
        notes += [*ended, *plans, *origins]
        layout = future_layout(test, keys, frequency, settings, labelling)
    else:
        order = fixed_order(given[0])
        test, position = take(given[0], order), np.argsort(order)
        if rows is not None:
            ids = [*filter(None, [settings.id]), *settings.time, *settings.series]
            layout = file_layout(rows, ids, position, settings)
        else:
            notes += [next_step_note(to_predict, test, frequency)] if sources.next_step else []
            layout = submission_layout(sources, position, settings)
            targets = outcomes[list(settings.targets)].to_numpy()
            layout, test = with_known_values(layout, test, train, targets)
    layout = replace(layout, labelling=labelling)
    if layout.known:
        notes.append(f"{len(layout.known.rows):,} test rows take their values from the train file.")
    count = _group_count(train)
    notes += dealing_notes(count, len(static))
    return Task(settings, train, outcomes, test, layout, static, frequency, (*notes,), own, count)


def _group_count(train: Rows) -> int:
    return count_groups(len(train), int(train.series.max()) + 1)


def _frequency(train: Rows, *, dated: bool) -> Frequency:
    """Of a large panel, one group of series shows it."""
    if (count := _group_count(train)) > 1:
        some = rows_in(deal(int(train.series.max()) + 1, count) == 0, train)
        train = Rows.bare(train.time[some], train.series[some])
    return find_frequency(train, dated=dated)


def _own_metric(settings: Settings, folder: Path) -> Metric | None:
    if settings.metric in METRICS:
        return None
    metric = own_metric(settings.metric, folder)
    if settings.weight and not metric.weight_argument:
        raise StackbikeError(
            f"Rows have weights, but {settings.metric} takes none. Add an argument `weights`."
        )
    return metric


def _left_out(
    train: Table, empty: np.ndarray, used: np.ndarray, planned: int, keys: pd.DataFrame
) -> list[str]:
    """Notes on the rows that are no part of the history, and on series that have no others."""
    counts = {
        "whose target is empty": empty.sum() - planned,
        "in excluded periods": (~used & ~empty).sum(),
    }
    notes = [f"Left out {count:,} row(s) {why}." for why, count in counts.items() if count]
    if planned:
        notes.append(f"The last {planned:,} row(s) have no target, and are taken as the plan.")
    if len(keys.columns) and not used.all():
        unused = pd.DataFrame({name: labels(train, name)[~used] for name in keys}).drop_duplicates()
        lost = unused[look_up([label_key(unused[name], keys[name]) for name in keys]) < 0]
        if len(lost):
            names = some_of(series_in_words(lost), 10, "; ")
            notes.append(f"{len(lost):,} series have no history, and get no forecast: {names}.")
    return notes
