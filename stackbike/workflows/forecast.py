"""Apply the workspace's blend to other rows: a file's, or those of a horizon."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.execution.jobs import Workers
from stackbike.outputs.destination import check_destination
from stackbike.outputs.novelty import unfamiliar_periods
from stackbike.stacking.final_fits import apply_stack
from stackbike.stacking.intervals import caveats, check_levels, quantile_columns
from stackbike.stacking.learn import learn_stack
from stackbike.stacking.saved import saved_stack, score_caveat
from stackbike.store.entries import weights_path
from stackbike.store.fits import Fits
from stackbike.store.project import Project
from stackbike.task.loading import load_task
from stackbike.task.submission import render, typed, write_submission
from stackbike.task.task import Task
from stackbike.workflows.rescore import rescore

Source: TypeAlias = Path | pd.DataFrame


def predict_rows(
    folder: Path,
    workers: Workers,
    out: Path | None,
    quantiles: Sequence[float],
    *,
    rows: Source | None = None,
    horizon: str | None = None,
    covariates: Source | None = None,
) -> pd.DataFrame:
    """The frame's `attrs["notes"]` say what was assumed, such as where covariates came from."""
    check_levels(quantiles)
    project = Project.open(folder)
    check_destination(project, out, rows, covariates)
    if out and weights_path(out).exists():
        raise StackbikeError(f"--out {out} is an entry that `blend` wrote. Choose another name.")
    if rows is None:
        horizon = horizon or project.task.settings.horizon
    task = load_task(folder, rows=rows, horizon=horizon, covariates=covariates)
    notes = list(task.notes)
    if (stack := saved_stack(project)) is None:
        rescore(project, workers)
        stack = learn_stack(project)
        notes.append(f"There was no blend yet, so one was learned: CV {stack.facts['cv']:.4f}.")
    elif stack.facts.get("earlier_version"):
        notes.append(score_caveat(stack.facts))

    notes += [f"Unlike any in training: {line}." for line in unfamiliar_periods(task)]
    if seen := _rows_in_train(task):
        notes.append(f"{seen:,} rows are in the train file too: the fit has seen their answers.")
    if quantiles:
        notes += caveats(task, stack.errors)

    values = apply_stack(stack, task, workers, Fits(project, task)).values
    frame = render(task, values, quantile_columns(task, values, stack.errors, quantiles))
    if out:
        write_submission(out, frame, task)
    frame = typed(frame, task)
    frame.attrs["notes"] = notes
    return frame


def _rows_in_train(task: Task) -> int:
    if task.settings.past_only or task.test.time[0] > task.train.time[-1]:
        return 0
    train, test = (pd.MultiIndex.from_arrays([r.time, r.series]) for r in (task.train, task.test))
    return int(test.isin(train).sum())
