"""Worker processes on this machine, one thread each."""

import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from importlib import import_module
from typing import TYPE_CHECKING, Any

from loky import BrokenProcessPool, ProcessPoolExecutor, cpu_count

from stackbike.execution.workers import WorkerLost

if TYPE_CHECKING:
    from stackbike.execution.bench import Bench

ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
MOST_BY_DEFAULT = 12  # each worker holds its own copy of the data
_bench: "Bench"  # set in each worker


class _Worker:
    """A pool of one, so that a death takes no other job with it."""

    def __init__(self) -> None:
        self.pool = ProcessPoolExecutor(
            1, env=ONE_THREAD, initializer=_serve, initargs=(os.getpid(),)
        )
        # It loads its libraries while the coordinator is still reading the files.
        self.pool.submit(_warm_up)
        self.job: Future | None = None
        self.has_bench = False

    def submit(self, job: Callable[["Bench"], Any], bench: "Bench") -> Future:
        self.job = self.pool.submit(_call, job, None if self.has_bench else bench)
        self.has_bench = True
        return self.job


class LocalWorkers:
    def __init__(self, jobs: int | None) -> None:
        # loky counts only the cores that affinity and container limits leave us.
        self.slots = jobs or min(cpu_count(), MOST_BY_DEFAULT)
        self._workers = [_Worker() for _ in range(self.slots)]

    def share(self, bench: "Bench") -> None:
        self._bench = bench
        for worker in self._workers:
            worker.has_bench = False

    def submit(self, job: Callable[["Bench"], Any]) -> Future:
        free = next(i for i, each in enumerate(self._workers) if not each.job or each.job.done())
        try:
            return self._workers[free].submit(job, self._bench)
        except BrokenProcessPool:
            self._workers[free] = _Worker()
            return self._workers[free].submit(job, self._bench)

    def result(self, future: Future) -> Any:
        try:
            return future.result()
        except BrokenProcessPool:
            raise WorkerLost("its worker process died, perhaps for lack of memory") from None

    def close(self) -> None:
        for worker in self._workers:
            worker.pool.shutdown(kill_workers=True)


def _serve(coordinator: int) -> None:
    """Leave Ctrl-C to the coordinator, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == coordinator:
            time.sleep(0.3)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # on Windows, a launcher may stand between the two
        threading.Thread(target=watch, daemon=True).start()


def _warm_up() -> None:
    import_module("stackbike.execution.bench")


def _call(job: Callable[["Bench"], Any], bench: "Bench | None") -> Any:
    global _bench
    if bench is not None:
        _bench = bench
    return job(_bench)
