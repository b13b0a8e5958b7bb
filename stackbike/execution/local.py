"""Workers on this machine."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any

import psutil
from loky import cpu_count

from stackbike.execution.processes import Processes, pack, unpack

if TYPE_CHECKING:
    from stackbike.execution.context import FitContext

MOST_BY_DEFAULT = 12  # each worker holds its own copy of the data
MEMORY_SHARE = 0.5  # that they may fill by default: the coordinator holds all of a large panel


class LocalWorkers:
    def __init__(self, jobs: int | None, early: bool) -> None:
        cores = cpu_count()  # only those that affinity and container limits leave us
        self.slots, self._by_default = jobs or min(cores, MOST_BY_DEFAULT), not jobs
        # Spare cores can load the workers' libraries while the coordinator reads the files.
        self._processes = Processes(started=min(self.slots, cores - 1) if early else 0)
        self._threads = ThreadPoolExecutor(self.slots)

    def share(self, context: "FitContext") -> None:
        self._context = pack(context)
        if self._by_default:
            room = int(MEMORY_SHARE * psutil.virtual_memory().total // context.worker_bytes)
            self.slots = max(1, min(self.slots, room))

    def submit(self, job: Callable[["FitContext"], Any]) -> Future:
        return self._threads.submit(self._processes.run, self._context, pack(job))

    def result(self, future: Future) -> Any:
        return unpack(future.result())

    def close(self) -> None:
        self._processes.close()
        self._threads.shutdown(cancel_futures=True)
