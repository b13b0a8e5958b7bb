"""Weights that a user gives by hand."""

from collections.abc import Mapping
from math import isfinite

from stackbike.errors import StackbikeError
from stackbike.store.records import Candidate


def parse_weights(text: str) -> dict[str, float]:
    weights: dict[str, float] = {}
    for term in filter(str.strip, text.split(",")):
        name, _, number = (word.strip() for word in term.partition("="))
        if name in weights:
            raise StackbikeError(f"--weights names {name} twice.")
        try:
            weights[name] = float(number)
        except ValueError:
            raise StackbikeError(
                f"--weights: {term.strip()!r} is not NAME=NUMBER. Write it like rf=0.2,gbm=0.8."
            ) from None
    return weights


def manual_weights(
    given: Mapping[str, float] | str, candidates: list[Candidate], allow_negative: bool
) -> list[float]:
    """A weight for each candidate, scaled to add up to 1. A family stands for its best trial."""
    worst_first = sorted(candidates, key=lambda each: each.score or 0, reverse=True)
    families = {each.member.family: each.name for each in worst_first}
    weights = {each.name: 0.0 for each in candidates}
    for name, weight in (parse_weights(given) if isinstance(given, str) else given).items():
        trial = name if name in weights else families.get(name.lower(), name.lower())
        if trial not in weights:
            raise StackbikeError(
                f"--weights: {name!r} has no completed trial. Name a trial from `status`, "
                f"or one of {', '.join(sorted(families))}."
            )
        if not isfinite(weight) or (weight < 0 and not allow_negative):
            raise StackbikeError(f"--weights: {name} is {weight}, but must be a number, 0 or more.")
        weights[trial] += weight
    if (total := sum(weights.values())) <= 0:
        raise StackbikeError("--weights must add up to more than 0.")
    return [weight / total for weight in weights.values()]
