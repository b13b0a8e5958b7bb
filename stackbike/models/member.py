"""A member is one configuration of a family. It predicts all targets of a split."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from stackbike.features.events import EventEffects, event_effects
from stackbike.features.problem import Problem, Split
from stackbike.models.registry import load_family
from stackbike.store.records import IMPORTED, Member


@dataclass(frozen=True, eq=False)
class Target:
    """One target's problem and its parts', as they are and with holiday effects taken out."""

    whole: Problem
    parts: list[Problem]

    @cached_property
    def events(self) -> EventEffects:
        return event_effects(self.whole, self.parts)

    @cached_property
    def ordinary(self) -> "Target":
        if not self.events.past.any() and not self.events.future.any():
            return self

        def without_events(problem: Problem) -> Problem:
            revealed = problem.revealed
            if revealed is not None:
                revealed = _shift(problem, revealed, -self.events.future)
            return replace(
                problem,
                demand=_shift(problem, problem.demand, -self.events.past),
                revealed=revealed,
            )

        return Target(without_events(self.whole), [without_events(part) for part in self.parts])


def _shift(problem: Problem, raw: np.ndarray, effect: np.ndarray) -> np.ndarray:
    return np.where(effect == 0, raw, problem.from_link(problem.to_link(raw) + effect))


def make_targets(
    split: Split, outcomes: np.ndarray, revealed: np.ndarray | None = None
) -> list[Target]:
    """`outcomes` has the past rows' targets, then their parts; `revealed` has the future rows'."""
    problems = [
        Problem(split, outcomes[:, i].copy(), None if revealed is None else revealed[:, i].copy())
        for i in range(outcomes.shape[1])
    ]
    count = len(split.timeline.settings.targets)
    return [Target(problem, problems[count:]) for problem in problems[:count]]


def predict(member: Member, targets: list[Target]) -> np.ndarray:
    """Future rows by targets, in the metric's scale."""
    return np.column_stack([_predict_one(member, target) for target in targets]).astype(np.float32)


def uses_priors(member: Member, targets: list[Target]) -> bool:
    adjusted = not load_family(member.family, member.estimator).sees_events
    return adjusted and any(target.events.used_priors for target in targets)


def _predict_one(member: Member, target: Target) -> np.ndarray:
    family = load_family(member.family, member.estimator)
    seen = target if family.sees_events else target.ordinary
    whole = target.whole
    raw = np.zeros(len(whole.split.future))
    for problem in seen.parts if member.params.get("parts") and seen.parts else [seen.whole]:
        values = family.predict(problem, member.params, member.seed)
        if not np.isfinite(values).all():
            raise ArithmeticError("the model predicted values that are not finite")
        values = whole.metric.from_scale(values)
        raw += np.maximum(values, 0) if problem.multiplicative else values
    if not family.sees_events:
        raw = _shift(whole, raw, target.events.future)
    return whole.metric.to_scale(raw)


def can_fit(member: Member) -> bool:
    """Whether today's code would repeat the predictions that this member once made."""
    if member.family == IMPORTED:
        return False
    return load_family(member.family, member.estimator).version == member.version


def describe_failure(error: BaseException) -> str:
    cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
    hint = " On macOS, run: brew install libomp" if "libomp" in cause else ""
    return cause[:400] + hint
