import shutil
import sys
from functools import lru_cache
from pathlib import Path
from pickle import loads
from threading import Lock

import pytest
from click.testing import CliRunner

from stackbike.cli import main
from stackbike.execution.processes import Processes, pack

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _stay_on_loopback(event, arguments):
    address = arguments[1] if event == "socket.connect" else None
    if isinstance(address, tuple) and address[0] not in ("127.0.0.1", "::1", "localhost"):
        pytest.fail(f"a test tried to reach {address[0]}")


sys.addaudithook(_stay_on_loopback)


class NoProcesses(Processes):
    def __init__(self, started):
        super().__init__()
        self._turn, self._opened = Lock(), lru_cache(1)(loads)

    def run(self, context, job):
        with self._turn:
            return pack((loads(job)(self._opened(context)), None))


@pytest.fixture(scope="module", autouse=True)
def fits_in_process(request):
    """A worker takes a second to load its libraries, which is most of a small task's cost."""
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("real_workers"):
            patch.setattr("stackbike.execution.local.Processes", NoProcesses)
        yield


@pytest.fixture
def shared():
    """The folder of real data that may lie beside the checkout."""
    if not (SHARED / "tasks").is_dir():
        pytest.skip("needs the real data sets in ../shared")
    return SHARED


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="needs playwright, from the dev extra")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run a command in an empty workspace, `tmp_path`, and check how it ended."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, fails=False, stdin=None):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(main, words, input=stdin, catch_exceptions=False)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run
