"""Opening hours: the times of the day and week at which a history has no rows."""

import numpy as np
import pandas as pd

from stackbike.task.frequency import DAY, MINUTE, WEEK, Frequency
from stackbike.task.task import Rows

WEEKS_RECALLED = 13  # opening hours change, so only a quarter counts
REGULAR = 0.75  # of days or weeks: absence says nothing where rows come more seldom than this
LEAST_TURNS, LEAST_TURNS_IN_SERIES = 2, 3  # days or weeks: one series misses a slot more easily
EXCEPTIONAL = 0.1  # of the usual count: one Sunday in a quarter does not make Sundays open


class Opening:
    """What is closed everywhere each day or week, and what is closed in one series."""

    def __init__(self, history: Rows, frequency: Frequency) -> None:
        seconds, self.width = history.time.view(np.int64), max(frequency.seconds, MINUTE)
        self.closed: dict[int, np.ndarray] = {}
        self.closed_in_series = np.zeros((history.series.max() + 1, 1), dtype=bool)
        if frequency.unit != "second" or not frequency.has_weekdays:
            return
        recent = seconds > seconds[-1] - WEEKS_RECALLED * WEEK
        seconds, series = seconds[recent], history.series[recent]
        moments = pd.unique(seconds)
        for cycle in (DAY, WEEK):
            self.closed[cycle] = self._closed(moments, np.zeros_like(moments), 1, cycle)[0]
        self.closed_in_series = self._closed(seconds, series, len(self.closed_in_series), WEEK)

    def anywhere(self, time: np.ndarray) -> np.ndarray:
        is_open = np.ones(time.shape, dtype=bool)
        for cycle, closed in self.closed.items():
            is_open &= ~closed[self._slot(time.view(np.int64), cycle)]
        return is_open

    def at(self, series: np.ndarray, time: np.ndarray) -> np.ndarray:
        slot = self._slot(time.view(np.int64), WEEK) if self.closed else 0
        return self.anywhere(time) & ~self.closed_in_series[series, slot]

    def _slot(self, seconds: np.ndarray, cycle: int) -> np.ndarray:
        return seconds % cycle // self.width

    def _closed(
        self, seconds: np.ndarray, group: np.ndarray, groups: int, cycle: int
    ) -> np.ndarray:
        """A row for each group, and a column for each slot of the cycle."""
        slots = -(-cycle // self.width)
        cell, turn = group * slots + self._slot(seconds, cycle), seconds // cycle
        turns_seen = pd.Series(turn).groupby(cell).nunique()
        counts = turns_seen.reindex(range(groups * slots), fill_value=0).to_numpy()
        counts = counts.reshape(groups, slots)
        usual = np.ma.median(np.ma.masked_equal(counts, 0), axis=1).filled(0)
        turns = pd.Series(seconds).groupby(group).agg(["min", "max"]).reindex(range(groups))
        turns = ((turns["max"] - turns["min"]) / cycle).to_numpy()
        least = LEAST_TURNS if groups == 1 else LEAST_TURNS_IN_SERIES
        is_regular = (usual >= least) & (usual >= REGULAR * turns)
        return is_regular[:, None] & (counts <= EXCEPTIONAL * usual[:, None])
