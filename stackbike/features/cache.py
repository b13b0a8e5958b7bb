"""One memory-bounded cache for the work that trials share."""

from collections.abc import Callable
from dataclasses import is_dataclass
from functools import partial
from threading import Lock
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached
from cachetools.keys import hashkey

BUDGET_BYTES = 400_000_000
Function = TypeVar("Function", bound=Callable[..., Any])


def _size(value: Any) -> int:
    if is_dataclass(value):
        value = vars(value)
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    return getattr(value, "nbytes", 0)


_results: LRUCache = LRUCache(BUDGET_BYTES, getsizeof=lambda value: _size(value) + 1000)
_lock = Lock()


def shared(function: Function) -> Function:
    """Remember results by argument. Callers must not change them."""
    return cast(Function, cached(_results, key=partial(hashkey, function), lock=_lock)(function))
