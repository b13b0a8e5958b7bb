"""Forecast the last horizons of the history, each from the rows before it."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.ensemble.quantiles import INTERVAL
from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import Fold, Folds
from stackbike.evaluation.naive import simple_forecasts
from stackbike.evaluation.windows import last_windows, reach, steps_ahead
from stackbike.execution.jobs import Workers
from stackbike.outputs.backtest_summary import summarise
from stackbike.outputs.destination import check_not_an_entry
from stackbike.stacking.final_fits import apply_stack
from stackbike.stacking.intervals import blend_quantiles, quantiles_by_name
from stackbike.store.fits import Fits
from stackbike.store.forecasts import Backtest
from stackbike.store.project import Project
from stackbike.store.stack import Stack
from stackbike.task.layout import future_layout
from stackbike.task.loading import load_history, task_from
from stackbike.task.rows import take
from stackbike.task.submission import bounded, render, typed, write_submission
from stackbike.task.task import Task
from stackbike.workflows.forecast import last_blend


def backtest(
    folder: Path, workers: Workers, out: Path | None, count: int | None, horizon: str | None
) -> pd.DataFrame:
    project, steps = _opened(folder, horizon)
    check_not_an_entry(project, out)
    task = project.task
    windows = replace(project.folds, kind="forward", folds=last_windows(task, steps, count))
    stack, origin = last_blend(project, workers)

    values, quantiles = [], []
    for window in windows.folds:
        then = _as_of(task, window)
        blended = apply_stack(stack, then, workers, Fits(project, then))
        values.append(blended.values)
        quantiles.append(blend_quantiles(then, stack, blended, INTERVAL))
    simple = _simple(task, windows)
    result = Backtest(
        rows=windows.rows,
        window=windows.numbers + 1,
        ahead=steps_ahead(task, steps)[windows.rows],
        values=bounded(np.concatenate(values), task.settings),
        levels=INTERVAL,
        quantiles=bounded(np.concatenate(quantiles, axis=1), task.settings),
        simple_names=np.array(list(simple)),
        simple=np.array(list(simple.values())),
        notes=_what_was_seen(task, stack, windows.folds),
    )
    frame = _frame(task, result, out)
    result.save(project, stack)
    summary = summarise(task, result, Actuals.of(task, windows), steps)
    frame.attrs = {"notes": origin + result.notes, "summary": "\n".join([summary, *origin])}
    return frame


def _opened(folder: Path, horizon: str | None) -> tuple[Project, int]:
    """The workspace, and the steps in a window."""
    history = load_history(folder)
    task = task_from(history)
    steps = reach(task)
    if horizon or steps < 1:  # a test file may lie wholly inside the history
        steps = reach(task_from(history, horizon=horizon or task.settings.horizon))
    return Project.of(folder, task), steps


def _simple(task: Task, windows: Folds) -> dict[str, np.ndarray]:
    """A season that is longer than the history only repeats the last value, and is left out."""
    blind = replace(task, settings=replace(task.settings, one_step=False))  # as the blend is
    distinct: dict[str, np.ndarray] = {}
    for name, forecast in simple_forecasts(blind, windows).items():
        values = task.to_raw(forecast)
        if not any(np.array_equal(values, other) for other in distinct.values()):
            distinct[name] = values
    return distinct


def _as_of(task: Task, window: Fold) -> Task:
    """The task as it stood at a window's cutoff. No later target is anywhere in it."""
    outcomes = task.outcomes.iloc[window.past].reset_index(drop=True)
    train = take(task.train, window.past)
    return replace(_predicting(task, window.held), train=train, outcomes=outcomes)


def _predicting(task: Task, rows: np.ndarray) -> Task:
    test = replace(take(task.train, rows), past=None)
    layout = future_layout(
        test, task.series_keys, task.frequency, task.settings, task.layout.labelling
    )
    return replace(task, test=test, layout=layout)


def _frame(task: Task, result: Backtest, out: Path | None) -> pd.DataFrame:
    free = replace(task.settings, decimals=None, minimum=None, maximum=None)  # for actual values
    tested = _predicting(replace(task, settings=free), result.rows)
    names = [f"{target}_actual" for target in task.settings.targets]
    extra = quantiles_by_name(tested, result.levels, result.quantiles)
    extra |= dict(zip(names, task.targets[result.rows].T, strict=True))
    counts = {"window": result.window, "steps_ahead": result.ahead}
    taken = {*tested.layout.header, *extra}  # a user's column may have such a name
    counts = {f"backtest_{name}" if name in taken else name: n for name, n in counts.items()}
    frame = render(tested, result.values, extra | counts)
    if out:
        write_submission(out, frame, tested)
    return typed(frame, tested).astype(dict.fromkeys(counts, int))


def _what_was_seen(task: Task, stack: Stack, windows: tuple[Fold, ...]) -> list[str]:
    until = np.datetime64(stack.facts.get("chosen_until", task.train.time[-1]), "s")
    seen = sum(task.train.time[window.held[0]] <= until for window in windows)
    chosen = "The members, their weights and the intervals' widths were chosen on"
    if task.settings.past_only and seen and not stack.facts["manual"]:
        notes = [
            "With past_only, a window has the weights that were chosen before it. Where there are "
            "none, it has the plain mean of the starts, which may err far more than the blend."
        ]
    elif seen:
        which = "every window" if seen == len(windows) else f"{seen} of the {len(windows)} windows"
        notes = [
            f"{chosen} history that includes {which}, "
            "so errors there are likely lower than on new data."
        ]
    else:
        notes = [f"{chosen} earlier history, which includes none of these windows."]
    if any(task.train.time[each.past[-1]] >= task.train.time[each.held[0]] for each in windows):
        notes.append("Each series is cut back from its own end, so others may reach further.")
    if task.train.covariates.size:
        notes.append("Covariates have the values that really came, as if forecast without error.")
    return notes
