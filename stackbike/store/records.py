"""The plain records that the store keeps."""

from dataclasses import dataclass
from typing import Any, Literal

from stackbike.files.records import Record

FORMAT = 2  # of trials, blends and run.json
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
    contribution: float = 0.0  # the relative change in loss from mixing it into the blend then
    folds_fitted: int = 0
    seconds: float = 0.0
    error: str | None = None
    searched_until: str | None = None  # the last time whose data chose it; None for a start
    scored_on: str = ""  # a digest of the rows and the folds; format 1 kept none

    @property
    def name(self) -> str:
        return self.member.name


@dataclass(frozen=True)
class Description:
    """What a run is for."""

    metric: str
    folds: str
    rows: int
    targets: list[str]
    past_only: bool
    one_step: bool
    # Digests, which format 1 lacks. See fingerprint.py.
    files: str = ""
    content: str = ""
    scored_on: str = ""


def member_from_format_1(member: Record) -> Record:
    """Versions were numbers. None of them may pass for a later one."""
    return member | {"version": f"0.1.0/{member['version']}"}


def trial_from_format_1(record: Record) -> Record:
    trial = record["trial"]
    member = member_from_format_1(trial["member"])
    renamed = {
        "contribution": trial.get("merit", 0.0),
        "searched_until": "9999-12-31T00:00:00" if trial.get("raced") else None,  # it saw all data
    }
    return {"trial": trial | {"member": member} | renamed}
