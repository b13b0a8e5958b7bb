"""Series that are the total of the others, as a `Total` row among shops is."""

import numpy as np
import pandas as pd

from stackbike.task.task import Task

LEAST_LABELS = 3  # of two that are equal, neither need be a total
ABOUT_HALF = 0.4  # a total is half of the sum over all labels, less where it has fewer rows
ROUNDING = 0.005  # of the total: how far the parts may miss it, at the median time


def total_label(task: Task, key: str) -> str | None:
    """The value of a series key whose rows equal the sum of all other rows, time after time."""
    code, names = pd.factorize(task.static[key])
    train, values = task.train, task.targets[:, 0]
    sums = np.bincount(code, np.bincount(train.series, values, len(code)))
    largest = np.abs(sums).argmax()
    if len(names) < LEAST_LABELS or abs(sums[largest]) <= ABOUT_HALF * abs(sums.sum()):
        return None
    own = (code == largest)[train.series]
    total, parts = (pd.Series(values[rows]).groupby(train.time[rows]).sum() for rows in (own, ~own))
    misses = (parts / total[total != 0] - 1).abs()
    return names[largest] if misses.median() <= ROUNDING and total.nunique() > 1 else None
