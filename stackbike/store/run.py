"""A run: the trials of one task, with one set of data, settings and folds.

NumPy loads only when an array is asked for, so that `status` stays quick.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stackbike.errors import StackbikeError
from stackbike.files.atomic import replacing
from stackbike.files.records import read_record, write_record
from stackbike.store.records import Candidate, Member

if TYPE_CHECKING:
    import numpy as np

STORE = "runs"


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def named(cls, workspace: Path, fingerprint: str) -> "Run":
        return cls(workspace / STORE / fingerprint)

    @classmethod
    def all(cls, workspace: Path) -> list["Run"]:
        return [cls(path.parent) for path in sorted((workspace / STORE).glob("*/run.json"))]

    @classmethod
    def latest(cls, workspace: Path) -> "Run | None":
        """The run that was last tuned or blended."""
        return cls._pointed_at(workspace, "latest")

    @classmethod
    def last_blended(cls, workspace: Path) -> "Run | None":
        return cls._pointed_at(workspace, "blended")

    @classmethod
    def _pointed_at(cls, workspace: Path, pointer: str) -> "Run | None":
        record = read_record(workspace / STORE / f"{pointer}.json")
        return cls.named(workspace, record["run"]) if record else None

    def make_latest(self, description: dict[str, Any]) -> None:
        write_record(self.folder / "run.json", description)
        write_record(self.folder.parent / "latest.json", {"run": self.folder.name})

    def mark_blended(self) -> None:
        write_record(self.folder.parent / "blended.json", {"run": self.folder.name})

    @property
    def description(self) -> dict[str, Any]:
        return read_record(self.folder / "run.json")

    def candidates(self) -> list[Candidate]:
        """Trials by number, then imported predictions. One that has lost its arrays is left out."""
        records = [read_record(path) for path in sorted(self.folder.glob("trials/[!.]*.json"))]
        trials = [record["trial"] for record in records]
        for trial in trials:
            trial.setdefault("contribution", trial.pop("merit", 0.0))
        found = [Candidate(**trial | {"member": Member(**trial["member"])}) for trial in trials]
        found = [c for c in found if c.state != "complete" or self.has_arrays(f"oof/{c.name}")]
        return sorted(found, key=lambda each: (each.number is None, each.number or 0))

    def add(self, candidate: Candidate, oof: "np.ndarray | None") -> None:
        # The record goes last: a trial without one never happened, and simply runs again.
        if oof is not None:
            self.save_arrays(f"oof/{candidate.name}", oof=oof)
        if candidate.number is not None:  # a trial that runs again must not inherit predictions
            (self.folder / f"test/{candidate.name}.npz").unlink(missing_ok=True)
        write_record(self._record_path(candidate), {"trial": asdict(candidate)})

    def remove(self, candidate: Candidate) -> None:
        self._record_path(candidate).unlink()

    def _record_path(self, candidate: Candidate) -> Path:
        stem = candidate.name if candidate.number is None else f"{candidate.number:03d}"
        return self.folder / f"trials/{stem}.json"

    def oof(self, name: str) -> "np.ndarray":
        """Out-of-fold rows by targets, in the metric's scale."""
        return self.arrays(f"oof/{name}")["oof"]

    def has_arrays(self, name: str) -> bool:
        return (self.folder / f"{name}.npz").exists()

    def arrays(self, name: str) -> "dict[str, np.ndarray]":
        from zipfile import BadZipFile

        import numpy as np

        path = self.folder / f"{name}.npz"
        try:
            with np.load(path) as stored:
                return dict(stored)
        except (ValueError, EOFError, BadZipFile):
            raise StackbikeError(f"{path} is damaged. Restore or delete it.") from None

    def save_arrays(self, name: str, **arrays: Any) -> None:
        import numpy as np

        with replacing(self.folder / f"{name}.npz") as draft:
            np.savez(draft, **arrays)
