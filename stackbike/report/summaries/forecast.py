"""A forecast for one target, beside the past that is most like it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stackbike.report.summaries.history import History, positions
from stackbike.stacking.totals import Totals
from stackbike.store.forecasts import Forecast
from stackbike.task.frequency import WEEK

LEAST_LAST_YEAR = 0.5  # of the steps to predict, for last year to be worth comparing with
LEAST_EARLIER = 0.9


@dataclass(frozen=True, eq=False)
class Outlook:
    history: History
    rows: pd.DataFrame  # time, series, value, `before`, and with quantiles, low and high
    levels: np.ndarray
    before: str  # when the values in `before` were seen
    totals: list[Totals]  # for each of the task's groupings, if there is an interval

    @classmethod
    def of(cls, history: History, forecast: Forecast, totals: list[Totals]) -> "Outlook":
        step = history.task.frequency
        rows = history.predicted(forecast.time, positions(history.task, forecast.series), forecast)
        past = history.rows.groupby([step.steps(history.task.train.time), "series"])["value"].mean()
        ahead = step.steps(forecast.time)
        lag, before = _like_period(history, past.index.levels[0], np.unique(ahead))
        earlier = pd.MultiIndex.from_arrays([ahead - lag, rows["series"]])
        rows["before"] = past.reindex(earlier).to_numpy() if lag else np.nan
        return cls(history, rows, forecast.levels, before, totals)


def _like_period(history: History, known: pd.Index, ahead: np.ndarray) -> tuple[int, str]:
    """How many steps back lies a year, or else the latest stretch with the same weekdays."""
    step = history.task.frequency
    year = step.steps_in(52 * WEEK)
    if step.dated and np.isin(ahead - year, known).mean() >= LEAST_LAST_YEAR:
        return year, "the same period last year"
    for season in reversed([1, *(length for length in step.seasons if length < year)]):
        for lag in range(season, ahead[-1] - known[0] + 1, season):
            if np.isin(ahead - lag, known).mean() >= LEAST_EARLIER:
                return lag, f"the same period {step.span(lag)} earlier"
    return 0, ""
