"""The past of every series, from which scaled metrics take their yardstick."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class History:
    """One target's raw rows."""

    values: np.ndarray
    series: np.ndarray
    step: np.ndarray
    series_count: int
    season: int  # the lag of the seasonal naive forecast

    def naive_error(self, lag: int, power: int) -> np.ndarray:
        """Each series' mean of |change over `lag` steps| ** power; 0 where it shows none."""
        key = self.series * (np.ptp(self.step) + np.int64(lag + 1)) + self.step
        order = np.argsort(key, kind="stable")
        key, values, series = key[order], self.values[order], self.series[order]
        earlier = np.searchsorted(key, key - lag)
        paired = key[earlier] == key - lag
        errors = np.abs(values - values[earlier])[paired] ** power
        total, count = (np.bincount(series[paired], x, self.series_count) for x in (errors, None))
        return total / np.maximum(count, 1)

    def since_first_sale(self) -> "History":
        first = np.full(self.series_count, self.step.max())
        np.minimum.at(first, self.series[self.values != 0], self.step[self.values != 0])
        rows = self.step >= first[self.series]
        return History(
            self.values[rows], self.series[rows], self.step[rows], self.series_count, self.season
        )
