"""Real `stackbike` processes on a small task, and jobs that show what a worker does."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import psutil

from stackbike import Workspace

COMMAND = Path(sys.executable).with_name("stackbike")


def small_workspace(folder):
    from stackbike.simulation import simulate_city, write_competition

    city = simulate_city(42, step="6h")
    write_competition(
        city, folder, held_out=city.index >= 154, targets=["rides"], hidden=["members", "visitors"]
    )
    workspace = Workspace(folder)
    workspace.init(country="US")
    return workspace


def trials(workspace):
    """All that is known of each trial, but for the time it took."""
    found = [replace(each, seconds=0) for each in workspace.status().candidates]
    return sorted(found, key=lambda each: each.number)


def until(condition):
    """Wait for a true value, and return it. The limit only turns a hang into a failure."""
    limit = time.monotonic() + 180
    while not (value := condition()):
        assert time.monotonic() < limit, "it never happened"
        time.sleep(0.05)
    return value


@contextmanager
def started(folder, *command, **options):
    """A process in a group of its own, as a shell would start it."""
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    words = [str(word) for word in command]
    # A shell ignores SIGINT for its background jobs, and their children inherit that.
    options |= {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    with psutil.Popen(words, cwd=folder, process_group=0, **streams | options) as process:
        try:
            yield process
        finally:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def ended(processes):
    def is_over(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    return all(map(is_over, processes))


class Data:
    """Stands in for the context, and counts its arrivals in each process."""

    arrivals, worker_bytes = 0, 1

    def __reduce__(self):
        return _arrive, ()


def _arrive():
    Data.arrivals += 1
    return Data()


@dataclass(frozen=True)
class Probe:
    """Signs in to a folder, and waits there until `company` processes have done so."""

    folder: Path
    company: int = 1

    def __call__(self, data):
        from threadpoolctl import threadpool_info

        print("models print, at times")
        (self.folder / f"{os.getpid()}.pid").touch()
        until(lambda: len(signed_in(self.folder)) >= self.company)
        threads = {pool["num_threads"] for pool in threadpool_info()}
        return {"pid": os.getpid(), "arrivals": data.arrivals, "threads": threads}


def signed_in(folder):
    return [int(path.stem) for path in folder.glob("*.pid")]


def crash(_):
    os._exit(1)


def complain(_):
    raise LookupError("no such row")
