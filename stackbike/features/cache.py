"""One memory-bounded cache for the work that trials share."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached
from cachetools.keys import hashkey

BUDGET_BYTES = 300_000_000
Function = TypeVar("Function", bound=Callable[..., Any])


def _size(value: Any) -> int:
    """The bytes of an array, or of the arrays that a value holds."""
    if isinstance(value, tuple):
        return sum(map(_size, value))
    members = value if isinstance(value, dict) else getattr(value, "__dict__", {"": value})
    return sum(getattr(member, "nbytes", 0) for member in members.values())


_results: LRUCache = LRUCache(BUDGET_BYTES, getsizeof=lambda value: _size(value) + 1000)
_lock = Lock()


def forget() -> None:
    """The keys hold on to their task's rows, which the budget does not count."""
    with _lock:
        _results.clear()


def shared(function: Function) -> Function:
    """Remember results by argument. Callers must not change them."""
    return cast(Function, cached(_results, key=partial(hashkey, function), lock=_lock)(function))
