"""Which series move together, going by their keys and static attributes."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from stackbike.features.cache import shared
from stackbike.models.lagged.cells import PanelCells

MOST_GROUPINGS = 2
LEAST_GROUP = 3  # series, on average


@shared
def groupings(cells: PanelCells) -> tuple[np.ndarray, ...]:
    """Group numbers by series: all together, then by the static columns that tell most."""
    count, static = cells.shape[0], cells.problem.timeline.static
    if count < LEAST_GROUP:
        return ()
    columns = (pd.factorize(column, use_na_sentinel=False)[0] for _, column in static.items())
    candidates = [group for group in columns if 1 <= group.max() < count / LEAST_GROUP]
    own = cells.surprises - cells.surprises.mean(axis=0)

    def explained(group: np.ndarray) -> float:
        """By the mean of the group's other members."""
        peers = np.maximum(np.bincount(group) - 1, 1)[group, None]
        others = (_totals(own, group)[group] - own) / peers
        return float(np.mean(own**2 - (own - others) ** 2))

    gains = np.array([explained(group) for group in candidates])
    best = [candidates[i] for i in np.argsort(-gains)[:MOST_GROUPINGS] if gains[i] > 0]
    return np.zeros(count, int), *best


def group_means(table: np.ndarray, group: np.ndarray) -> np.ndarray:
    count = _totals(np.isfinite(table).astype(np.float32), group)
    return _totals(np.nan_to_num(table), group) / np.where(count, count, np.nan)


def _totals(table: np.ndarray, group: np.ndarray) -> np.ndarray:
    return csr_array((np.ones(len(group), np.float32), (group, np.arange(len(group))))) @ table
