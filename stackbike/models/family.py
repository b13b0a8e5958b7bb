"""The protocol that every model follows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from stackbike.models.problem import Problem
from stackbike.task.task import Task

Params = dict[str, Any]
# Fits on the problem's past, and returns one value for each future row in the metric's scale.
# The same problem, parameters and seed must give the same values.
Predictor = Callable[[Problem, Params, int], np.ndarray]


class Distribution(NamedTuple):
    """A prediction with quantiles of the model's own, all in the metric's scale."""

    values: np.ndarray
    levels: np.ndarray
    quantiles: np.ndarray  # the values at each level; NaN where the model has none


@dataclass(frozen=True)
class Family:
    predict: Predictor
    # Rough seconds for one fit on 10,000 rows. A formula, not a clock, so that runs repeat.
    cost: Callable[[Params], float]
    version: str = "1"  # change it when, and only when, the predictions change
    why_unsuited: Callable[[Task], str | None] = lambda task: None
    uses_priors: Callable[[Problem, Params], bool] = lambda problem, params: False
    credit: float = 1  # what it counts for in a blend, before its score
    reads_ahead: bool = False  # whether a row sees later rows' covariates, unless `past_only`
    distribution: Callable[[Problem, Params], Distribution] | None = None  # for final fits
