"""Every entry, with its local CV beside its leaderboard score."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

from stackbike.competition.kaggle import TIMEOUT_SECONDS, Kaggle
from stackbike.competition.tracking import look_up
from stackbike.errors import StackbikeError
from stackbike.store.entries import entries
from stackbike.store.uploads import Ledger, Upload, content_hash
from stackbike.text import table

HEADER = ("file", "metric", "cv", "public", "private", "ref", "status")
OPEN = ("unconfirmed", "pending")


@dataclass(frozen=True)
class Row:
    file: str
    metric: str | None
    cv: float | None
    upload: Upload | None

    def cells(self) -> tuple[str, ...]:
        cv, sent = None if self.cv is None else f"{self.cv:.5f}", self.upload
        board = (sent.public, sent.private, sent.ref) if sent else (None, None, None)
        status = sent.status if sent else "not submitted"
        return tuple(str(cell or "-") for cell in (self.file, self.metric, cv, *board, status))


@dataclass(frozen=True)
class Submissions:
    rows: list[Row]
    note: str = ""

    def __str__(self) -> str:
        if not self.rows:
            return "No entries yet. `stackbike blend` writes one."
        listing = table([HEADER, *(row.cells() for row in self.rows)])
        return f"{listing}\n{self.note}".rstrip()


def submissions(
    folder: Path, *, refresh: bool = False, timeout: float = TIMEOUT_SECONDS
) -> Submissions:
    """List the entries, oldest first. Kaggle is asked only about open uploads, unless `refresh`."""
    note = ""
    if refresh or any(upload.status in OPEN for upload in Ledger(folder).uploads.values()):
        try:
            _fetch_scores(folder, timeout)
        except StackbikeError as error:
            if refresh:
                raise
            note = f"The scores may be out of date. {error}"

    uploads = Ledger(folder).uploads
    blends = [Upload.of(folder, csv, None) for csv in entries(folder)]
    listed = {blend.digest for blend in blends}
    others = [
        Row(_name_today(folder, upload), upload.metric, upload.cv, upload)
        for upload in uploads.values()
        if upload.digest not in listed
    ]
    rows = [Row(blend.file, blend.metric, blend.cv, uploads.get(blend.digest)) for blend in blends]
    return Submissions(others + rows, note)


def add_score(folder: Path, file: Path, score: float) -> None:
    """Record the public score of a file that was uploaded by hand."""
    if not math.isfinite(score):
        raise StackbikeError(f"The score must be a number as on the leaderboard, not {score}.")
    with Ledger.locked(folder) as ledger:
        upload = Upload.of(folder, file, ledger.competition)
        known = ledger.uploads.get(upload.digest)
        if known and known.status == "scored" and known.public:
            raise StackbikeError(
                f"Kaggle itself scored {upload.file}: {known.public}. Name another file."
            )
        ledger.put(replace(known or upload, status="added by hand", public=str(score)))


def _fetch_scores(folder: Path, timeout: float) -> None:
    with Ledger.locked(folder) as ledger:
        sent = [upload for upload in ledger.uploads.values() if upload.status != "added by hand"]
        for slug in {upload.competition for upload in sent if upload.competition}:
            listing = list(Kaggle(slug, timeout).submissions())
            for upload in sent:
                if upload.competition == slug:
                    ledger.put(look_up(upload, listing) or upload)


def _name_today(folder: Path, upload: Upload) -> str:
    path = folder / upload.file
    if not path.is_file():
        return f"{upload.file} (gone)"
    return upload.file if content_hash(path) == upload.digest else f"{upload.file} (replaced)"
