"""The protocol that every model follows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from stackbike.features.problem import Problem
from stackbike.task.task import Task

Params = dict[str, Any]


def _serves_any(task: Task) -> str | None:
    return None


@dataclass(frozen=True)
class Family:
    # Fits on the problem's past, and returns one value for each future row in the metric's scale.
    # The same problem, parameters and seed must give the same values.
    predict: Callable[[Problem, Params, int], np.ndarray]
    # Rough seconds for one fit on 10,000 rows. A formula, not a clock, so that runs repeat.
    cost: Callable[[Params], float]
    version: int = 1  # raise it when, and only when, the predictions change
    objection: Callable[[Task], str | None] = _serves_any  # why it cannot serve a task
    sees_events: bool = False  # True: it gets the raw past, and no holiday effects or priors
