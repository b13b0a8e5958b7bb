"""What became of each file on the leaderboard. Files are known by content, not by name."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal, TypedDict

from stackbike.files.records import read_record, write_record
from stackbike.store.entries import entry_facts, entry_name
from stackbike.store.lock import exclusive

LOG = Path("runs", "uploads.json")

# An unconfirmed upload was sent but never answered, so it may or may not have counted.
Status = Literal["unconfirmed", "pending", "scored", "rejected", "added by hand"]


@dataclass(frozen=True)
class Upload:
    digest: str
    file: str
    cv: float | None = None
    metric: str | None = None
    competition: str | None = None
    status: Status = "unconfirmed"
    ref: int | None = None
    public: str | None = None  # scores stay text, with the leaderboard's own digits
    private: str | None = None
    error: str | None = None

    @classmethod
    def of(cls, folder: Path, csv: Path, competition: str | None) -> "Upload":
        facts, name = entry_facts(csv), entry_name(folder, csv)
        return cls(content_hash(csv), name, facts.get("cv"), facts.get("metric"), competition)


def content_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class _LogFile(TypedDict, total=False):
    competition: str | None
    uploads: list[Upload]


class UploadLog:
    """The workspace's competition and uploads. Change it only inside `UploadLog.locked`."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / LOG
        record = read_record(self._path, _LogFile) or _LogFile()
        self.competition = record.get("competition")
        self.uploads = {upload.digest: upload for upload in record.get("uploads", [])}

    @classmethod
    @contextmanager
    def locked(cls, folder: Path) -> Iterator["UploadLog"]:
        with exclusive(folder, "submit"):
            yield cls(folder)

    def remember(self, competition: str) -> None:
        self.competition = competition
        self._save()

    def put(self, upload: Upload) -> Upload:
        self.uploads[upload.digest] = upload
        self._save()
        return upload

    def drop(self, upload: Upload) -> None:
        del self.uploads[upload.digest]
        self._save()

    def _save(self) -> None:
        uploads = [asdict(upload) for upload in self.uploads.values()]
        write_record(self._path, {"competition": self.competition, "uploads": uploads})
