"""`score`: compare a submission with known answers."""

from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.files.tables import Table, read_table
from stackbike.metrics.measures import Scores, measure
from stackbike.task.columns import times_of
from stackbike.task.inference.infer import load_or_infer
from stackbike.task.layout import match_rows
from stackbike.task.submission import valid_numbers
from stackbike.task.task import Task


def score(folder: Path, file: Path | pd.DataFrame, solution: Path | pd.DataFrame) -> Scores:
    """Score a file on every row of the solution. Rows are matched by their ids."""
    task, entry, answers = load_or_infer(folder), read_table(file), read_table(solution)
    settings, layout = task.settings, task.layout
    choices = (list(layout.ids.columns), [*settings.time, *settings.series])
    shared = (ids for ids in choices if all(entry.find(n) and answers.find(n) for n in ids))
    ids = next(shared, choices[0])
    rows = match_rows(answers, entry, ids, settings) if ids else np.arange(len(answers))
    floor = -np.inf if task.metric.allows_negative else 0.0
    truth, guess = (
        valid_numbers(table, _target_columns(table, task), floor) for table in (answers, entry)
    )
    weights = np.ones(len(answers))
    if task.metric.weighs_time:
        weights = task.metric.time_weights(_times(answers, ids, task), settings)
    return measure(task.metric, settings.targets, truth, guess[rows], weights)


def _target_columns(table: Table, task: Task) -> list[str]:
    names = zip(task.layout.target_columns, task.settings.targets, strict=True)
    return [table.find(target) or column for column, target in names]


def _times(table: Table, ids: list[str], task: Task) -> np.ndarray:
    if all(map(table.find, task.settings.time)):
        return times_of([table], task.settings)[0]
    lines = match_rows(table, read_table(task.layout.ids, "the test file"), ids, task.settings)
    return task.test.time[task.layout.order[lines]]
