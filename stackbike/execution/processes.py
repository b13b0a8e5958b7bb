"""Processes that run pickled jobs on one thread each, and end when their parent does.

They are plain subprocesses, since loky's workers outlive a killed parent, and print a traceback on
an early Ctrl-C.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from queue import SimpleQueue
from threading import Lock, Thread
from typing import IO, Any, cast

from stackbike.execution.jobs import WorkerLost

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class Processes:
    """A pool that grows to one process for each thread that calls `run`."""

    def __init__(self, started: int = 0) -> None:
        self._lock, self._closed = Lock(), False
        self._all = [_Process() for _ in range(started)]
        self._idle = list(self._all)

    def run(self, context: bytes, job: bytes) -> bytes:
        """Wait for the outcome of `job(context)`, which `unpack` opens."""
        process = self._take()
        outcome = process.run(context, job)
        self._idle.append(process)
        return outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in self._all:
            process.stop()

    def _take(self) -> "_Process":
        with self._lock:
            if self._closed:
                raise WorkerLost("the run was stopped")
            while self._idle:
                if (process := self._idle.pop()).alive:
                    return process
            self._all.append(process := _Process())
            return process


def pack(value: object) -> bytes:
    return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)


def unpack(outcome: bytes) -> Any:
    """Return what the job returned, or raise what it raised."""
    result, error = pickle.loads(outcome)
    if error:
        raise error
    return result


class _Process:
    def __init__(self) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ONE_THREAD | {"PYTHONPATH": _import_path()},
            process_group=0,  # out of reach of the terminal's Ctrl-C
        )
        self._requests = cast(IO[bytes], self._child.stdin)
        self._replies = cast(IO[bytes], self._child.stdout)
        self._context: bytes | None = None

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def run(self, context: bytes, job: bytes) -> bytes:
        try:
            pickle.dump((None if context is self._context else context, job), self._requests)
            self._requests.flush()
            self._context = context
            return pickle.load(self._replies)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self.stop()
            raise WorkerLost("its worker process died, perhaps for lack of memory") from None

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()
        self._replies.close()
        with suppress(OSError):  # a request may be half sent
            self._requests.close()


def _import_path() -> str:
    """Ours, but with the current folder last, so that a `lightgbm.py` there hides nothing."""
    folders = [Path(entry).resolve() for entry in sys.path]
    here, home = Path.cwd(), Path(__file__).resolve().parents[2]
    if here != home:
        folders.sort(key=lambda folder: folder == here)
    return os.pathsep.join(map(str, folders))


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows sends Ctrl-C to every process
    requests, replies = _claim_pipes()
    # The libraries load while the parent is still reading the files.
    import_module("stackbike.execution.context")
    import_module("stackbike.models.member")
    cache = import_module("stackbike.features.cache")
    inbox = SimpleQueue[tuple[bytes | None, bytes]]()
    Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    while True:
        data, job = inbox.get()
        try:
            if data:
                context = None
                cache.forget()
                gc.collect()
                context, data = pickle.loads(data), None
            outcome = pack((pickle.loads(job)(context), None))
        except Exception as error:
            outcome = pack((None, error))
        with suppress(BrokenPipeError):  # the parent is gone, and `_listen` is about to see it
            pickle.dump(outcome, replies)
            replies.flush()


def _claim_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """Take over stdin and stdout, so that a model that prints or reads cannot garble them."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return pipes


def _listen(requests: IO[bytes], inbox: SimpleQueue) -> None:
    """The pipe closes however the parent dies, and this process then ends, even mid-job."""
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os._exit(0)


if __name__ == "__main__":
    _serve()
