"""Every entry, with its local CV beside its leaderboard score."""

import math
from dataclasses import replace
from pathlib import Path

from stackbike.competition.kaggle import TIMEOUT_SECONDS, Kaggle
from stackbike.errors import StackbikeError
from stackbike.store.entries import entries
from stackbike.store.uploads import Upload, UploadLog, content_hash
from stackbike.text import table

HEADER = ("file", "metric", "cv", "public", "private", "ref", "status")
OPEN = ("unconfirmed", "pending")


def submissions(folder: Path, *, refresh: bool = False, timeout: float = TIMEOUT_SECONDS) -> str:
    """List the entries, oldest first. Kaggle is asked only about open uploads, unless `refresh`."""
    note = ""
    if refresh or any(upload.status in OPEN for upload in UploadLog(folder).uploads.values()):
        try:
            _fetch_scores(folder, timeout)
        except StackbikeError as error:
            if refresh:
                raise
            note = f"The scores may be out of date. {error}"

    uploads = UploadLog(folder).uploads
    blends = [Upload.of(folder, csv, None) for csv in entries(folder)]
    listed = {blend.digest for blend in blends}
    others = [
        replace(upload, file=_name_today(folder, upload))
        for upload in uploads.values()
        if upload.digest not in listed
    ]
    if not (rows := [_row(entry, uploads.get(entry.digest)) for entry in others + blends]):
        return "No entries yet. `stackbike blend` writes one."
    return f"{table([HEADER, *rows])}\n{note}".rstrip()


def _row(entry: Upload, sent: Upload | None) -> list[object]:
    cv = None if entry.cv is None else f"{entry.cv:.5f}"
    board = (sent.public, sent.private, sent.ref) if sent else (None, None, None)
    status = sent.status if sent else "not submitted"
    return [cell or "-" for cell in (entry.file, entry.metric, cv, *board, status)]


def add_score(folder: Path, file: Path, score: float) -> None:
    """Record the public score of a file that was uploaded by hand."""
    if not math.isfinite(score):
        raise StackbikeError(f"The score must be a number as on the leaderboard, not {score}.")
    with UploadLog.locked(folder) as log:
        upload = Upload.of(folder, file, log.competition)
        known = log.uploads.get(upload.digest)
        if known and known.status == "scored" and known.public:
            raise StackbikeError(
                f"Kaggle itself scored {upload.file}: {known.public}. Name another file."
            )
        log.put(replace(known or upload, status="added by hand", public=str(score)))


def _fetch_scores(folder: Path, timeout: float) -> None:
    with UploadLog.locked(folder) as log:
        sent = [upload for upload in log.uploads.values() if upload.status != "added by hand"]
        for slug in {upload.competition for upload in sent if upload.competition}:
            own = [upload for upload in sent if upload.competition == slug]
            for upload in Kaggle(slug, timeout).look_up(*own).values():
                log.put(upload)


def _name_today(folder: Path, upload: Upload) -> str:
    path = folder / upload.file
    if not path.is_file():
        return f"{upload.file} (gone)"
    return upload.file if content_hash(path) == upload.digest else f"{upload.file} (replaced)"
