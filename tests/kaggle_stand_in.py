"""Kaggle's competition service on loopback, written from the source of its client."""

import json
import os
import time
from base64 import b64encode
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from itertools import pairwise
from threading import Event

import pytest
from loopback import fence, serving

SLUG = "city-rides"
KEY = "made-up-key-for-tests"
SIGNED_IN = ("Basic " + b64encode(f"rider:{KEY}".encode()).decode(), f"Bearer {KEY}")
OPEN_TO_ALL = ("GetCompetition", "GetSubmissionLimits", "ListSubmissions")


def as_json(body, status=200):
    return status, {"Content-Type": "application/json"}, json.dumps(body).encode()


def failure(status, message):
    return as_json({"error": {"code": status, "message": message}}, status)


class StandIn:
    def __init__(self):
        self.url = ""
        self.archive = b""
        self.rules_accepted = True
        self.competition = {"ref": SLUG, "deadline": "2999-01-01T00:00:00Z"}
        self.calls = []  # each request's name and time
        self.limits = {"numToday": 2, "numTotal": 9, "numAllowedNow": 3}
        self.verdict = {"status": "COMPLETE", "publicScore": "0.31250"}
        self.files, self.submissions = [], []
        self.faults = {}  # by the last part of the path: a function of the normal handler
        self.finished = Event()

    def throttle(self, name, times, headers):
        """Answer the next calls of that name with a 429."""
        status, kind, body = failure(429, "Too many requests")
        replies = [(status, kind | headers, body)] * times
        self.faults[name] = lambda handle: replies.pop() if replies else handle()

    def pauses(self, name):
        times = [when for called, when in self.calls if called == name]
        return [later - earlier for earlier, later in pairwise(times)]

    def hang(self, _):
        self.finished.wait()

    def __call__(self, path, headers, body):
        name = path.split("?")[0].rsplit("/", 1)[1]
        self.calls.append((name, time.monotonic()))
        fault = self.faults.get(name, lambda handle: handle())
        return fault(lambda: self.handle(name, headers, body))

    def handle(self, name, headers, body):
        if name == "archive.zip":
            return 200, {}, self.archive
        if name == "blob":
            self.files.append(body)
            return 200, {}, b""
        if headers["Authorization"] not in SIGNED_IN:
            return failure(401, "Unauthenticated")
        request = json.loads(body)
        if request.get("competitionName", SLUG) != SLUG:
            return failure(403, "Permission denied")
        if not self.rules_accepted and name not in OPEN_TO_ALL:
            return failure(403, "Permission denied")
        return getattr(self, name)(request)

    def IntrospectToken(self, request):
        return as_json({"active": True, "username": "rider"})

    def GetCompetition(self, request):
        return as_json(self.competition | {"userHasEntered": self.rules_accepted})

    def DownloadDataFiles(self, request):
        return 302, {"Location": f"{self.url}/archive.zip?signature=1"}, b""

    def GetSubmissionLimits(self, request):
        """All zero, which JSON leaves out, for a user who is on no team."""
        return as_json(self.limits if self.rules_accepted else {})

    def StartSubmissionUpload(self, request):
        return as_json({"token": "blob-token", "createUrl": f"{self.url}/blob"})

    def CreateSubmission(self, request):
        assert request["blobFileTokens"] == "blob-token"
        if self.competition.get("isKernelsSubmissionsOnly"):
            return failure(400, "This competition only accepts submissions from notebooks")
        if self.competition.get("submissionsDisabled"):
            return failure(400, "Submissions have been disabled")
        ref = 101 + len(self.submissions)
        self.submissions.insert(0, {"ref": ref, "description": request["submissionDescription"]})
        return as_json({"message": "Successfully submitted", "ref": ref})

    def ListSubmissions(self, request):
        """One submission a page, to exercise paging."""
        at = int(request.get("pageToken") or 0)
        page = [row | self.verdict for row in self.submissions[at : at + 1]]
        token = str(at + 1) if at + 1 < len(self.submissions) else ""
        return as_json({"submissions": page, "nextPageToken": token})


@contextmanager
def kaggle_on_loopback(monkeypatch, home):
    """Importing the client signs in, so its home and addresses are replaced before that."""
    if find_spec("kaggle") is None:
        pytest.skip("needs the kaggle extra")
    fence(monkeypatch)
    for name in [name for name in os.environ if name.startswith(("KAGGLE", "VERBOSE"))]:
        monkeypatch.delenv(name)
    for name in ("HOME", "USERPROFILE", "KAGGLE_CONFIG_DIR"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("KAGGLE_USERNAME", "rider")
    monkeypatch.setenv("KAGGLE_KEY", KEY)

    stand_in = StandIn()
    with serving(stand_in) as stand_in.url:
        endpoints = import_module("kagglesdk.kaggle_env")._env_to_endpoint
        for environment in endpoints:
            monkeypatch.setitem(endpoints, environment, stand_in.url)
        import_module("kaggle")
        try:
            yield stand_in
        finally:
            stand_in.finished.set()
