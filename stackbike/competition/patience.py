"""Waiting for Kaggle: how often to ask, and when to give up."""

import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from threading import Thread
from typing import TypeVar

from stackbike.errors import StackbikeError

LEAST_PAUSE, LONGEST_PAUSE = 5.0, 60.0  # seconds between polls: the bounds of Kaggle's client

T = TypeVar("T")


class Refused(StackbikeError):
    """Kaggle answered no, so the request surely had no effect."""


class Busy(Refused):
    """Kaggle asks for fewer requests, and may say for how many seconds."""

    pause: float | None = None


def pauses() -> Iterator[float]:
    pause = LEAST_PAUSE
    while True:
        yield pause
        pause = min(1.5 * pause, LONGEST_PAUSE)


def patiently(call: Callable[[], T], seconds: float) -> T:
    """Wait out a 429. The client's own retry also repeats calls that may have had effect."""
    deadline, waits = time.monotonic() + seconds, pauses()
    while True:
        try:
            return _within(seconds, call)
        except Busy as busy:
            pause = busy.pause or next(waits)
            if time.monotonic() + pause > deadline:
                raise
            time.sleep(pause)


def _within(seconds: float, call: Callable[[], T]) -> T:
    """Call in a thread that can be left behind, since the client has no timeouts."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    Thread(target=work, daemon=True).start()
    if not wait([outcome], seconds).done:
        raise StackbikeError(f"Kaggle did not answer within {seconds:g} s. Try again.")
    return outcome.result()
