"""Columns that name or count rows. A tree would learn the date from them."""

import numpy as np
import pandas as pd

from stackbike.task.columns import is_numeric
from stackbike.task.vocabulary import ID, suggests, words

ENOUGH_VALUES = 8


def names_rows(name: str, values: pd.Series) -> bool:
    """Whether every row has its own value, of a kind that measures nothing."""
    if not values.is_unique or values.isna().any():
        return False
    if suggests(name, ID) or words(name).endswith(" id") or not is_numeric(values):
        return True
    return _is_whole(values) and np.ptp(values) < 1.1 * len(values)


def counts_time(values: pd.Series, time: np.ndarray) -> bool:
    """Whether whole numbers climb steadily with the time, as a day number does."""
    if not _is_whole(values) or values.nunique() < ENOUGH_VALUES:
        return False
    seconds = pd.Series(time.astype(np.int64))
    spans = seconds.groupby(values).agg(["min", "max"]).to_numpy()
    return bool((spans[1:, 0] >= spans[:-1, 1]).all() and values.corr(seconds) > 0.99)


def _is_whole(values: pd.Series) -> bool:
    return is_numeric(values) and bool((values % 1 == 0).all())
