"""Ctrl-C during an import can land in a callback, where Python drops it."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from threading import current_thread, main_thread


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """It takes effect when the block ends. A handler of the caller's own is left alone."""
    usual, pressed = signal.default_int_handler, list[int]()
    if current_thread() is not main_thread() or signal.getsignal(signal.SIGINT) is not usual:
        yield
        return
    signal.signal(signal.SIGINT, lambda number, _: pressed.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if pressed:
        raise KeyboardInterrupt
