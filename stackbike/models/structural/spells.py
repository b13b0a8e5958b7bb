"""Runs of periods in which a series sold nothing."""

import numpy as np

from stackbike.features.split import Split

LEAST_DAYS, LEAST_PERIODS = 14, 6  # of a run, for it to be more than a holiday or a slow spell
MOST_IDLE = 0.4  # of its other periods: in a sparser series, a long run of zeros is only chance
MOST_CHANCE = 0.001  # that a series' ordinary zeros line up into such a run
LEAST_COVER = 0.8  # of a spell: a flag on less of it only happened to fall there


class Spells:
    """Arrays with an entry for each period of each series' past, by series and then by time."""

    def __init__(self, split: Split, demand: np.ndarray) -> None:
        timeline = split.timeline
        self.frequency, self.series_count = timeline.frequency, timeline.series_count
        self._first, self._stride = timeline.period.min(), np.int64(np.ptp(timeline.period) + 1)
        keys = self._key(timeline.series[split.past], timeline.period[split.past])
        self._keys, self.of_row = np.unique(keys, return_inverse=True)
        self.series, self.period = np.divmod(self._keys, self._stride)
        self.period += self._first

        self.sold = np.bincount(self.of_row, np.abs(demand))
        self.idle = self.sold == 0
        self.spell = np.cumsum(np.diff(2 * self.series + self.idle, prepend=-1) != 0)
        self.length = np.bincount(self.spell)[self.spell]
        self.days = self.length * self.frequency.period_days
        self.dormant = self._dormant()
        self._spell_of_row = self.spell[self.of_row]
        self._rows_of_spell = np.bincount(self._spell_of_row)

    def covered(self, rows: np.ndarray) -> np.ndarray:
        """For each spell, by its number, whether these past rows make up most of it."""
        count = np.bincount(self._spell_of_row[rows], minlength=len(self._rows_of_spell))
        return count >= LEAST_COVER * self._rows_of_spell

    def by_series(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.series, values, self.series_count)

    def at(self, series: np.ndarray, period: np.ndarray) -> np.ndarray:
        """The entry of each period, or -1 where the past lacks it."""
        entry = self.around(series, period)[0]
        return np.where(self.period[entry] == period, entry, -1)

    def around(self, series: np.ndarray, period: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each series' last entry up to a period, and its first after it. -1 where it has none."""
        after = np.searchsorted(self._keys, self._key(series, period), side="right")
        owner = np.append(self.series, -1)
        before, after = (np.where(owner[each] == series, each, -1) for each in (after - 1, after))
        return before, after

    def _key(self, series: np.ndarray, period: np.ndarray) -> np.ndarray:
        return series * self._stride + period - self._first

    def _dormant(self) -> np.ndarray:
        """Runs too long for chance: before a station opened, or since a shop closed."""
        long = self.idle & (self.length >= LEAST_PERIODS) & (self.days >= LEAST_DAYS)
        # A long run counts as one zero, so that rare sales between long runs show as sparse.
        count = np.where(long, 1 / self.length, 1)
        share = ((self.by_series(count * self.idle) + 1) / (self.by_series(count) + 1))[self.series]
        return long & (share < MOST_IDLE) & (share**self.length < MOST_CHANCE)
