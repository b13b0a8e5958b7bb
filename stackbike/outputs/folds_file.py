"""`folds.csv`: the periods that each fold fits on and predicts."""

from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import Folds
from stackbike.files.atomic import write_text
from stackbike.files.tables import read_table
from stackbike.files.times import read_times
from stackbike.outputs.novelty import period_start
from stackbike.task.columns import require
from stackbike.task.keys import tidy
from stackbike.task.submission import as_text
from stackbike.task.task import Task


def write_folds(path: Path, task: Task, folds: Folds) -> None:
    plan = _plan(task, folds)
    plan["date"] = task.frequency.written(plan["date"].to_numpy())
    write_text(path, plan.to_csv(index=False, lineterminator="\n"))


def check_folds(path: Path, task: Task, folds: Folds) -> None:
    """Folds that hold out the same rows may still learn from different ones."""
    table, ours = read_table(path), _plan(task, folds)
    names = [name for name in ours if name != "date" and (name != "series" or table.find(name))]
    theirs = pd.DataFrame({name: tidy(table.text(require(table, name))) for name in names})
    dates = read_times([table], [require(table, "date")], date_order=task.settings.date_order)[0]
    theirs["date"] = period_start(task.frequency, dates)
    if _contents(theirs) != _contents(ours):
        raise StackbikeError(
            f"{path}: these folds fit on, or hold out, other {task.frequency.period_name}s than "
            f"this workspace's {folds}. Both sides need the same train file, test file, fold "
            "settings and version of stackbike."
        )


def _plan(task: Task, folds: Folds) -> pd.DataFrame:
    """It names the series only where a fold takes a period of some and not of others."""
    rows = pd.DataFrame({"date": period_start(task.frequency, task.train.time)})
    uses = [
        (number, use, own)
        for number, fold in enumerate(folds.folds, start=1)
        for use, own in (("fit", fold.past), ("predict", fold.held))
    ]
    if any(rows["date"].isin(rows["date"].iloc[own]).sum() > len(own) for _, _, own in uses):
        names = np.array([as_text(name) for name in task.series_names])
        rows["series"] = names[task.train.series]
    plan = pd.concat(rows.iloc[own].drop_duplicates().assign(fold=n, use=u) for n, u, own in uses)
    return plan[["fold", "date", "use", *rows.columns[1:]]]


def _contents(plan: pd.DataFrame) -> set[frozenset[tuple]]:
    """Whatever the folds are called."""
    lines = plan[sorted(plan.columns.drop("fold"))].groupby(plan["fold"].to_numpy())
    return {frozenset(fold.itertuples(index=False, name=None)) for _, fold in lines}
