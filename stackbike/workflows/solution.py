"""The known answers that `score` is given, and the task's rows that they belong to."""

from dataclasses import replace

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table, read_table
from stackbike.task.columns import labels, require, times_of
from stackbike.task.layout import future_layout
from stackbike.task.matching import column_keys, label_key, look_up
from stackbike.task.rows import take
from stackbike.task.submission import asked_rows
from stackbike.task.task import Levels, Rows, Task
from stackbike.task.weights import read_weights, weight_column, with_all_weights


def target_columns(table: Table, task: Task) -> list[str]:
    """Named as in the train file, or else as in the sample."""
    columns = task.layout.target_columns
    if task.layout.levels and all(map(table.find, task.settings.targets)):
        columns = task.settings.targets
    names = columns if task.layout.order.ndim > 1 else task.settings.targets
    pairs = zip(columns, names, strict=True)
    return [table.find(name) or require(table, column) for column, name in pairs]


def answered_lines(solution: Table, task: Task) -> np.ndarray:
    """If none has an answer, all of them: reading those then names the first blank."""
    blank = np.all([solution.numbers(n).isna() for n in target_columns(solution, task)], axis=0)
    return np.flatnonzero(~blank | blank.all())


def rows_of_answers(solution: Table, answered: np.ndarray, task: Task) -> Rows | None:
    """Their times and series: by the submission's ids, their own columns, or their positions."""
    settings, layout, answers = task.settings, task.layout, solution.take(answered)
    ids = list(layout.ids)
    if ids and all(map(answers.find, ids)):
        lines = look_up(column_keys(answers, read_table(layout.ids), ids, settings))
        if lines.min() >= 0:
            return take(asked_rows(task), layout.order[lines].ravel())
    if all(map(answers.find, [*settings.time, *settings.series])):
        keys = [label_key(labels(answers, name), task.static[name]) for name in settings.series]
        series = look_up(keys) if keys else np.zeros(len(answers), int)
        if series.min() >= 0:
            return Rows.bare(times_of([answers], settings)[0], series)
    if not ids and len(solution) == len(layout.order):
        return take(asked_rows(task), layout.order[answered].ravel())
    return None


def lines_of_quantiles(answers: Table, task: Task, levels: Levels) -> np.ndarray:
    """For each cell of the submission, its line in the solution, or -1.

    The solution may have the submission's lines, or one for each actual value.
    """
    layout, settings = task.layout, task.settings
    rows = take(asked_rows(task), layout.order.ravel())
    keys = future_layout(rows, task.series_keys, task.frequency, settings).ids
    for ids in (layout.ids, levels.plain_ids, keys):
        if len(ids.columns) and all(map(answers.find, ids)):
            ours = read_table(ids)
            if look_up(column_keys(answers, ours, list(ids), settings)).min() >= 0:
                found = look_up(column_keys(ours, answers, list(ids), settings))
                return np.repeat(found, layout.order.size // len(found))
    raise StackbikeError(
        f"{answers.name} has rows that the task does not ask for. Give it the submission's ids, "
        "or the time and series of rows to predict."
    )


def weights_of(rows: Rows, answers: Table, lines: np.ndarray, task: Task) -> np.ndarray:
    """`lines` hold the rows' answers. A weight there outranks the test file's."""
    if weight := task.settings.weight:
        if answers.find(weight_column(weight)):
            rows = replace(rows, weight=read_weights(answers, weight)[lines])
        rows = with_all_weights(rows, task.train)
        if rows.weight is None or np.isnan(rows.weight).any():
            raise StackbikeError(
                f"Neither {answers.name} nor the test file has a weight for every row. "
                f"Add the column '{weight_column(weight)}' to one of them."
            )
    return task.row_weights(rows)
