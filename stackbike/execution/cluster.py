"""Workers on a Dask cluster. Dask carries the bytes; each fit runs in a child process.

A Dask thread cannot be stopped or limited to one core, and a process can.
"""

import logging
import time
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import PackageNotFoundError, version
from threading import Event, Lock, Thread
from typing import TYPE_CHECKING, Any

import dask
import distributed

from stackbike.errors import StackbikeError
from stackbike.execution.jobs import WorkerLost
from stackbike.execution.processes import Processes, pack, unpack

if TYPE_CHECKING:
    from stackbike.execution.context import FitContext

CONNECT_SECONDS = 5  # to reach the scheduler, and then for it to have a worker
PATIENCE_SECONDS = 30  # during a run, for an answer or for a worker to come back
POLL_SECONDS = 0.2


@dataclass(eq=False)
class _Ticket:
    job: bytes
    outcome: Future = field(default_factory=Future)
    worker: str = ""
    task: Any = None  # Dask's future


class ClusterWorkers:
    """One thread talks to the cluster, so that no delay there can hold up a deadline."""

    def __init__(self, address: str, jobs: int | None) -> None:
        self._address, self._jobs = address, jobs
        self._threads: dict[str, int] = {}  # by worker
        self._copies: dict[str, Any] = {}  # of the data, by worker
        self._waiting: deque[_Ticket] = deque()
        self._running: list[_Ticket] = []
        self._wake, self._closed, self._broken = Event(), False, False
        with ExitStack() as undo:
            # Dask logs a traceback for each failure that is reported here in one line.
            for log in map(logging.getLogger, ("distributed", "distributed.client")):
                undo.callback(self._restore_logging, log, log.level)
                log.setLevel(logging.CRITICAL + 1)
            self._client = _connect(address)
            undo.callback(self._disconnect)
            self._await_workers()
            self._undo = undo.pop_all()
        Thread(target=self._dispatch, daemon=True).start()

    @property
    def slots(self) -> int:
        return self._jobs or max(1, sum(self._threads.values()))

    def share(self, context: "FitContext") -> None:
        # Unlike scattered data, a task's argument stays with the scheduler if all workers die.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            self._data = self._client.submit(bytes, pack(context), pure=False)
        self._copies = {}

    def submit(self, job: Callable[["FitContext"], Any]) -> Future:
        self._waiting.append(ticket := _Ticket(pack(job)))
        self._wake.set()
        return ticket.outcome

    def result(self, future: Future) -> Any:
        return unpack(future.result())

    def close(self) -> None:
        self._closed = True
        self._undo.close()

    def _disconnect(self) -> None:
        try:
            self._client.close(timeout=1)
        except OSError:  # a timeout among them
            self._broken = True

    def _restore_logging(self, log: logging.Logger, level: int) -> None:
        # A broken client goes on logging from its own thread after it is closed.
        if not self._broken:
            log.setLevel(level)

    def _await_workers(self) -> None:
        self._last_staffed = time.monotonic()
        try:
            try:
                found = self._client.run_on_scheduler(version, "stackbike")
            except PackageNotFoundError as error:
                found = error
            _require_our_version(f"scheduler at {self._address}", found)
            while not self._survey(CONNECT_SECONDS):
                time.sleep(POLL_SECONDS)
        except OSError:
            raise self._lost() from None

    def _dispatch(self) -> None:
        while not self._closed:
            self._wake.wait(POLL_SECONDS)
            self._wake.clear()
            try:
                self._survey(PATIENCE_SECONDS)
                self._collect()
                self._assign()
            except Exception as error:
                gone = isinstance(error, OSError) or self._client.status != "running"
                self._fail_all(self._lost() if gone else error)

    def _survey(self, patience: float) -> bool:
        """Learn which workers came and went, and whether there are any."""
        threads = self._client.nthreads(callback_timeout=PATIENCE_SECONDS)
        if joined := [worker for worker in threads if worker not in self._threads]:
            answers = self._client.run(version, "stackbike", workers=joined, on_error="return")
            for worker, found in answers.items():
                if isinstance(found, OSError):  # it left again
                    del threads[worker]
                else:
                    _require_our_version(f"worker at {worker}", found)
        for worker in self._copies.keys() - threads.keys():
            del self._copies[worker]
        self._threads = threads
        if threads:
            self._last_staffed = time.monotonic()
        elif time.monotonic() - self._last_staffed > patience:
            raise StackbikeError(
                f"The Dask scheduler at {self._address} has had no workers for {patience} s. "
                f"Start one with `dask worker {self._address}`, then run the command again."
            )
        return bool(threads)

    def _collect(self) -> None:
        for ticket in list(self._running):
            if ticket.task.done() or ticket.worker not in self._threads:
                try:
                    ticket.outcome.set_result(self._fetch(ticket))
                except WorkerLost as error:
                    ticket.outcome.set_exception(error)
                self._running.remove(ticket)
                ticket.task.release()

    def _fetch(self, ticket: _Ticket) -> bytes:
        with suppress(distributed.KilledWorker, CancelledError, TimeoutError):
            if ticket.worker in self._threads:
                # `result` would wait for ever if the worker died just as the job ended.
                gather = partial(self._client.gather, ticket.task, asynchronous=True)
                return self._client.sync(gather, callback_timeout=PATIENCE_SECONDS)
        raise WorkerLost(f"its Dask worker, {ticket.worker}, left the cluster")

    def _assign(self) -> None:
        """Name each job's worker, since Dask would favour those that hold the data already."""
        free = Counter(self._threads) - Counter(ticket.worker for ticket in self._running)
        while self._waiting and (free := +free):
            worker = max(free, key=free.__getitem__)
            free[worker] -= 1
            send = partial(self._client.submit, workers=[worker], pure=False)
            if worker not in self._copies:
                # Dask drops spare replicas between jobs, but never a result's only copy.
                self._copies[worker] = send(bytes, self._data)
            self._running.append(ticket := self._waiting.popleft())
            copy, ticket.worker = self._copies[worker], worker
            ticket.task = send(partial(_run, copy.key, ticket.job), copy)
            ticket.task.add_done_callback(lambda _: self._wake.set())

    def _fail_all(self, error: Exception) -> None:
        for tickets in (self._running, self._waiting):
            while tickets:
                tickets.pop().outcome.set_exception(error)

    def _lost(self) -> StackbikeError:
        self._broken = True
        return StackbikeError(
            f"Lost the Dask scheduler at {self._address}. "
            "Finished trials are kept: restart it, and run the command again to resume."
        )


def _connect(address: str) -> distributed.Client:
    try:
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise StackbikeError(
            f"Cannot reach a Dask scheduler at {address} ({error}). "
            "Give the address that `dask scheduler` prints, such as tcp://HOST:8786."
        ) from None


def _require_our_version(machine: str, found: object) -> None:
    if found != (ours := version("stackbike")):
        has = f"stackbike {found}" if isinstance(found, str) else "no stackbike"
        raise StackbikeError(
            f"The Dask {machine} has {has}. Install stackbike {ours} there, and restart it."
        )


# What follows runs on the Dask workers.
_pools: dict[str, Processes] = {}  # by the key of the data that they serve
_pools_lock = Lock()


def _run(key: str, job: bytes, context: bytes) -> bytes:
    with _pools_lock:
        if (pool := _pools.get(key)) is None:
            pool = _pools[key] = Processes()
            held = distributed.get_worker().data
            Thread(target=_close_when_released, args=(key, held), daemon=True).start()
    return pool.run(context, job)


def _close_when_released(key: str, held: dict) -> None:
    """The scheduler releases a client's data when the client goes, however it goes."""
    while key in held:
        time.sleep(POLL_SECONDS)
    _pools.pop(key).close()
