"""The one module that knows Kaggle's client: its calls, with plain errors."""

import re
from collections.abc import Callable
from contextlib import redirect_stdout, suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib import import_module
from io import StringIO
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from stackbike.competition.patience import Busy, Refused, patiently
from stackbike.errors import StackbikeError, require_extra
from stackbike.files.folders import unpack
from stackbike.store.uploads import Status, Upload, UploadLog

TIMEOUT_SECONDS = 120.0
DOWNLOAD_SECONDS = 900.0
DESCRIPTION_LENGTH = 400  # Kaggle's form takes 500 characters, and the tag must survive
SIGN_IN = "Run `kaggle auth login`, or set KAGGLE_API_TOKEN to a token from kaggle.com/settings."
STATUSES: dict[str, Status] = {"PENDING": "pending", "COMPLETE": "scored", "ERROR": "rejected"}


def download(slug: str, folder: Path) -> Path:
    """Unpack a competition to `folder/data`, which is returned, and remember it for `submit`."""
    kaggle = Kaggle(slug)
    with UploadLog.locked(folder) as log, TemporaryDirectory() as scratch:
        data = unpack(kaggle.fetch_data(Path(scratch)), folder / "data")
        log.remember(kaggle.slug)
    return data


def parse_slug(text: str) -> str:
    """The competition's name, from the name itself or from the address of one of its pages."""
    text = text.strip().lower()
    page = re.search(r"kaggle\.com/(?:c|competitions)/([\w-]+)", text)
    if not page and not re.fullmatch(r"[\w-]+", text):
        raise StackbikeError(
            f"{text!r} is not a competition's slug. Give the SLUG of kaggle.com/competitions/SLUG."
        )
    return page[1] if page else text


class Kaggle:
    """One competition, as seen by the user whose credentials the client finds."""

    def __init__(self, slug: str, timeout: float = TIMEOUT_SECONDS) -> None:
        self.slug, self.timeout = parse_slug(slug), timeout
        require_extra("kaggle", "kaggle", "Working with Kaggle")
        self._api = self._run(_sign_in)

    def fetch_data(self, into: Path) -> Path:
        fetch = self._api.competition_download_files
        self._run(lambda: fetch(self.slug, str(into), force=True), DOWNLOAD_SECONDS)
        return next(into.iterdir())

    def require_quota(self) -> int:
        """How many submissions Kaggle would take now; an error that says why, if none."""
        rules = self._call("get_competition")
        if rules.submissions_disabled:
            raise Refused(f"{self.slug} is closed: Kaggle takes no submissions to it.")
        if rules.is_kernels_submissions_only:
            raise Refused(
                f"{self.slug} is a code competition, which takes notebooks and not files. "
                "Run stackbike in a Kaggle notebook, with `blend --out submission.csv`."
            )
        limits = self._run(lambda: self._api.competition_get_submission_limits(self.slug))
        if limits.num_allowed_now > 0:
            return limits.num_allowed_now
        if not rules.user_has_entered:  # the limits are then all zero
            raise Refused(f"You have not joined {self.slug}. {self._how_to_join(rules)}")
        if not limits.num_today and _has_passed(rules.deadline):
            raise Refused(f"{self.slug} closed on {rules.deadline:%Y-%m-%d}, and takes no more.")
        if limits.limited_by_total:
            raise Refused(f"You have used all {limits.num_total} submissions {self.slug} allows.")
        raise Refused(
            f"No submissions to {self.slug} are left today ({limits.num_today} used). "
            "The quota renews at midnight UTC."
        )

    def _how_to_join(self, rules: Any = None) -> str:
        if rules and _has_passed(rules.new_entrant_deadline) and not _has_passed(rules.deadline):
            return f"It closed to new entrants on {rules.new_entrant_deadline:%Y-%m-%d}."
        return f"Accept the rules at https://www.kaggle.com/competitions/{self.slug}/rules first."

    def look_up(self, *uploads: Upload) -> dict[str, Upload]:
        """By digest, those that Kaggle lists, as it now reports them."""
        found: dict[str, Upload] = {}
        token = ""
        while True:
            page = self._call("list_submissions", page_size=100, page_token=token)
            for row, upload in product(page.submissions or [], uploads):  # the newest come first
                if row.ref == upload.ref or (not upload.ref and _tag(upload) in row.description):
                    found.setdefault(upload.digest, _as_listed(upload, row))
            if len(found) == len(uploads) or not (token := page.next_page_token):
                return found

    # The client's `competition_submit` is these two steps in one. Apart, a failure shows whether
    # a submission may have been spent, and an upload past its deadline cannot go on to spend one.
    def send_file(self, file: Path) -> str:
        """Upload the bytes, which spends nothing, and return their token."""
        slot = self._call(
            "start_submission_upload",
            file_name=file.name,
            content_length=file.stat().st_size,
            last_modified_epoch_seconds=int(file.stat().st_mtime),
        )
        outcome = self._run(lambda: self._api.upload_complete(str(file), slot.create_url, True))
        if outcome != _client_module().ResumableUploadResult.COMPLETE:
            raise StackbikeError(
                f"The upload of {file.name} broke off, and no submission was spent. Try again."
            )
        return slot.token

    def create_submission(self, upload: Upload, token: str, description: str) -> int:
        """Spend a submission on an uploaded file, and return its ref."""
        description = f"{description[:DESCRIPTION_LENGTH]} {_tag(upload)}"
        reply = self._call(
            "create_submission", blob_file_tokens=token, submission_description=description
        )
        if not reply.ref:
            raise StackbikeError(f"Kaggle gave no submission ref. It said: {reply.message!r}.")
        return reply.ref

    def _call(self, method: str, **fields: object) -> Any:
        return self._run(lambda: self._request(method, **fields))

    def _request(self, method: str, **fields: object) -> Any:
        from kagglesdk.competitions.types import competition_api_service as messages

        request = getattr(messages, f"Api{method.title().replace('_', '')}Request")()
        for name, value in {"competition_name": self.slug, **fields}.items():
            setattr(request, name, value)
        with self._api.build_kaggle_client() as client:
            return getattr(client.competitions.competition_api_client, method)(request)

    def _run(self, call: Callable[[], Any], seconds: float | None = None) -> Any:
        # The client prints advice, signed addresses and, if VERBOSE is set, credentials.
        with redirect_stdout(StringIO()):
            return patiently(lambda: self._explaining(call), seconds or self.timeout)

    def _explaining(self, call: Callable[[], Any]) -> Any:
        import requests

        try:
            return call()
        except requests.HTTPError as error:
            raise self._refusal(error.response) from None
        except requests.RequestException:
            raise StackbikeError("Could not reach Kaggle. Check your connection.") from None
        except OSError as error:
            # The client tries a token as a file name, so the name must not be shown.
            raise StackbikeError(
                f"Kaggle's client could not use a file: {error.strerror}."
            ) from None
        except ValueError:
            raise StackbikeError("Kaggle's answer could not be read. Try again later.") from None

    def _refusal(self, response: Any) -> StackbikeError:
        status, reason = _status_and_reason(response)
        if status >= 500:
            return StackbikeError(f"Kaggle has a fault of its own ({reason}). Try again later.")
        if status == 401:
            return Refused(f"Kaggle did not accept your credentials. {SIGN_IN}")
        if status == 429:
            return _busy(response, reason)
        if status in (403, 404) and not self._exists():
            return Refused(
                f"Kaggle shows you no competition named {self.slug!r}. "
                "Copy the SLUG from its address, kaggle.com/competitions/SLUG."
            )
        if status == 403:
            return Refused(f"Kaggle denied access ({reason}). {self._how_to_join()}")
        return Refused(f"Kaggle refused the request ({reason}).")

    def _exists(self) -> bool:
        """A 403 alone does not tell a wrong slug from rules that were not accepted."""
        try:
            self._request("get_competition")
        except OSError as error:
            response = getattr(error, "response", None)
            return response is None or _status_and_reason(response)[0] not in (403, 404)
        return True


def _has_passed(moment: datetime | None) -> bool:
    return moment is not None and moment.replace(tzinfo=moment.tzinfo or UTC) < datetime.now(UTC)


def _busy(response: Any, reason: str) -> Busy:
    from urllib3 import Retry, exceptions

    busy = Busy(f"Kaggle asks for fewer requests ({reason}). Try again in a few minutes.")
    with suppress(exceptions.InvalidHeader):
        busy.pause = Retry().get_retry_after(response)
    return busy


def _tag(upload: Upload) -> str:
    """Ends the description, so that an upload is found even if its ref never arrived."""
    return f"[stackbike {upload.digest[:12]}]"


def _as_listed(upload: Upload, row: Any) -> Upload:
    return replace(
        upload,
        ref=row.ref,
        status=STATUSES[row.status.name],
        public=row.public_score or None,
        private=row.private_score or None,
        error=row.error_description or None,
    )


def _client_module() -> Any:
    # Importing the client signs in, which may use the network.
    return import_module("kaggle.api.kaggle_api_extended")


def _sign_in() -> Any:
    api = _client_module().KaggleApi()
    api.args = [flag for flag in api.args if flag != "--verbose"]
    try:
        api.authenticate()
    except SystemExit:
        raise Refused(f"Found no valid Kaggle credentials. {SIGN_IN}") from None
    return api


def _status_and_reason(response: Any) -> tuple[int, str]:
    """Kaggle may put an error's true status in the body of a 200."""
    is_json = "json" in response.headers.get("Content-Type", "")
    body = response.json() if is_json else {}
    if isinstance(body.get("error"), dict):
        body = body["error"]
    status = body.get("code", response.status_code)
    return status, body.get("message") or f"HTTP {status}"
