"""The rows of a split, indexed by series, day and slot, with how much each can tell."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.features.smoothing import TINY, shrunk_means, totals
from stackbike.features.timeline import DAY

HOLIDAY = 7  # a kind of day beside the seven weekdays


class Grid:
    """Indexes and `gain` cover the past rows, then the future ones. The rest cover the past."""

    def __init__(self, problem: Problem, weights: np.ndarray) -> None:
        self.split, timeline, rows = problem.split, problem.timeline, problem.split.rows
        self.linked = problem.to_link(problem.demand)
        self.known = known = len(self.linked)
        self.weights = weights

        self.series, self.series_count = timeline.series[rows], timeline.series_count
        self.slot, self.slots = timeline.slot[rows], timeline.slots
        self.off = timeline.off[rows]
        self.kind = np.where(timeline.holiday[rows], HOLIDAY, timeline.weekday[rows])
        self.cell = (self.series * 2 + self.off) * self.slots + self.slot

        self.first_day = int(timeline.day[rows].min())
        self.day = timeline.day[rows] - self.first_day
        self.days = int(self.day.max()) + 1
        self.span = int(np.ptp(self.day[:known])) + 1
        self.step_days = max(1, timeline.step / DAY)

        rough, usual = self.profile(self.linked)
        # In log1p, a series near zero moves less than a busy one when demand changes by a factor.
        self.gain = np.ones(len(rows))
        if problem.multiplicative:
            self.gain = 1 - np.exp(-np.maximum(usual.ravel()[self.cell], 0.01))
        self.noise = self._noise(self.linked - rough[:known]).astype(np.float32)
        self.precision = (weights * self.gain[:known] ** 2 / self.noise).astype(np.float32)

    def profile(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means by series, refined by slot, by days off, and by each weekday.

        Returns them for every row, and as a table of series by working day or day off by slot.
        """
        count, slots, known = self.series_count, self.slots, self.known
        series = self.series[:known]
        weight = np.bincount(series, self.weights, count)
        table = (np.bincount(series, self.weights * values, count) / (weight + TINY))[:, None]
        fitted = table[self.series, 0]
        steps = []
        for kinds, kind in ((1, 0), (2, self.off), (HOLIDAY + 1, self.kind)):
            group = (self.series * kinds + kind) * slots + self.slot
            left = values - fitted[:known]
            step = shrunk_means(group[:known], left, self.weights, (count, kinds * slots))
            # A series that is new in the future gets the average of the others.
            step[weight == 0] = (step + (table if kinds == 1 else 0))[weight > 0].mean(axis=0)
            fitted = fitted + step.ravel()[group]
            steps.append(step.reshape(count, kinds, slots))
        return fitted, table[:, :, None] + steps[0] + steps[1]

    def by_day(self, group: np.ndarray | int, count: int) -> tuple[np.ndarray, tuple[int, int]]:
        """Each row's flat position in an array of groups by days, and that array's shape."""
        return group * np.int64(self.days) + self.day, (count, self.days)

    def _noise(self, residual: np.ndarray) -> np.ndarray:
        """The variance of each past row, relative to the average: nights are noisier than days."""
        known, shape = self.known, (self.series_count, self.slots)
        day, group = self.day[:known], (self.series * self.slots + self.slot)[:known]
        if self.slots > 1:
            daily = np.bincount(day, residual) / np.maximum(np.bincount(day), 1)
            residual = residual - daily[day] * self.gain[:known]
        # From each row's change since the last in its group, so that a new level is not noise.
        order = np.argsort(group, kind="stable")
        change = np.diff(residual[order], prepend=0) * (np.diff(group[order], prepend=-1) == 0)
        sums, counts = (totals(group[order], x, shape) for x in (change**2, None))
        variance = (sums / np.maximum(counts, 1)).ravel()[group] + TINY
        return variance / variance.mean() + 0.3
