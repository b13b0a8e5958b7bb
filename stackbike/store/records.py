"""The plain records that the store keeps."""

from dataclasses import dataclass
from typing import Any, Literal

IMPORTED = "imported"  # the family of a teammate's predictions


@dataclass(frozen=True)
class Member:
    """All that it takes to fit a model again."""

    name: str
    family: str
    version: str
    params: dict[str, Any]
    seed: int
    estimator: dict[str, Any] | None = None  # for a user's own scikit-learn estimator


@dataclass(frozen=True)
class Candidate:
    """A finished trial. A complete one has out-of-fold predictions beside it in the store."""

    number: int | None  # None if imported
    member: Member
    state: Literal["complete", "pruned", "failed"]
    score: float | None = None  # over all folds
    contribution: float = (
        0.0  # the relative change in loss from mixing it into the blend of its time
    )
    folds_fitted: int = 0
    seconds: float = 0.0
    error: str | None = None
    raced: bool = False  # starts of the portfolio are not

    @property
    def name(self) -> str:
        return self.member.name
