"""A member is one configuration of a family. It predicts all targets of a split."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from stackbike.models.family import Distribution
from stackbike.models.problem import Problem
from stackbike.models.registry import load_family, todays_params
from stackbike.store.records import IMPORTED, Member


def predict(member: Member, problems: list[Problem]) -> np.ndarray:
    """Future rows by targets, in the metric's scale."""
    family = load_family(member.family, member.estimator)
    return _by_target([family.predict(each, member.params, member.seed) for each in problems])


def distribution(member: Member, problems: list[Problem]) -> Distribution:
    """The same values, with the family's own quantiles if it has any."""
    family = load_family(member.family, member.estimator)
    if family.distribution is None:
        return Distribution(predict(member, problems), np.empty(0), np.empty(0))
    each = [family.distribution(problem, member.params) for problem in problems]
    values, levels, quantiles = zip(*each, strict=True)
    return Distribution(_by_target(values), levels[0], np.stack(quantiles, axis=-1))


def _by_target(columns: Sequence[np.ndarray]) -> np.ndarray:
    values = np.column_stack(columns)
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
