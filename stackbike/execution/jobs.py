"""The loop that hands jobs to workers, whichever kind they are."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

if TYPE_CHECKING:
    from stackbike.execution.context import FitContext

ATTEMPTS = 3  # a job whose worker dies this often is probably the cause
Job = TypeVar("Job", bound=Callable[["FitContext"], Any])


class WorkerLost(Exception):
    """The process that ran a job died."""


class Workers(Protocol):
    @property
    def slots(self) -> int:
        """How many jobs can run at once."""

    def share(self, context: "FitContext") -> None:
        """Send the data, once to each worker."""

    def submit(self, job: Callable[["FitContext"], Any]) -> Future:
        """Call `job(context)` on a free worker."""

    def result(self, future: Future) -> Any:
        """What a finished job returned. Raises WorkerLost if its worker died."""

    def close(self) -> None:
        """Stop at once, whatever is running."""


@dataclass(frozen=True)
class Deadline:
    at: float | None = None  # on the monotonic clock

    @property
    def left(self) -> float | None:
        return None if self.at is None else max(0.0, self.at - time.monotonic())


NEVER = Deadline()


def run_jobs(
    workers: Workers, jobs: Iterator[Job | None], deadline: Deadline = NEVER, need_one: bool = False
) -> Iterator[tuple[Job, Any]]:
    """Yield jobs with their results as they finish.

    `jobs` may yield None to wait for a running job. A job whose worker dies runs again, and after
    a few deaths its result is the WorkerLost error. With `need_one`, the deadline waits for the
    first result.
    """
    running: dict[Future, tuple[Job, int]] = {}
    while need_one or deadline.left != 0:
        while len(running) < workers.slots and (job := next(jobs, None)) is not None:
            running[workers.submit(job)] = job, 1
        if not running:
            return
        for future in wait(running, None if need_one else deadline.left, FIRST_COMPLETED).done:
            job, attempt = running.pop(future)
            try:
                result = workers.result(future)
            except WorkerLost as error:
                if attempt < ATTEMPTS:
                    running[workers.submit(job)] = job, attempt + 1
                    continue
                result = error
            need_one = False
            yield job, result
