"""Write an entry: from newly learned weights, or from the last blend on new history."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.execution.workers import Workers
from stackbike.outputs.destination import check_destination
from stackbike.outputs.entry import Entry, write_entry
from stackbike.stacking.final_fits import apply_stack
from stackbike.stacking.learn import learn_stack
from stackbike.store.lock import exclusive
from stackbike.store.project import Project
from stackbike.store.run import Run
from stackbike.store.stack import Stack


def blend(
    folder: Path,
    workers: Workers,
    out: Path | None,
    weights: Mapping[str, float] | str | None,
    allow_negative: bool,
) -> Entry:
    project = Project.open(folder)
    check_destination(project, out)
    stack = learn_stack(project, weights, allow_negative)
    return _enter(project, stack, workers, out)


def refit(folder: Path, workers: Workers, out: Path | None) -> Entry:
    project = Project.open(folder)
    check_destination(project, out)
    source = Run.last_blended(folder)
    if source is None or (stack := Stack.load(source)) is None:
        raise StackbikeError(
            "There is no blend to refit. Run `stackbike tune` and `stackbike blend`."
        )
    before, now = source.description, project.description
    for setting in ("metric", "targets", "past_only"):
        if before[setting] != now[setting]:
            raise StackbikeError(
                f"The last blend was made with {setting} = {before[setting]}, but the task now "
                f"has {now[setting]}. Run `stackbike tune` for the new task."
            )
    if source != project.run:
        # New names keep these fits apart from any trials that are tuned on the new data.
        renamed = [
            replace(m, name=f"{m.name.partition('@')[0]}@{source.folder.name[:6]}")
            for m in stack.members
        ]
        stack = replace(stack, members=renamed, facts=stack.facts | {"refitted": True})
    return _enter(project, stack, workers, out)


def _enter(project: Project, stack: Stack, workers: Workers, out: Path | None) -> Entry:
    with exclusive(project.folder, "blend"):
        prediction = apply_stack(stack, project.task, workers, project.run)
        entry = write_entry(project, stack, prediction, out)
        stack.save(project.run)
        project.make_latest()
        project.run.mark_blended()
    return entry
