"""The rows of a split, indexed by series, period and slot, with how much each can tell."""

from functools import cached_property, partial

import numpy as np

from stackbike.models.problem import Problem
from stackbike.models.seasons import season_lengths
from stackbike.models.structural.cells import cells_of, previous_rows
from stackbike.models.structural.estimators import TINY, shrunk_means, totals

WEEKDAYS = 7
LEAST_LEVEL = 0.01  # in log1p, so that a cell that never sold still has a gain to divide by
NOISE_FLOOR = 0.3  # of the average variance, so that no quiet cell takes all the weight
LEAST_RISES, MOST_FALLS = 6, 0.1  # falls for each rise: a total is corrected now and then


class Grid:
    """Indexes and `gain` cover the past rows, then the future ones. The rest cover the past."""

    def __init__(self, problem: Problem, weights: np.ndarray) -> None:
        self.split, timeline, rows = problem.split, problem.timeline, problem.split.rows
        self.frequency, self.link = timeline.frequency, problem.link
        self.linked = problem.link(problem.demand)
        self.known = known = len(self.linked)
        self.weights = weights

        self.series, self.series_count = timeline.series[rows], timeline.series_count
        self.slots = timeline.frequency.slots
        # Numbered periods have no week, so they take the longest cycle that the history repeats.
        cycle = WEEKDAYS if self.frequency.dated else max(season_lengths(problem), default=1)
        self._cells = cells_of(self.split, cycle)
        self._cell_weights = self._cells.totals(weights)

        self.first_period = int(timeline.period[rows].min())
        self.period = timeline.period[rows] - self.first_period
        self.periods = int(self.period.max()) + 1
        self.span = int(np.ptp(self.period[:known])) + 1

        rough, usual = self.profile(self.linked)
        if self.link.multiplicative:
            self.gain = self.link.gain(np.maximum(usual.ravel()[self.place], LEAST_LEVEL))
        else:
            self.gain = self._sizes(self.linked - rough[:known])[self.series]
        self.noise = self._noise(self.linked - rough[:known]).astype(np.float32)
        self.precision = (weights * self.gain[:known] ** 2 / self.noise).astype(np.float32)

    # These are seldom read, and kept grids are most of the cache on a large panel.
    @property
    def slot(self) -> np.ndarray:
        return self._cells.slot[self._cells.of_row]

    @property
    def off(self) -> np.ndarray:
        return self._cells.off[self._cells.of_row]

    @property
    def place(self) -> np.ndarray:
        """Each row's flat position in a table of series by working or off by slot."""
        cells = self._cells
        return ((cells.series * 2 + cells.off) * self.slots + cells.slot)[cells.of_row]

    @cached_property
    def extents(self) -> tuple[np.ndarray, np.ndarray]:
        """The first and last past period of each series, or of all for one without a past."""
        series, period = self.series[: self.known], self.period[: self.known]
        first, last = (np.full(self.series_count, x) for x in (period.max(), period.min()))
        np.minimum.at(first, series, period)
        np.maximum.at(last, series, period)
        return np.minimum(first, last), np.maximum(first, last)

    @cached_property
    def running_totals(self) -> np.ndarray:
        """The series that rise and hardly ever fall."""
        series, count = self.series[: self.known], self.series_count
        change = self.linked - self.linked[previous_rows(self.split, 1)]
        rises, falls = (np.bincount(series, x, count) for x in (change > 0, change < 0))
        return (falls <= MOST_FALLS * rises) & (rises >= LEAST_RISES)

    def profile(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means by series, refined by slot, by time off, and by each kind of period.

        Returns them for every row, and as a table of series by working or off by slot.
        """
        count, slots, cells, weight = self.series_count, self.slots, self._cells, self._cell_weights
        mean = cells.totals(self.weights * values) / np.maximum(weight, TINY)
        scatter = cells.totals(self.weights * (values - mean[cells.of_row[: self.known]]) ** 2)
        total, sums = (np.bincount(cells.series, x, count) for x in (weight, weight * mean))
        table = (sums / (total + TINY))[:, None]
        fitted, steps = table[cells.series, 0], []
        for kinds, kind in ((1, 0), (2, cells.off), (cells.kinds, cells.kind)):
            group, left = (cells.series * kinds + kind) * slots + cells.slot, mean - fitted
            total_of = partial(totals, group, shape=(count, kinds * slots))
            squares = total_of(scatter + weight * left**2)
            step = shrunk_means(total_of(weight), total_of(weight * left), squares, slots)
            # A series that is new in the future gets the average of the others.
            step[total == 0] = (step + (table if kinds == 1 else 0))[total > 0].mean(axis=0)
            fitted = fitted + step.ravel()[group]
            steps.append(step.reshape(count, kinds, slots))
        return fitted[cells.of_row], table[:, :, None] + steps[0] + steps[1]

    def by_period(self, group: np.ndarray | int, count: int) -> tuple[np.ndarray, tuple[int, int]]:
        """Each row's flat position in an array of groups by periods, and that array's shape."""
        return group * np.int64(self.periods) + self.period, (count, self.periods)

    def period_means(
        self, residual: np.ndarray, by_period: np.ndarray, shape: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each group's effect by period, and a weight for it that is about 1 on a usual one."""
        past = by_period[: self.known]
        weight = totals(past, self.precision, shape)
        sums = totals(past, self.precision * residual / self.gain[: self.known], shape)
        usual = np.vdot(weight, weight) / (weight.sum() + TINY**2)
        return sums / (weight + TINY), 2 * weight / (weight + (usual + TINY))

    def stiffness(self, days: float) -> float:
        """For a random walk that changes over this many days."""
        return self.width(days) ** 2

    def width(self, days: float) -> float:
        """In periods. A week or a month holds less noise than a day, but not so much less that a
        width in days should shrink to the last value."""
        return days / np.sqrt(self.frequency.period_days)

    def _sizes(self, residual: np.ndarray) -> np.ndarray:
        """How far each series moves, against the average: what they share is not in units."""
        series, moves = self.series[: self.known], np.abs(residual)
        total, count = (np.bincount(series, x, self.series_count) for x in (moves, None))
        return (total / (moves.mean() + TINY) + 1) / (count + 1)

    def _noise(self, residual: np.ndarray) -> np.ndarray:
        """The variance of each past row, relative to the average: quiet slots are noisier."""
        known, shape = self.known, (self.series_count, self.slots)
        period, group = self.period[:known], (self.series * self.slots + self.slot)[:known]
        if self.slots > 1:
            shared = np.bincount(period, residual) / np.maximum(np.bincount(period), 1)
            residual = residual - shared[period] * self.gain[:known]
        # From each row's change since the last in its group, so that a new level is not noise.
        change = residual - residual[previous_rows(self.split, self.slots)]
        sums, counts = (totals(group, x, shape) for x in (change**2, None))
        variance = (sums / np.maximum(counts, 1)).ravel()[group] + TINY
        return variance / variance.mean() + NOISE_FLOOR
