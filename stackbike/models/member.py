"""A member is one configuration of a family. It predicts all targets of a split."""

from dataclasses import replace

import numpy as np

from stackbike.models.problem import Problem
from stackbike.models.registry import load_family, todays_params
from stackbike.store.records import IMPORTED, Member


def predict(member: Member, problems: list[Problem]) -> np.ndarray:
    """Future rows by targets, in the metric's scale."""
    family = load_family(member.family, member.estimator)
    values = np.column_stack(
        [family.predict(each, member.params, member.seed) for each in problems]
    )
    if not np.isfinite(values).all():
        raise ArithmeticError("the model predicted values that are not finite")
    return values.astype(np.float32)


def uses_priors(member: Member, problems: list[Problem]) -> bool:
    family = load_family(member.family, member.estimator)
    return any(family.uses_priors(problem, member.params) for problem in problems)


def can_fit(member: Member) -> bool:
    """Whether today's code would repeat the predictions that this member once made."""
    return member.family != IMPORTED and up_to_date(member).version == member.version


def up_to_date(member: Member) -> Member:
    """The member as today's code fits it, whichever version stored it."""
    if member.family == IMPORTED:
        return member
    version = load_family(member.family, member.estimator).version
    return replace(member, version=version, params=todays_params(member, version))


def describe_failure(error: BaseException) -> str:
    cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
    hint = " On macOS, run: brew install libomp" if "libomp" in cause else ""
    return cause[:400] + hint
