"""An entry: a submission, and the weights file beside it."""

from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stackbike.files.atomic import replacing
from stackbike.files.records import write_record
from stackbike.models.registry import load_family
from stackbike.outputs.novelty import unfamiliar_periods
from stackbike.outputs.summary import summarise
from stackbike.stacking.final_fits import Blended
from stackbike.stacking.intervals import blend_quantiles, held_out_pinball
from stackbike.store.entries import entry_name, record_entry, weights_path
from stackbike.store.project import Project
from stackbike.store.records import IMPORTED
from stackbike.store.stack import Stack
from stackbike.task.submission import render, typed, write_submission
from stackbike.task.task import Task


@dataclass(frozen=True, eq=False, repr=False)
class Entry:
    path: Path
    submission: pd.DataFrame
    record: dict[str, Any]  # the weights file's content
    shown_as: str
    metric: str  # its label

    @property
    def cv(self) -> float:
        return self.record["cv"]

    @property
    def weights(self) -> pd.Series:
        return pd.Series(self.record["weights"], name="weight")

    def __repr__(self) -> str:
        files = f"{self.shown_as} and {weights_path(Path(self.shown_as))}"
        return f"{summarise(self.record, self.metric)}\n\nWrote {files}"


def write_entry(project: Project, stack: Stack, prediction: Blended, out: Path | None) -> Entry:
    folder, task = project.folder, project.task
    path = out or _unused_path(folder / "submissions")
    values, record = prediction.values, _record(task, stack, prediction)
    if levels := task.layout.levels:
        values = blend_quantiles(task, stack, prediction, levels.distinct)
        record["quantiles"] = levels.distinct.tolist()
        record["pinball_cv"] = held_out_pinball(task, stack.errors, levels.distinct)
    frame = render(task, values)
    with replacing(path) as draft:  # the CSV appears last, so it never lacks its weights file
        write_submission(draft, frame, task)
        write_record(weights_path(path), record)
    record_entry(folder, path)
    return Entry(path, typed(frame, task), record, entry_name(folder, path), task.metric.label)


def _unused_path(folder: Path) -> Path:
    paths = (folder / f"blend-{number:03d}.csv" for number in count(1))
    return next(path for path in paths if not path.exists() and not weights_path(path).exists())


def _record(task: Task, stack: Stack, prediction: Blended) -> dict[str, Any]:
    by_row = stack.weights_of(task)
    weights = _named(stack, by_row.mean(axis=0).mean(axis=1))
    family = {member.name: member.family for member in stack.members}
    families = pd.Series(weights).groupby(family).sum().sort_values(ascending=False, kind="stable")
    score = f"{task.metric.label} {stack.facts['cv']:.5f}"
    return {
        "weights": weights,
        "weights_by_family": families.round(8).to_dict(),
        **stack.facts,
        "description": f"stackbike blend of {len(weights)} models, CV {score}",
        **_what_was_used(task, stack, prediction, has_imports=IMPORTED in families),
        "period": task.frequency.period_name,
        "one_step": task.settings.one_step,
        "unfamiliar": unfamiliar_periods(task),
        "notes": task.notes,
        **_varying_weights(task, stack, by_row),
        "members": [asdict(member) for member in stack.members if member.name in weights],
    }


def _named(stack: Stack, weights: np.ndarray) -> dict[str, float]:
    order = np.argsort(-weights, kind="stable")
    return {stack.members[i].name: round(float(weights[i]), 8) for i in order if weights[i]}


def _varying_weights(task: Task, stack: Stack, by_row: np.ndarray) -> dict[str, Any]:
    """Those of each target, and of each stretch of time, where there are several."""
    found = {}
    if len(targets := task.settings.targets) > 1:
        by_target = zip(targets, by_row.mean(axis=0).T, strict=True)
        found["weights_by_target"] = {name: _named(stack, own) for name, own in by_target}
    if len(stack.since) > 1:
        since = stack.since[np.searchsorted(stack.since, task.test.time, side="right") - 1]
        found["weights_since"] = {
            str(start): _named(stack, by_row[since == start].mean(axis=(0, 2)))
            for start in np.unique(since)
        }
    return found


def _what_was_used(
    task: Task, stack: Stack, prediction: Blended, has_imports: bool
) -> dict[str, Any]:
    """None is unknown: imported files, for one, cannot show what their models saw."""
    later = _later_data(task, stack)
    in_doubt = not later and (has_imports or _may_rest_on_later_scores(task, stack))
    return {
        "used_priors": None if has_imports else prediction.used_priors,
        "used_later_data": None if in_doubt else bool(later),
        "later_data": later,
    }


def _may_rest_on_later_scores(task: Task, stack: Stack) -> bool:
    """Only weights that today's code learns are sure to ignore the folds after a test row."""
    unchecked = stack.facts["manual"] or stack.facts.get("earlier_version", False)
    return task.settings.past_only and unchecked and task.train.time[-1] > task.test.time[0]


def _later_data(task: Task, stack: Stack) -> str | None:
    """What a test row's prediction saw from after that row's time."""
    if task.settings.past_only:
        return None
    if task.train.time[-1] > task.test.time[0]:
        return "train rows that follow test rows"
    if task.frequency.slots > 1 and task.train.covariates.select_dtypes("number").size:
        return f"covariates from later in the {task.frequency.period_name}"
    own = (load_family(m.family, m.estimator) for m in stack.members if m.family != IMPORTED)
    if task.train.covariates.size and any(family.reads_ahead for family in own):
        return "covariates from later rows"
    return None
