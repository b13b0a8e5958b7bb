"""A learned blend as the store keeps it: members, their weights, and its held-out errors."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, TypedDict

import msgspec
import numpy as np

from stackbike.evaluation.folds import Folds
from stackbike.files.records import Record, read_record, write_record
from stackbike.store.records import FORMAT, Member, member_from_format_1
from stackbike.store.run import Run
from stackbike.task.task import Task

BEGINNING = np.datetime64("0001-01-01T00:00:00")


@dataclass(frozen=True, eq=False)
class Stack:
    members: list[Member]
    # Weights are periods by members by targets. There is one period unless the task is past-only,
    # where the weights for a row come from the rows before it.
    since: np.ndarray
    weights: np.ndarray
    facts: dict[str, Any]  # what the weights file says of the CV score
    errors: dict[str, np.ndarray]  # held-out residuals, for intervals
    scored_on: str = ""  # as a trial's, once it is saved

    def weights_of(self, task: Task, folds: Folds | None = None) -> np.ndarray:
        """Rows by members by targets: for the test rows, or else the out-of-fold ones."""
        time = task.test.time if folds is None else task.train.time[folds.rows]
        return self.weights[np.searchsorted(self.since, time, side="right") - 1]

    def mix(
        self, predictions: Mapping[str, np.ndarray], task: Task, folds: Folds | None = None
    ) -> np.ndarray:
        """The blend in the metric's scale. NaN where a member has weight but no prediction."""
        weights = self.weights_of(task, folds).swapaxes(0, 1)
        mixed = np.zeros(weights.shape[1:])
        for member, weight in zip(self.members, weights, strict=True):
            mixed += np.where(weight != 0, weight * predictions.get(member.name, np.nan), 0)
        return np.maximum(mixed, task.floor)

    def save(self, run: Run, scored_on: str) -> None:
        since, weights = self.since.astype(str).tolist(), self.weights.tolist()
        record = _StackFile(self.members, since, weights, self.facts, scored_on)
        run.save_arrays("blend-errors", **self.errors)
        write_record(run.folder / "blend.json", asdict(record), version=FORMAT)

    @classmethod
    def load(cls, run: Run) -> "Stack | None":
        path = run.folder / "blend.json"
        record = read_record(path, _StackFile, version=FORMAT, migrate=_from_format_1)
        if record is None:
            return None
        since, weights = np.array(record.since, "datetime64[s]"), np.array(record.weights)
        errors = run.arrays("blend-errors")
        return cls(record.members, since, weights, record.facts, errors, record.scored_on)


class _Single(TypedDict):
    name: str
    cv: float


class _Facts(TypedDict):
    """Those that every version has stored."""

    cv: float
    cv_range: tuple[float, float]
    metric: str
    folds: str
    manual: bool
    trials: int
    best_single: _Single
    plain_mean_cv: float
    naive_cv: float


@dataclass(frozen=True)
class _StackFile:
    members: list[Member]
    since: list[str]
    weights: list[Any]
    facts: dict[str, Any]
    scored_on: str = ""

    def __post_init__(self) -> None:
        msgspec.convert(self.facts, _Facts)
        shape = len(np.array(self.since, "datetime64[s]")), len(self.members)
        if np.array(self.weights, float).shape[:-1] != shape:
            raise ValueError("its weights do not match its members")


def _from_format_1(record: Record) -> Record:
    return record | {"members": [member_from_format_1(each) for each in record["members"]]}
