"""A member is one configuration of a family. It predicts all targets of a split."""

import numpy as np

from stackbike.models.registry import load_family
from stackbike.models.targets import Target
from stackbike.store.records import IMPORTED, Member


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
        raw = whole.shift(raw, target.future_effect)
    return whole.metric.to_scale(np.where(target.closed, 0, raw))


def can_fit(member: Member) -> bool:
    """Whether today's code would repeat the predictions that this member once made."""
    if member.family == IMPORTED:
        return False
    return load_family(member.family, member.estimator).version == member.version


def describe_failure(error: BaseException) -> str:
    cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
    hint = " On macOS, run: brew install libomp" if "libomp" in cause else ""
    return cause[:400] + hint
