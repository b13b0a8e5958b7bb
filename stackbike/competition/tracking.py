"""Finding a file's submission again among those that Kaggle lists."""

from collections.abc import Iterable
from dataclasses import replace

from stackbike.competition.kaggle import Listed
from stackbike.store.uploads import Upload


def tag(upload: Upload) -> str:
    """Ends the description, so that an upload is found even if its ref never arrived."""
    return f"[stackbike {upload.digest[:12]}]"


def look_up(upload: Upload, listing: Iterable[Listed]) -> Upload | None:
    """The upload as Kaggle now reports it: by its ref, or else the newest that bears its tag."""
    for row in listing:
        if row.ref == upload.ref or (upload.ref is None and tag(upload) in row.description):
            scored = replace(upload, public=row.public, private=row.private)
            return replace(scored, ref=row.ref, status=row.status, error=row.error)
    return None
