"""`score`: compare a submission with known answers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.evaluation.scaling import scaling_of
from stackbike.files.tables import Table, read_table
from stackbike.metrics.builtin import METRICS
from stackbike.metrics.measures import Scores, measure
from stackbike.task.columns import labels, require, times_of
from stackbike.task.inference.infer import load_or_infer
from stackbike.task.matching import column_keys, label_key, look_up, match_rows
from stackbike.task.rows import take
from stackbike.task.submission import asked_rows, valid_numbers
from stackbike.task.task import Rows, Task
from stackbike.task.weights import read_weights, weight_column, with_all_weights
from stackbike.workflows.score_quantiles import score_quantiles


def score(folder: Path, file: Path | pd.DataFrame, solution: Path | pd.DataFrame) -> Scores:
    """Score a file on each row of the solution that has an answer. Rows are matched by id."""
    task, entry, answers = load_or_infer(folder), read_table(file), read_table(solution)
    settings, targets = task.settings, task.settings.targets
    blank = np.all([answers.numbers(n).isna() for n in _target_columns(answers, task)], axis=0)
    answers = answers if blank.all() else answers.take(np.flatnonzero(~blank))
    if task.layout.levels:
        return score_quantiles(task, task.layout.levels, entry, answers)
    choices = (list(task.layout.ids.columns), [*settings.time, *settings.series])
    shared = (ids for ids in choices if all(entry.find(n) and answers.find(n) for n in ids))
    ids = next(shared, choices[0])
    lines = match_rows(answers, entry, ids, settings) if ids else np.arange(len(answers))
    floor = -np.inf if task.metric.allows_negative else 0.0
    actual, guess = (
        valid_numbers(table, _target_columns(table, task), floor).reshape(-1, len(targets))
        for table in (answers, entry.take(lines))
    )
    rows = _rows_of(answers, task)
    if rows is None and (settings.weight or not task.metric.is_plain):
        raise StackbikeError(
            f"{task.metric.label} needs the time and series of each row of {answers.name}, which "
            "has ids that the test file lacks. Add the time and series columns to it."
        )
    if rows is None:
        return measure(task.metric, targets, actual, guess, np.ones(len(actual)), {})
    scalings = {
        metric: scaling_of(replace(task, own_metric=metric), slice(None), rows.series)
        for metric in (task.metric, *METRICS.values())
        if metric.weighs_series
    }
    return measure(task.metric, targets, actual, guess, task.row_weights(rows), scalings)


def _target_columns(table: Table, task: Task) -> list[str]:
    columns = task.layout.target_columns
    if task.layout.levels and all(map(table.find, task.settings.targets)):
        columns = task.settings.targets
    names = columns if task.layout.order.ndim > 1 else task.settings.targets
    pairs = zip(columns, names, strict=True)
    return [table.find(name) or require(table, column) for column, name in pairs]


def _rows_of(answers: Table, task: Task) -> Rows | None:
    """The answers' times, series and weights: by their ids, or else from their own columns."""
    settings, ids, rows = task.settings, task.layout.ids, None
    if len(ids.columns) and all(map(answers.find, ids)):
        lines = look_up(column_keys(answers, read_table(ids), list(ids), settings))
        if lines.min() >= 0:
            rows = take(asked_rows(task), task.layout.order[lines].ravel())
    if rows is None and all(map(answers.find, [*settings.time, *settings.series])):
        keys = [label_key(labels(answers, name), task.static[name]) for name in settings.series]
        series = look_up(keys) if keys else np.zeros(len(answers), int)
        if series.min() >= 0:
            rows = Rows.bare(times_of([answers], settings)[0], series)
    if rows is None or not settings.weight:
        return rows
    if len(rows) == len(answers) and answers.find(weight_column(settings.weight)):
        rows = replace(rows, weight=read_weights(answers, settings.weight))
    rows = with_all_weights(rows, task.train)
    if rows.weight is None or np.isnan(rows.weight).any():
        raise StackbikeError(
            f"Neither {answers.name} nor the test file has a weight for every row. "
            f"Add the column '{weight_column(settings.weight)}' to one of them."
        )
    return rows
