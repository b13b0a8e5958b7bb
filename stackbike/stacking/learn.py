"""Learn a stack from a run's completed trials, and measure it on rows its weights never saw."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from stackbike.ensemble.weights import Blender, combine
from stackbike.errors import StackbikeError
from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import final_blocks
from stackbike.evaluation.naive import simple_forecasts
from stackbike.models.registry import load_family
from stackbike.stacking.intervals import held_out_errors
from stackbike.stacking.manual import manual_weights
from stackbike.stacking.saved import is_current
from stackbike.store.project import Project
from stackbike.store.records import IMPORTED, Candidate, Member
from stackbike.store.stack import BEGINNING, Stack


def blendable(project: Project) -> tuple[list[Candidate], np.ndarray]:
    """The trials that today's code has scored in full, and their out-of-fold predictions."""
    if not (usable := [each for each in project.complete() if is_current(each, project)]):
        raise StackbikeError("The trials are from an earlier version. Run `stackbike blend`.")
    return usable, np.stack([project.run.oof(candidate.name) for candidate in usable])


def blender_for(candidates: list[Candidate], allow_negative: bool = False) -> Blender:
    """A family's starts are much alike, and count as the root of their number. So do its searched
    trials."""
    kinds = [(each.member.family, each.searched_until is not None) for each in candidates]
    credit = [_credit(each.member) for each in candidates] / np.sqrt(list(map(kinds.count, kinds)))
    return Blender(allow_negative, credit, np.array([searched for _, searched in kinds]))


def _credit(member: Member) -> float:
    return 1 if member.family == IMPORTED else load_family(member.family, member.estimator).credit


def learn_stack(
    project: Project, weights: Mapping[str, float] | str | None = None, allow_negative: bool = False
) -> Stack:
    task, folds = project.task, project.folds
    candidates, oof = blendable(project)
    actuals, since = Actuals.of(task, folds), np.array([BEGINNING])
    if weights is None:
        blender = blender_for(candidates, allow_negative)
        held_out = blender.held_out(oof, actuals)
        if task.settings.past_only:
            since, schedule = _growing_weights(project, candidates, oof, actuals, allow_negative)
        else:
            schedule = blender.fit(oof, actuals)[None]
    else:
        given = np.array(manual_weights(weights, candidates, allow_negative))
        schedule = np.tile(given[None, :, None], oof.shape[2])
        held_out = combine(oof, schedule[0])

    facts: dict[str, Any] = {
        "metric": task.metric.name,
        "manual": weights is not None,
        "trials": len(candidates),
    }
    facts |= _scores(project, candidates, oof, np.maximum(held_out, task.floor), actuals)
    used = np.flatnonzero(schedule.any(axis=(0, 2)))
    stack = Stack([candidates[i].member for i in used], since, schedule[:, used], facts, {})
    blended = stack.mix({candidates[i].name: oof[i] for i in used}, task, folds)
    return replace(stack, errors=held_out_errors(task, folds, blended, stack, oof[used]))


def _scores(
    project: Project,
    candidates: list[Candidate],
    oof: np.ndarray,
    blended: np.ndarray,
    actuals: Actuals,
) -> dict[str, Any]:
    """Of the blend and its yardsticks, on the folds that others can choose weights for."""
    folds, count = project.folds, len(project.folds.folds)
    scored = [fold for fold in range(count) if actuals.evidence_for(fold).any()] or range(count)
    rows = np.isin(actuals.fold, scored)
    actuals = actuals[rows]

    def best(forecasts: Mapping[str, np.ndarray]) -> tuple[float, str]:
        return min((actuals.score(values[rows]), name) for name, values in forecasts.items())

    single_cv, single = best(
        {each.name: values for each, values in zip(candidates, oof, strict=True)}
    )
    naive_cv, naive = best(simple_forecasts(project.task, folds))
    return {
        "cv": actuals.score(blended[rows]),
        "cv_range": actuals.score_range(blended[rows]),
        "folds": str(folds) if len(scored) == count else f"the last {len(scored)} of {folds}",
        "best_single": {"name": single, "cv": single_cv},
        "plain_mean_cv": actuals.score(oof.mean(axis=0)[rows]),
        "naive": naive,
        "naive_cv": naive_cv,
    }


def _growing_weights(
    project: Project,
    candidates: list[Candidate],
    oof: np.ndarray,
    actuals: Actuals,
    allow_negative: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Weights for each test block from the out-of-fold rows before it, or else equal ones. A
    searched trial waits until all that its search saw has passed."""
    task, end = project.task, project.task.train.time[-1]
    starts = [task.test.time[block.held[0]] for block in final_blocks(task)]
    starts += [task.train.time[fold.held[0]] for fold in project.folds.folds]  # for past rows
    since = np.unique([BEGINNING, *starts, end + np.timedelta64(1, "s")])
    time = task.train.time[project.folds.rows]
    chosen = np.array([each.searched_until or "NaT" for each in candidates], "datetime64[s]")
    if not np.isnat(chosen).any():
        raise StackbikeError(
            "past_only needs a completed start for the earliest rows, but all failed. "
            "Mend what `stackbike status` shows, or add a family with `tune --models`."
        )
    schedule = np.zeros((len(since), len(candidates), oof.shape[2]))
    for weights, start in zip(schedule, since, strict=True):
        ready, earlier = np.isnat(chosen) | (np.minimum(chosen, end) < start), time < start
        blender = blender_for(list(compress(candidates, ready)), allow_negative)
        weights[ready] = blender.fit(oof[ready][:, earlier], actuals[earlier])
    changes = np.append(True, (schedule[1:] != schedule[:-1]).any(axis=(1, 2)))
    return since[changes], schedule[changes]
