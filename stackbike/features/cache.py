"""One memory-bounded cache for the work that trials share."""

from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any, TypeVar, cast

from cachetools import LRUCache, cached
from cachetools.keys import hashkey

from stackbike.task.groups import GROUP_ROWS

LEAST_BYTES = 300_000_000
BYTES_A_ROW = 1000  # so that the folds of a large task do not evict one another
Function = TypeVar("Function", bound=Callable[..., Any])


class _Results(LRUCache):
    """Each result takes its share of the budget."""

    budget = LEAST_BYTES

    def getsizeof(self, value: Any) -> float:  # type: ignore[override]
        return (_size(value) + 1000) / self.budget


def _size(value: Any) -> int:
    """The bytes of an array, or of the arrays that a value holds."""
    if isinstance(value, tuple):
        return sum(map(_size, value))
    members = value if isinstance(value, dict) else getattr(value, "__dict__", {"": value})
    return sum(getattr(member, "nbytes", 0) for member in members.values())


_results, _lock = _Results(maxsize=1), Lock()


def make_room(rows: int) -> None:
    _results.budget = max(LEAST_BYTES, BYTES_A_ROW * min(rows, GROUP_ROWS))


def forget() -> None:
    """The keys hold on to their task's rows, which the budget does not count."""
    with _lock:
        _results.clear()


def shared(function: Function) -> Function:
    """Remember results by argument. Callers must not change them."""
    return cast(Function, cached(_results, key=partial(hashkey, function), lock=_lock)(function))
