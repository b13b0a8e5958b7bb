"""What a run has saved, and how much of it today's folds and families can still vouch for."""

from dataclasses import replace
from typing import Any

import numpy as np

from stackbike.models.member import can_fit, up_to_date
from stackbike.store.forecasts import Forecast
from stackbike.store.project import Project
from stackbike.store.records import IMPORTED, Candidate
from stackbike.store.run import Run
from stackbike.store.stack import Stack
from stackbike.task.rows import take


def is_current(candidate: Candidate, project: Project) -> bool:
    """Whether its score and out-of-fold rows are those that today's code would give."""
    if candidate.scored_on != project.description.scored_on:
        return False
    return candidate.member.family == IMPORTED or can_fit(candidate.member)


def saved_stack(project: Project, source: Run | None = None) -> Stack | None:
    """The last blend of the project's run, or of `source`, ready for today's code to fit."""
    run = source or project.run
    if (stack := Stack.load(run)) is None:
        return None
    members = [up_to_date(member) for member in stack.members]
    then = project.description if run == project.run else run.description
    earlier = not stack.scored_on or stack.scored_on != then.scored_on
    earlier |= [each.version for each in members] != [each.version for each in stack.members]
    facts = stack.facts | ({"earlier_version": True} if earlier else {})
    return replace(stack, members=members, facts=facts)


def member_oof(project: Project, stack: Stack) -> dict[str, np.ndarray]:
    """Empty unless every member was scored on today's rows and folds."""
    current = {each.name for each in project.run.candidates() if is_current(each, project)}
    names = [member.name for member in stack.members]
    scored = all(name in current and project.run.has_arrays(f"oof/{name}") for name in names)
    return {name: project.run.oof(name) for name in names if scored}


def held_out_forecast(project: Project, stack: Stack) -> Forecast | None:
    """The stack's out-of-fold predictions: on today's folds, or else as `blend` kept them."""
    if not (oof := member_oof(project, stack)):
        return Forecast.load(project.run, "held-out")
    task, folds = project.task, project.folds
    return Forecast.of(task, take(task.train, folds.rows), task.to_raw(stack.mix(oof, task, folds)))


def score_caveat(facts: dict[str, Any]) -> str:
    """The sentence that must go with a blend's CV score, if any."""
    reasons = {
        "earlier_version": "is from an earlier version of stackbike",
        "refitted": "was measured before the data changed",
    }
    found = [reason for key, reason in reasons.items() if facts.get(key)]
    return f"The CV score {', and '.join(found)}." if found else ""
