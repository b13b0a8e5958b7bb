"""A run: the trials of one task, with one set of data and settings.

NumPy loads only when an array is asked for, so that `status` stays quick.
"""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from stackbike.errors import StackbikeError
from stackbike.files.atomic import replacing
from stackbike.files.records import read_record, write_record
from stackbike.store.records import FORMAT, Candidate, Description, trial_from_format_1

if TYPE_CHECKING:
    import numpy as np

STORE = "runs"
Pointer = Literal["latest", "blended"]  # the run that was last used, and the one last blended


class _PointerFile(TypedDict):
    run: str


class _TrialFile(TypedDict):
    trial: Candidate


@dataclass(frozen=True)
class Run:
    folder: Path

    @classmethod
    def named(cls, workspace: Path, name: str) -> "Run":
        return cls(workspace / STORE / name)

    @classmethod
    def all(cls, workspace: Path) -> list["Run"]:
        return [cls(path.parent) for path in sorted((workspace / STORE).glob("*/run.json"))]

    @classmethod
    def pointed_at(cls, workspace: Path, pointer: Pointer) -> "Run | None":
        """None if there is no such run, or its folder was deleted."""
        record = read_record(workspace / STORE / f"{pointer}.json", _PointerFile)
        run = cls.named(workspace, record["run"]) if record else None
        return run if run and run.folder.is_dir() else None

    def point(self, pointer: Pointer) -> None:
        write_record(self.folder.parent / f"{pointer}.json", {"run": self.folder.name})

    @property
    def description(self) -> Description:
        path = self.folder / "run.json"
        if (description := read_record(path, Description, version=FORMAT)) is None:
            raise StackbikeError(f"{path} is missing. Restore it, or run `stackbike tune`.")
        return description

    def describe(self, description: Description) -> None:
        write_record(self.folder / "run.json", asdict(description), version=FORMAT)

    def candidates(self) -> list[Candidate]:
        """Trials by number, then imported predictions. One that has lost its arrays is left out."""
        records = (
            read_record(path, _TrialFile, version=FORMAT, migrate=trial_from_format_1)
            for path in sorted(self.folder.glob("trials/[!.]*.json"))
        )
        found = [record["trial"] for record in records if record]
        found = [c for c in found if c.state != "complete" or self.has_arrays(f"oof/{c.name}")]
        return sorted(found, key=lambda each: (each.number is None, each.number or 0))

    def add(self, candidate: Candidate, oof: "np.ndarray | None") -> None:
        # The record goes last: a trial without one never happened, and simply runs again.
        if oof is not None:
            self.save_arrays(f"oof/{candidate.name}", oof=oof)
        write_record(self._record_path(candidate), {"trial": asdict(candidate)}, version=FORMAT)

    def remove(self, candidate: Candidate) -> None:
        self._record_path(candidate).unlink()

    def _record_path(self, candidate: Candidate) -> Path:
        stem = candidate.name if candidate.number is None else f"{candidate.number:03d}"
        return self.folder / f"trials/{stem}.json"

    def oof(self, name: str) -> "np.ndarray":
        """Out-of-fold rows by targets, in the metric's scale."""
        return self.arrays(f"oof/{name}", "oof")["oof"]

    def has_arrays(self, name: str) -> bool:
        return (self.folder / f"{name}.npz").exists()

    def arrays(self, name: str, *required: str) -> "dict[str, np.ndarray]":
        from zipfile import BadZipFile

        import numpy as np

        path = self.folder / f"{name}.npz"
        try:
            with np.load(path) as stored:
                return {key: stored[key] for key in required or stored}
        except FileNotFoundError:
            raise StackbikeError(f"{path} is missing. Restore it, or blend again.") from None
        except (ValueError, KeyError, TypeError, EOFError, BadZipFile):
            raise StackbikeError(f"{path} is damaged. Restore or delete it.") from None

    def save_arrays(self, name: str, **arrays: Any) -> None:
        import numpy as np

        with replacing(self.folder / f"{name}.npz") as draft:
            np.savez(draft, **arrays)
