"""A problem's rows as cells in a table of series by steps."""

from functools import cached_property

import numpy as np

from stackbike.features.arithmetic import cell_means
from stackbike.features.cache import shared
from stackbike.features.lags import Cases, Lags
from stackbike.models.problem import Problem

# More origins for a row only repeat its target, which is worth it only while cases are few.
USUAL_ORIGINS, MOST_ORIGINS, FEW_CASES = 3, 10, 12_000
NEARBY = 15  # steps, over which a level is taken out to leave the surprises


class PanelCells:
    """Of the past rows, then the future ones."""

    def __init__(self, problem: Problem) -> None:
        self.problem, timeline, rows = problem, problem.timeline, problem.split.rows
        self.known = len(problem.demand)
        self.series = timeline.series[rows].astype(np.int64)
        self.step = timeline.step[rows] - timeline.step[rows].min()
        self.shape = (timeline.series_count, int(self.step.max()) + 1)

    def lay(self, values: np.ndarray) -> Lags:
        """The values of the first rows. Those that share a cell are averaged."""
        cell = self.series[: len(values)] * self.shape[1] + self.step[: len(values)]
        return Lags(cell_means(cell, values, self.shape[0] * self.shape[1]).reshape(self.shape))

    def draw(self, count: int, horizon: int, past: Lags) -> tuple[np.ndarray, Cases]:
        """Past rows to learn from, each with an origin up to `horizon` steps before it."""
        pairs = self.known * horizon
        useful = max(USUAL_ORIGINS * self.known, min(MOST_ORIGINS * self.known, FEW_CASES))
        count = min(count, pairs, useful)
        drawn = np.random.default_rng(0).choice(pairs, count, replace=False, shuffle=False)
        rows, ahead = np.divmod(np.sort(drawn), horizon)
        cases = Cases(self.series[rows], self.step[rows], self.step[rows] - ahead - 1)
        usable = past.latest_known(cases.series, cases.origin) >= 0
        return rows[usable], cases[usable]

    def future_cases(self, observed: Lags) -> Cases:
        """Each future row from the last step before it that is known, or from -1."""
        series, step = self.series[self.known :], self.step[self.known :]
        return Cases(series, step, observed.latest_known(series, step - 1))

    @cached_property
    def surprises(self) -> np.ndarray:
        return surprises(self.lay(self.problem.link(self.problem.demand)))


cells_of = shared(PanelCells)


def surprises(values: Lags) -> np.ndarray:
    """Departures from the level nearby, scaled to variance 1 in each series; 0 where unknown."""
    series, step = values.cells
    left = values.table - values.mean(series, step + NEARBY // 2, NEARBY)
    count, left = np.isfinite(left).sum(axis=1, keepdims=True), np.nan_to_num(left)
    spread = np.sqrt((left**2).sum(axis=1, keepdims=True) / np.maximum(count, 1))
    return (left / np.where(spread > 0, spread, 1)).astype(np.float32)
