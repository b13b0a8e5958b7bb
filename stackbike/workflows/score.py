"""`score`: compare a submission with known answers."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.evaluation.scaling import scaling_of
from stackbike.files.tables import Table, read_table
from stackbike.metrics.builtin import METRICS
from stackbike.metrics.measures import Scores, measure, measure_quantiles
from stackbike.metrics.metric import Metric, Scaling
from stackbike.task.columns import require
from stackbike.task.inference.infer import load_or_infer
from stackbike.task.matching import match_rows
from stackbike.task.rows import take
from stackbike.task.submission import asked_rows, valid_numbers
from stackbike.task.task import Levels, Rows, Task
from stackbike.workflows.solution import (
    answered_lines,
    lines_of_quantiles,
    rows_of_answers,
    target_columns,
    weights_of,
)


def score(folder: Path, file: Path | pd.DataFrame, solution: Path | pd.DataFrame) -> Scores:
    """Score a file on each row of the solution that has an answer."""
    task, entry, known = load_or_infer(folder), read_table(file), read_table(solution)
    answered = answered_lines(known, task)
    if task.layout.levels:
        return _score_quantiles(task, task.layout.levels, entry, known.take(answered))
    return _score_points(task, entry, known, answered)


def _score_points(task: Task, entry: Table, solution: Table, answered: np.ndarray) -> Scores:
    answers, targets = solution.take(answered), task.settings.targets
    floor = -np.inf if task.metric.allows_negative else 0.0
    actual, guess = (
        valid_numbers(table, target_columns(table, task), floor).reshape(-1, len(targets))
        for table in (answers, entry.take(_entry_lines(task, entry, solution, answered)))
    )
    if (rows := rows_of_answers(solution, answered, task)) is None:
        if task.settings.weight or not task.metric.is_plain:
            raise StackbikeError(
                f"{task.metric.label} needs the time and series of each row of {answers.name}, "
                "which has ids that the test file lacks. Add the time and series columns to it."
            )
        return measure(task.metric, targets, actual, guess, np.ones(len(actual)), {})
    lines = np.arange(len(answers)).repeat(len(rows) // len(answers))  # a wide line has many rows
    weights = weights_of(rows, answers, lines, task)
    scalings = {each: _scaling(each, task, rows) for each in METRICS.values() if each.weighs_series}
    return measure(task.metric, targets, actual, guess, weights, scalings)


def _entry_lines(task: Task, entry: Table, solution: Table, answered: np.ndarray) -> np.ndarray:
    """The line that predicts each answer: by id, by time and series, or else by position."""
    settings = task.settings
    ids, keys = list(task.layout.ids), [*settings.time, *settings.series]

    def both_have(names: list[str]) -> bool:
        return bool(names) and all(entry.find(name) and solution.find(name) for name in names)

    if both_have(keys) and not both_have(ids):
        ids = keys
    if ids:
        return match_rows(solution.take(answered), entry, ids, settings)
    if len(entry) != len(solution):
        raise StackbikeError(
            f"{entry.name} has {len(entry):,} rows and {solution.name} has {len(solution):,}. "
            "Without ids they are matched line for line, so give them the same rows."
        )
    return answered


def _score_quantiles(task: Task, levels: Levels, entry: Table, answers: Table) -> Scores:
    layout, targets = task.layout, task.settings.targets
    entry = entry.take(match_rows(read_table(layout.ids), entry, list(layout.ids), task.settings))
    columns = [require(entry, name) for name in layout.target_columns]
    guess = valid_numbers(entry, columns, -np.inf).reshape(layout.order.size, -1)
    found = lines_of_quantiles(answers, task, levels)
    scored = np.flatnonzero(found >= 0)
    rows, lines = take(asked_rows(task), layout.order.ravel()[scored]), found[scored]
    names = targets if all(map(answers.find, targets)) else layout.target_columns
    actual = valid_numbers(answers, list(names), -np.inf).reshape(len(answers), -1, len(targets))
    return measure_quantiles(
        targets,
        actual[lines, scored % actual.shape[1]],
        guess[scored],
        levels.asked.ravel()[scored],
        weights_of(rows, answers, lines, task),
        _scaling(METRICS["mase"], task, rows),
    )


def _scaling(metric: Metric, task: Task, rows: Rows) -> Scaling:
    return scaling_of(replace(task, own_metric=metric), slice(None), rows.series)
