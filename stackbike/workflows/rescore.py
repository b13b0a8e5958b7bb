"""Score the trials of an earlier version again, with their parameters and today's code."""

from stackbike.execution.context import FitContext
from stackbike.execution.jobs import WorkerLost, Workers, run_jobs
from stackbike.models.member import up_to_date
from stackbike.search.racing import Trial
from stackbike.stacking.saved import is_current
from stackbike.store.lock import exclusive
from stackbike.store.project import Project
from stackbike.text import counted, tell


def rescore(project: Project, workers: Workers) -> None:
    """Whoever needs out-of-fold predictions calls this first."""
    outdated = [each for each in project.complete() if not is_current(each, project)]
    if imported := [each.name for each in outdated if each.number is None]:
        tell(f"Left out until imported again, on today's folds: {', '.join(imported)}.")
    if not (before := {each.number: each for each in outdated if each.number is not None}):
        return
    tell(f"Scoring {counted(len(before), 'trial')} of an earlier version on {project.folds}.")
    trials = (Trial(n, up_to_date(c.member), {}, c.searched_until) for n, c in before.items())
    with exclusive(project.folder, "blend", wait=True):
        project.make_latest()
        workers.share(FitContext.for_trials(project.task, project.folds))
        for trial, result in run_jobs(workers, trials):
            after, oof = (trial.failed(result), None) if isinstance(result, WorkerLost) else result
            if after.error:  # its record stays, since the cause may be mended
                tell(f"{after.name} failed, and is left out: {after.error}")
            else:
                project.add(after, oof)
