"""A forecast for one target, beside the past that is most like it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stackbike.report.summaries.history import TargetHistory, total
from stackbike.stacking.totals import Totals
from stackbike.store.forecasts import Forecast
from stackbike.task.frequency import WEEK

LEAST_LAST_YEAR = 0.5  # of the steps to predict, for last year to be worth comparing with
LEAST_EARLIER = 0.9
ENDS = ["low", "high"]


@dataclass(frozen=True, eq=False)
class Outlook:
    history: TargetHistory
    forecast: Forecast
    rows: pd.DataFrame  # time, series, predicted, `before`, and with quantiles, low and high
    before: str  # when the values in `before` were seen, such as `last year`
    totals: list[Totals]  # for each of the task's groupings, if there is an interval

    @classmethod
    def of(cls, history: TargetHistory, forecast: Forecast, totals: list[Totals]) -> "Outlook":
        step = history.task.frequency
        rows = history.ahead(forecast)
        past = history.rows.groupby([step.steps(history.task.train.time), "series"])["value"].mean()
        ahead = step.steps(forecast.time)
        lag, before = _like_period(history, past.index.levels[0], np.unique(ahead))
        earlier = pd.MultiIndex.from_arrays([ahead - lag, rows["series"]])
        rows["before"] = past.reindex(earlier).to_numpy() if lag else np.nan
        return cls(history, forecast, rows, before, totals)

    @cached_property
    def total_intervals(self) -> list[pd.DataFrame]:
        """For each grouping, rows of time, low and high, whose `series` are its totals."""
        return [
            pd.DataFrame(each.quantiles[[0, -1], :, self.history.column].T, columns=ENDS).assign(
                time=each.task.test.time, series=each.task.test.series
            )
            for each in self.totals
        ]

    @property
    def interval_of_all(self) -> pd.DataFrame | None:
        """By time, low and high for all series together."""
        if "low" not in self.rows or (self.history.is_panel and not self.totals):
            return None
        rows = self.total_intervals[0] if self.totals else self.rows
        return pd.DataFrame({end: total(rows, end) for end in ENDS})


def _like_period(history: TargetHistory, known: pd.Index, ahead: np.ndarray) -> tuple[int, str]:
    """How many steps back lies a year, or else the latest stretch with the same weekdays."""
    step = history.task.frequency
    year = step.steps_in(52 * WEEK)
    if step.dated and np.isin(ahead - year, known).mean() >= LEAST_LAST_YEAR:
        return year, "last year"
    for season in reversed([1, *(length for length in step.seasons if length < year)]):
        for lag in range(season, ahead[-1] - known[0] + 1, season):
            if np.isin(ahead - lag, known).mean() >= LEAST_EARLIER:
                return lag, f"{step.span(lag)} earlier"
    return 0, ""
