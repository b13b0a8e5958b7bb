"""When each series has its rows: on its own weekday, or by its own rule for the day of a month."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stackbike.task.frequency import Frequency
from stackbike.task.task import Rows

STEPS_RECALLED = 36  # enough to tell the 30th from a month's end, or from its last Friday
WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")


@dataclass(frozen=True, eq=False)
class Schedule:
    history: Rows
    frequency: Frequency

    @cached_property
    def ends(self) -> np.ndarray:
        """Each series' last time."""
        return pd.Series(self.history.time).groupby(self.history.series).max().to_numpy()

    @cached_property
    def last_steps(self) -> np.ndarray:
        return self.frequency.steps(self.ends)

    def times(self, series: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """When these series have these steps. The two arrays broadcast."""
        series, steps = np.broadcast_arrays(series, steps)
        frequency, end, ahead = self.frequency, self.ends[series], steps - self.last_steps[series]
        last_day = end.astype("datetime64[D]")
        if frequency.unit == "business day":
            days = np.busday_offset(last_day, ahead, weekmask=frequency.workweek)
        elif frequency.unit in ("month", "half month"):
            distinct, month = np.unique(self._months(series, steps), return_inverse=True)
            rule = self._rules[self._group(series, steps)]
            days = _dates_by_rule(distinct)[month.reshape(rule.shape), rule]
        else:
            return end + ahead * frequency.seconds
        return days + (end - last_day)

    def _months(self, series: np.ndarray, steps: np.ndarray) -> np.ndarray:
        if self.frequency.unit == "half month":
            return (steps // 2).astype("datetime64[M]")
        last = (self.ends - np.timedelta64(self.frequency.phase, "s")).astype("datetime64[M]")
        return last[series] + (steps - self.last_steps[series]) * self.frequency.count

    def _group(self, series: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """Each half of the month has a rule of its own."""
        return 2 * series + steps % 2 * (self.frequency.unit == "half month")

    @cached_property
    def _rules(self) -> np.ndarray:
        """For each group, the first rule that gives the most of its recent dates."""
        from scipy.sparse import coo_array

        series, steps = self.history.series, self.frequency.steps(self.history.time)
        recent = steps > self.last_steps[series] - STEPS_RECALLED
        series, steps = series[recent], steps[recent]
        days = self.history.time[recent].astype("datetime64[D]")
        days, example, day = np.unique(days, return_index=True, return_inverse=True)
        hits = _dates_by_rule(self._months(series, steps)[example]) == days[:, None]
        shape = (2 * len(self.ends), len(days))
        seen = coo_array((np.ones(len(day)), (self._group(series, steps), day)), shape)
        # A series that is too short to tell two rules apart follows the others.
        votes = seen @ hits
        return (votes + (votes.sum(axis=0) / (len(day) + 1))).argmax(axis=1)


def _dates_by_rule(months: np.ndarray) -> np.ndarray:
    """A row for each month and a column for each rule, the plainest rules first."""
    first = months.astype("datetime64[D]")[:, None]
    last = (months + 1).astype("datetime64[D]")[:, None] - 1
    fixed = np.minimum(first + np.arange(31)[::-1], last)
    off_weekends = [np.busday_offset(fixed, 0, roll) for roll in ("backward", "forward")]
    nth_weekdays = [np.busday_offset(first, range(4), "forward", day) for day in WEEKDAYS]
    last_weekdays = [np.busday_offset(last, 0, "backward", day) for day in WEEKDAYS]
    return np.hstack([fixed, *off_weekends, *last_weekdays, *nth_weekdays])
