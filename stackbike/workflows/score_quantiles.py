"""`score` for a submission of quantiles."""

from dataclasses import replace

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.evaluation.scaling import scaling_of
from stackbike.files.tables import Table, read_table
from stackbike.metrics.builtin import METRICS
from stackbike.metrics.measures import Scores, measure_quantiles
from stackbike.task.columns import require
from stackbike.task.layout import future_layout
from stackbike.task.matching import column_keys, look_up, match_rows
from stackbike.task.rows import take
from stackbike.task.submission import asked_rows, valid_numbers
from stackbike.task.task import Levels, Task
from stackbike.task.weights import read_weights, weight_column


def score_quantiles(task: Task, levels: Levels, entry: Table, answers: Table) -> Scores:
    """The solution may have the submission's lines, or one for each actual value."""
    layout, settings = task.layout, task.settings
    lines = match_rows(read_table(layout.ids), entry, list(layout.ids), settings)
    columns = [require(entry, name) for name in layout.target_columns]
    guess = valid_numbers(entry.take(lines), columns, -np.inf).reshape(layout.order.size, -1)
    found = _answer_lines(task, levels, answers)
    scored = np.flatnonzero(found >= 0)
    rows = take(asked_rows(task), layout.order.ravel()[scored])
    if settings.weight and answers.find(weight_column(settings.weight)):
        rows = replace(rows, weight=read_weights(answers, settings.weight)[found[scored]])
    if all(map(answers.find, settings.targets)):
        actual = valid_numbers(answers, list(settings.targets), -np.inf)[found[scored]]
    else:
        actual = valid_numbers(answers, list(layout.target_columns), -np.inf)
        actual = actual.reshape(len(answers), -1, len(settings.targets))
        actual = actual[found[scored], scored % actual.shape[1]]
    scaling = scaling_of(replace(task, own_metric=METRICS["mase"]), slice(None), rows.series)
    asked, weights = levels.asked.ravel()[scored], task.row_weights(rows)
    return measure_quantiles(settings.targets, actual, guess[scored], asked, weights, scaling)


def _answer_lines(task: Task, levels: Levels, answers: Table) -> np.ndarray:
    """For each cell of the submission, its line in the solution, or -1."""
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
