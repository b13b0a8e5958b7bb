"""The coordinator: it plans trials, hands them to workers, and alone writes the store."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.execution.context import FitContext
from stackbike.execution.jobs import Deadline, WorkerLost, Workers, run_jobs
from stackbike.models.registry import DEFAULT, choose_spaces, load_family
from stackbike.models.spaces.space import Space
from stackbike.search.planner import Planner
from stackbike.search.portfolio import task_traits
from stackbike.search.progress import Progress
from stackbike.stacking.saved import is_current
from stackbike.store.project import Project
from stackbike.store.records import Candidate
from stackbike.store.run import Run
from stackbike.task.settings import SETTINGS_FILE
from stackbike.text import tell
from stackbike.workflows.init import initialise


def tune(
    folder: Path,
    workers: Workers,
    trials: int | None,
    deadline: Deadline,
    models: Sequence[str],
    seed: int,
) -> None:
    spaces = choose_spaces(folder, models)
    if not (folder / SETTINGS_FILE).exists():
        tell(f"{initialise(folder)}\n")
    project = Project.open(folder)
    spaces = _serving(spaces, models, project)
    stored = [each for each in project.run.candidates() if each.number is not None]
    if all(each.state == "failed" for each in stored):
        # The cause, such as a missing library, may have been mended since.
        while stored:
            project.run.remove(stored.pop())
    changed = Run.pointed_at(folder, "latest") not in (None, project.run)
    project.make_latest()
    if outdated := {each.number for each in stored if not is_current(each, project)}:
        tell(f"{len(outdated)} trials are from an earlier version, and will not guide the search.")
        stored = [_unscored(each) if each.number in outdated else each for each in stored]
    if trials is not None and len(stored) >= trials:
        tell(f"The workspace has {len(stored)} trials already. Raise --trials to add more.")
        return
    if stored:
        tell(f"Resuming after {len(stored)} trials, on {project.folds}.")
    else:
        if changed:
            tell("The data or settings have changed, so this is a new run. The old one is kept.")
        tell(f"Tuning on {len(project.task.train):,} rows, in {project.folds}.")

    workers.share(FitContext.for_trials(project.task, project.folds))
    planner = Planner(
        project, spaces, stored, seed, workers.slots, named=DEFAULT not in (models or [DEFAULT])
    )
    fresh = []
    with closing(Progress(stored, trials, deadline, project.task.metric.label)) as progress:
        for trial, result in run_jobs(workers, planner.trials(trials), deadline, not stored):
            lost = isinstance(result, WorkerLost)
            candidate, oof = (trial.failed(result), None) if lost else result
            project.add(candidate, oof)
            planner.tell(trial, candidate)
            progress.update(candidate)
            fresh.append(candidate)

    if fresh and all(each.state == "failed" for each in fresh):
        raise StackbikeError(f"All {len(fresh)} trials failed. {fresh[0].name}: {fresh[0].error}")
    if deadline.left == 0 and not stored and len(fresh) == 1:
        tell("The time limit left room for one simple model alone. Raise it for a better blend.")


def _unscored(trial: Candidate) -> Candidate:
    """It keeps its number, and `blend` scores it again."""
    return Candidate(trial.number, replace(trial.member, version=""), "pruned")


def _serving(spaces: list[Space], named: Sequence[str], project: Project) -> list[Space]:
    """A default family is left out where it does not apply. One that was named has to."""
    serving, left_out, traits = [], defaultdict(list), task_traits(project)
    for space in (each for each in spaces if each.name in named or each.portfolio(traits)):
        if not (reason := load_family(space.name, space.estimator).why_unsuited(project.task)):
            serving.append(space)
        elif space.name in named:
            raise StackbikeError(f"{space.name} cannot serve this task: {reason}")
        else:
            left_out[reason].append(space.name)
    for reason, names in left_out.items():
        tell(f"Left out {', '.join(names)}: {reason}.")
    if not serving:
        raise StackbikeError("No default family suits this task. Name families with --models.")
    return serving
