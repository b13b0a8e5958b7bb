"""Write an entry: from newly learned weights, or from the last blend on new history."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.execution.jobs import Workers
from stackbike.outputs.destination import check_destination
from stackbike.outputs.entry import Entry, write_entry
from stackbike.stacking.final_fits import apply_stack
from stackbike.stacking.intervals import forecast_of
from stackbike.stacking.learn import learn_stack
from stackbike.stacking.saved import held_out_forecast, is_current, saved_stack
from stackbike.store.fits import Fits
from stackbike.store.forecasts import Forecast
from stackbike.store.lock import exclusive
from stackbike.store.project import Project
from stackbike.store.run import Run
from stackbike.store.stack import Stack
from stackbike.workflows.rescore import rescore


def blend(
    folder: Path,
    workers: Workers,
    out: Path | None,
    weights: Mapping[str, float] | str | None,
    allow_negative: bool,
) -> Entry:
    project = Project.open(folder)
    check_destination(project, out)
    with exclusive(folder, "blend"):
        stack = _earlier_blend(project) if weights is None and not allow_negative else None
        if stack:
            return _enter(project, stack, workers, out, Forecast.load(project.run, "held-out"))
        rescore(project, workers)
        stack = learn_stack(project, weights, allow_negative)
        stack.facts["chosen_until"] = str(project.task.train.time[-1])
        return _enter(project, stack, workers, out, held_out_forecast(project, stack))


def _earlier_blend(project: Project) -> Stack | None:
    """Weights that an earlier version learned stand until there are more trials to learn from."""
    trials = project.complete()
    if all(is_current(each, project) for each in trials) or not (stack := saved_stack(project)):
        return None
    facts = stack.facts
    learned = facts["trials"] == len(trials) and not (facts["manual"] or facts.get("refitted"))
    return stack if learned and facts.get("earlier_version") else None


def refit(folder: Path, workers: Workers, out: Path | None) -> Entry:
    project = Project.open(folder)
    check_destination(project, out)
    source = Run.pointed_at(folder, "blended")
    if source is None or (stack := saved_stack(project, source)) is None:
        raise StackbikeError(
            "There is no blend to refit. Run `stackbike tune` and `stackbike blend`."
        )
    before, now = vars(source.description), vars(project.description)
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
    return _enter(project, stack, workers, out, Forecast.load(source, "held-out"))


def _enter(
    project: Project, stack: Stack, workers: Workers, out: Path | None, held_out: Forecast | None
) -> Entry:
    with exclusive(project.folder, "blend"):
        task = project.task
        prediction = apply_stack(stack, task, workers, Fits(project, task))
        entry = write_entry(project, stack, prediction, out)
        stack.save(project.run, project.description.scored_on)
        forecast = forecast_of(task, stack, prediction)
        replace(forecast, path=entry.shown_as, notes=list(task.notes)).save(project)
        if held_out:
            held_out.save(project, "held-out")
        project.make_latest()
        project.run.point("blended")
    return entry
