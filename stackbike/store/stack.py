"""A learned blend as the store keeps it: members, their weights, and its held-out errors."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from stackbike.files.records import read_record, write_record
from stackbike.store.records import Member
from stackbike.store.run import Run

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

    def periods(self, time: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.since, time, side="right") - 1

    def save(self, run: Run) -> None:
        record = {
            "members": [asdict(member) for member in self.members],
            "since": self.since.astype(str).tolist(),
            "weights": self.weights.tolist(),
            "facts": self.facts,
        }
        run.save_arrays("blend-errors", **self.errors)
        write_record(run.folder / "blend.json", record)

    @classmethod
    def load(cls, run: Run) -> "Stack | None":
        if not (record := read_record(run.folder / "blend.json")):
            return None
        return cls(
            members=[Member(**member) for member in record["members"]],
            since=np.array(record["since"], "datetime64[s]"),
            weights=np.array(record["weights"]),
            facts=record["facts"],
            errors=run.arrays("blend-errors"),
        )
