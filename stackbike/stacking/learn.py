"""Learn a stack from a run's completed trials, and measure it on days its weights never saw."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from stackbike.ensemble.weights import Blender, combine, equal_weights
from stackbike.errors import StackbikeError
from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import final_blocks
from stackbike.evaluation.naive import simple_forecasts
from stackbike.stacking.intervals import held_out_errors
from stackbike.stacking.manual import manual_weights
from stackbike.stacking.saved import is_current
from stackbike.store.project import Project
from stackbike.store.records import Candidate
from stackbike.store.stack import BEGINNING, Stack


def blendable(project: Project) -> tuple[list[Candidate], np.ndarray]:
    """The trials that today's code has scored in full, and their out-of-fold predictions."""
    if not (usable := [each for each in project.complete() if is_current(each, project)]):
        raise StackbikeError("The trials are from an earlier version. Run `stackbike blend`.")
    return usable, np.stack([project.run.oof(candidate.name) for candidate in usable])


def learn_stack(
    project: Project, weights: Mapping[str, float] | str | None = None, allow_negative: bool = False
) -> Stack:
    task, folds = project.task, project.folds
    candidates, oof = blendable(project)
    truth = Actuals.of(task, folds)
    since = np.array([BEGINNING])
    if weights is None:
        blender = Blender(allow_negative, np.array([each.raced for each in candidates]))
        blended = blender.held_out(oof, truth)
        if task.settings.past_only:
            since, schedule = _growing_weights(project, blender, oof, truth)
        else:
            schedule = blender.fit(oof, truth)[None]
    else:
        given = np.array(manual_weights(weights, candidates, allow_negative))
        schedule = np.tile(given[None, :, None], oof.shape[2])
        blended = combine(oof, schedule[0])
    blended = np.maximum(blended, task.floor)

    best = min(candidates, key=lambda each: each.score or 0)
    naive = {name: truth.score(x) for name, x in simple_forecasts(task, folds).items()}
    facts = {
        "cv": truth.score(blended),
        "cv_range": truth.score_range(blended),
        "metric": task.metric.name,
        "folds": str(folds),
        "manual": weights is not None,
        "trials": len(candidates),
        "best_single": {"name": best.name, "cv": best.score},
        "plain_mean_cv": truth.score(combine(oof, equal_weights(oof))),
        "naive": min(naive, key=naive.__getitem__),
        "naive_cv": min(naive.values()),
    }
    used = np.flatnonzero(schedule.any(axis=(0, 2)))
    members = [candidates[i].member for i in used]
    stack = Stack(members, since, schedule[:, used], facts, {})
    return replace(stack, errors=held_out_errors(task, folds, blended, stack, oof[used]))


def _growing_weights(
    project: Project, blender: Blender, oof: np.ndarray, truth: Actuals
) -> tuple[np.ndarray, np.ndarray]:
    """Weights for each test block from the out-of-fold rows before it, or else equal ones."""
    task = project.task
    starts = [task.test.time[block.held[0]] for block in final_blocks(task)]
    time = task.train.time[project.folds.rows]
    since, schedule, known = [BEGINNING], [equal_weights(oof)], 0
    for start in sorted([*starts, task.train.time[-1] + np.timedelta64(1, "s")]):
        if (earlier := time < start).sum() > known:
            known = earlier.sum()
            since.append(start)
            schedule.append(blender.fit(oof[:, earlier], truth[earlier]))
    return np.array(since), np.array(schedule)
