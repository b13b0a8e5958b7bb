"""Upload an entry to Kaggle, once, and wait for its score."""

import shutil
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stackbike.competition.kaggle import TIMEOUT_SECONDS, Kaggle
from stackbike.competition.patience import Refused, pauses
from stackbike.errors import StackbikeError
from stackbike.store.entries import entry_facts, latest_entry
from stackbike.store.uploads import Upload, UploadLog, content_hash
from stackbike.task.inference.infer import load_or_infer
from stackbike.task.submission import check_submission

RULE_FLAGS = {
    "used_priors": "holiday priors from outside data",
    "used_later_data": "data later than the rows it predicts",
    "one_step": "one-step-ahead forecasts",
}


def submit(
    folder: Path,
    file: Path | None = None,
    *,
    confirm: Callable[[str], bool],
    competition: str | None = None,
    message: str | None = None,
    again: bool = False,
    timeout: float = TIMEOUT_SECONDS,
) -> str:
    """Submit `file`, or the latest entry, if `confirm` agrees to the summary it is shown.

    A file that Kaggle already has is sent only if `again` is true. `timeout` limits each
    request, and the wait for the score.
    """
    file = file or latest_entry(folder)
    if file is None:
        raise StackbikeError("There is no entry to submit. Run `stackbike blend`, or name a file.")
    check_submission(load_or_infer(folder), file)
    with UploadLog.locked(folder) as log:
        slug = competition or log.competition
        if slug is None:
            raise StackbikeError("This workspace names no competition. Add --competition SLUG.")
        kaggle = Kaggle(slug, timeout)
        upload = Upload.of(folder, file, kaggle.slug)
        earlier = None if again else _sent_before(kaggle, log, upload)
        if earlier is None:
            facts = entry_facts(file)
            if not confirm(_summary(upload, facts, kaggle.require_quota())):
                raise StackbikeError("Nothing was submitted. Answer y, or pass --yes, to submit.")
            description = message or facts.get("description") or file.name
            upload = _send(kaggle, log, upload, file, description)
        log.remember(kaggle.slug)
        upload = _await_score(kaggle, log, log.put(earlier or upload))
    return _outcome(upload, "was already submitted" if earlier else "was submitted")


def _outcome(upload: Upload, verb: str) -> str:
    if upload.status == "rejected":
        raise StackbikeError(
            f"Kaggle rejected {upload.file} (ref {upload.ref}): {upload.error or 'no reason given'}"
            f"\nCheck that the workspace holds the files of {upload.competition}."
        )
    head = f"{upload.file} {verb} to {upload.competition} (ref {upload.ref})."
    if upload.status == "pending":
        return f"{head}\nKaggle has not scored it yet. `stackbike submissions` will look again."
    private = f", private score {upload.private}" if upload.private else ""
    local = "" if upload.cv is None else f", local CV {upload.cv:.5f}"
    return f"{head}\nPublic score {upload.public or 'not published'}{private}{local}."


def _sent_before(kaggle: Kaggle, log: UploadLog, upload: Upload) -> Upload | None:
    known = log.uploads.get(upload.digest)
    if known is None or known.competition not in (None, kaggle.slug):
        return kaggle.look_up(upload).get(upload.digest)
    found = kaggle.look_up(replace(upload, ref=known.ref))
    if found or known.ref:
        return found.get(upload.digest, known)
    doubt = (
        f"has a leaderboard score already ({known.public}, added by hand)"
        if known.status == "added by hand"
        else "was sent before without an answer, and Kaggle does not list it yet"
    )
    raise StackbikeError(f"{upload.file} {doubt}. To spend a submission anyway, pass --again.")


def _summary(upload: Upload, facts: dict[str, Any], quota: int) -> str:
    lines = [f"{upload.file} goes to {upload.competition}. Submissions left today: {quota}."]
    if upload.cv is not None:
        lines.append(f"  local CV: {upload.cv:.5f} {upload.metric or ''}".rstrip())
    answers = {True: "yes", False: "no", None: "unknown"}
    lines += [f"  used {what}: {answers[facts.get(flag)]}" for flag, what in RULE_FLAGS.items()]
    if any(facts.get(flag) for flag in RULE_FLAGS):
        lines.append("Check that the competition's rules allow what it used.")
    return "\n".join(lines)


def _send(kaggle: Kaggle, log: UploadLog, upload: Upload, file: Path, description: str) -> Upload:
    with TemporaryDirectory() as scratch:
        copy = Path(shutil.copy(file, scratch))
        if content_hash(copy) != upload.digest:
            raise StackbikeError(f"{upload.file} changed after its check. Run `submit` again.")
        token = kaggle.send_file(copy)

    # Written first, so that a rerun after a kill knows that a submission may have been spent.
    previous = log.uploads.get(upload.digest)
    log.put(upload)
    try:
        ref = kaggle.create_submission(upload, token, description)
    except Refused:
        log.drop(upload)
        if previous:
            log.put(previous)
        raise
    except StackbikeError as error:
        raise StackbikeError(
            f"{error}\n{upload.file} may have arrived. "
            "`stackbike submit` will look for it, and will not send it twice."
        ) from None
    return log.put(replace(upload, ref=ref, status="pending"))


def _await_score(kaggle: Kaggle, log: UploadLog, upload: Upload) -> Upload:
    deadline = time.monotonic() + kaggle.timeout
    for pause in pauses():
        if upload.status != "pending" or time.monotonic() + pause > deadline:
            break
        time.sleep(pause)
        try:
            upload = log.put(kaggle.look_up(upload).get(upload.digest, upload))
        except StackbikeError as error:
            raise StackbikeError(
                f"{upload.file} was submitted (ref {upload.ref}), but its score is unknown. {error}"
                "\n`stackbike submissions` will look again."
            ) from None
    return upload
