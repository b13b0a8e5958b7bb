"""Apply the workspace's blend to other rows: a file's, or those of a horizon."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.execution.jobs import Workers
from stackbike.outputs.destination import check_not_an_entry
from stackbike.outputs.novelty import unfamiliar_periods
from stackbike.stacking.final_fits import Blended, apply_stack
from stackbike.stacking.intervals import caveats, check_levels, forecast_of, quantiles_by_name
from stackbike.stacking.learn import learn_stack
from stackbike.stacking.saved import held_out_forecast, saved_stack, score_caveat
from stackbike.stacking.totals import Totals, add_up, grouping_columns
from stackbike.store.entries import entry_name
from stackbike.store.fits import Fits
from stackbike.store.project import Project
from stackbike.store.stack import Stack
from stackbike.task.loading import Source, load_history, task_from
from stackbike.task.submission import render, typed, write_submission
from stackbike.task.surroundings import lacking_surroundings, with_surroundings
from stackbike.task.task import Task
from stackbike.workflows.rescore import rescore


def predict_rows(
    folder: Path,
    workers: Workers,
    out: Path | None,
    quantiles: Sequence[float],
    *,
    rows: Source | None = None,
    horizon: str | None = None,
    covariates: Source | None = None,
    by: Sequence[str] | None = None,
) -> pd.DataFrame:
    """The frame's `attrs["notes"]` say what was assumed, such as where covariates came from."""
    check_levels(quantiles)
    own, task = _tasks(folder, rows, horizon, covariates)
    project = Project.of(folder, own)
    check_not_an_entry(project, out, rows, covariates)
    keys = None if by is None else grouping_columns(task, by)
    stack, origin = last_blend(project, workers)
    notes = [*task.notes, *(f"Unlike any in training: {x}." for x in unfamiliar_periods(task))]
    if seen := _rows_in_train(task):
        notes.append(f"{seen:,} rows are in the train file too: the fit has seen their answers.")
    if quantiles:
        notes += caveats(task, stack.errors)

    if rows is None:
        blended = apply_stack(stack, task, workers, Fits(project, task))
    else:
        widened, asked = with_surroundings(task, own)
        notes += lacking_surroundings(task, widened, own)
        blended = _only(asked, apply_stack(stack, widened, workers, Fits(project, widened)))
    forecast, levels = forecast_of(task, stack, blended, quantiles), np.unique(quantiles)
    shown = Totals(task, forecast.values, forecast.quantiles[np.isin(forecast.levels, levels)])
    if keys is not None:
        held_out = held_out_forecast(project, stack) if quantiles else None
        shown = add_up(task, forecast.values, keys, levels, stack, held_out)
        notes += [*shown.notes, *_bias_of_totals(task)]
    frame = render(shown.task, shown.values, quantiles_by_name(task, levels, shown.quantiles))
    if out:
        write_submission(out, frame, shown.task)
    if out or rows is None:
        path = entry_name(folder, out) if out else ""
        replace(forecast, path=path, notes=notes).save(project)
    frame = typed(frame, shown.task)
    if isinstance(rows, pd.DataFrame):
        frame.index = rows.index
    frame.attrs["notes"] = origin + notes
    return frame


def _tasks(
    folder: Path, rows: Source | None, horizon: str | None, covariates: Source | None
) -> tuple[Task, Task]:
    """The workspace's own task and the one that is asked for, from one reading of the history."""
    history = load_history(folder)
    own = task_from(history)
    if rows is None:
        horizon = horizon or own.settings.horizon
        if covariates is None and not own.settings.test and horizon == own.settings.horizon:
            return own, own
    return own, task_from(history, rows, horizon, covariates)


def _only(rows: np.ndarray, blended: Blended) -> Blended:
    members = []
    for each in blended.members:
        quantiles = each.quantiles[:, rows] if len(each.levels) else each.quantiles
        members.append(replace(each, values=each.values[rows], quantiles=quantiles))
    return Blended(blended.values[rows], members)


def last_blend(project: Project, workers: Workers) -> tuple[Stack, list[str]]:
    """It is learned for the occasion if there is none. The notes say where it came from."""
    if stack := saved_stack(project):
        return stack, [score_caveat(stack.facts)] if stack.facts.get("earlier_version") else []
    rescore(project, workers)
    stack = learn_stack(project)
    return stack, [f"There was no blend yet, so one was learned: CV {stack.facts['cv']:.4f}."]


def _bias_of_totals(task: Task) -> list[str]:
    if task.metric.point == "mean":
        return []
    return [
        f"The metric aims at each series' {task.metric.point}, so totals of small or "
        "skewed counts run low. For totals, run init --metric rmse, and tune."
    ]


def _rows_in_train(task: Task) -> int:
    if task.settings.past_only or task.test.time[0] > task.train.time[-1]:
        return 0
    train, test = (pd.MultiIndex.from_arrays([r.time, r.series]) for r in (task.train, task.test))
    return int(test.isin(train).sum())
