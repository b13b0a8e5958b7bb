"""A quantity laid out by series and step, and what was known of it at a forecast's origin."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np


@dataclass(frozen=True, eq=False)
class Cases:
    """Forecasts to make or to learn from: of a series at a step, from the steps up to an origin."""

    series: np.ndarray
    step: np.ndarray
    origin: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Cases":
        return Cases(self.series[rows], self.step[rows], self.origin[rows])

    @property
    def ahead(self) -> np.ndarray:
        return self.step - self.origin

    def latest(self, season: int, count: int) -> list[np.ndarray]:
        """The last known steps at the same point of a season, latest first."""
        first = self.step + -self.ahead // season * season
        return [first - n * season for n in range(count)]


class Lags:
    """Steps outside the table, and cells without a row, are NaN."""

    def __init__(self, table: np.ndarray) -> None:
        """`table` is series by steps."""
        self.steps = table.shape[1]
        self.padded = np.pad(table.astype(np.float32), ((0, 0), (1, 1)), constant_values=np.nan)

    @property
    def table(self) -> np.ndarray:
        return self.padded[:, 1:-1]

    @property
    def nbytes(self) -> int:
        return 4 * self.padded.nbytes  # with the running totals

    @property
    def cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The series and step of every cell, to broadcast."""
        return np.arange(len(self.padded))[:, None], np.arange(self.steps)

    def at(self, series: np.ndarray, step: np.ndarray) -> np.ndarray:
        return self.padded.take(series * (self.steps + 2) + np.clip(step, -1, self.steps) + 1)

    def mean(self, series: np.ndarray, last: np.ndarray, length: np.ndarray | int) -> np.ndarray:
        """Of the `length` steps that end with `last`."""
        stop, start = (
            series * (self.steps + 2) + np.clip(edge + 1, 0, self.steps)
            for edge in (last, last - length)
        )
        total, count = (running.take(stop) - running.take(start) for running in self._running)
        return (total / np.where(count, count, np.nan)).astype(np.float32)

    @cached_property
    def _running(self) -> tuple[np.ndarray, np.ndarray]:
        known = ~np.isnan(self.padded)
        return np.where(known, self.padded, 0).cumsum(1, float), known.cumsum(1, np.int32)

    def latest_known(self, series: np.ndarray, step: np.ndarray) -> np.ndarray:
        """The latest step up to each of these that has a value, or -1."""
        return np.where(step < 0, -1, self._latest[series, np.clip(step, 0, self.steps - 1)])

    @cached_property
    def _latest(self) -> np.ndarray:
        steps = np.where(np.isnan(self.table), -1, np.arange(self.steps, dtype=np.int32))
        return np.maximum.accumulate(steps, axis=1)


def mean_of(columns: list[np.ndarray] | np.ndarray) -> np.ndarray:
    """Across columns, of the values that are known."""
    stacked = np.array(columns)
    count = np.isfinite(stacked).sum(axis=0)
    return np.nansum(stacked, axis=0) / np.where(count, count, np.nan).astype(np.float32)


def median_of(columns: list[np.ndarray]) -> np.ndarray:
    """Across columns, of the values that are known. NumPy's nanmedian is far slower."""
    ordered = np.sort(np.column_stack(columns), axis=1)
    count, rows = np.isfinite(ordered).sum(axis=1), np.arange(len(ordered))
    return (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2 % len(columns)]) / 2
