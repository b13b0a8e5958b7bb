"""Apply the workspace's blend to other rows: a file's, or those of a horizon."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from stackbike.blending.destination import check_destination
from stackbike.blending.intervals import check_levels, quantile_columns
from stackbike.blending.learn import learn_stack
from stackbike.blending.refits import apply_stack
from stackbike.blending.stack import Stack
from stackbike.execution.workers import Workers
from stackbike.store.fingerprint import fingerprint
from stackbike.store.project import Project
from stackbike.task.loading import load_task
from stackbike.task.submission import render, typed, write_submission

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
    if rows is None:
        horizon = horizon or project.task.settings.horizon
    task = load_task(folder, rows=rows, horizon=horizon, covariates=covariates)
    notes = list(task.notes)
    if (stack := Stack.load(project.run)) is None:
        stack = learn_stack(project)
        notes.append(f"There was no blend yet, so one was learned: CV {stack.facts['cv']:.4f}.")

    same_rows = fingerprint(task, project.folds) == project.run.folder.name
    values = apply_stack(stack, task, workers, project.run if same_rows else None).values
    frame = render(task, values, quantile_columns(task, values, stack.errors, quantiles))
    if out:
        write_submission(out, frame, task)
    frame = typed(frame, task)
    frame.attrs["notes"] = notes
    return frame
