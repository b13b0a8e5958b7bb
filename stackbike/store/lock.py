"""One writer at a time. The operating system frees the lock when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.store.run import STORE


@contextmanager
def exclusive(workspace: Path, activity: str, wait: bool = False) -> Iterator[None]:
    """A thread that holds the lock may take it again."""
    from filelock import FileLock, Timeout

    (workspace / STORE).mkdir(parents=True, exist_ok=True)
    lock = FileLock(workspace / STORE / f".{activity}.lock", is_singleton=True)
    try:
        lock.acquire(timeout=-1 if wait else 0)
    except Timeout:
        raise StackbikeError(
            f"Another `stackbike {activity}` is running in this workspace. Wait for it, or stop it."
        ) from None
    try:
        yield
    finally:
        lock.release()
