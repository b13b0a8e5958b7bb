"""A task's time as the page groups, draws and names it, whatever its frequency."""

from calendar import day_name, month_name
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from stackbike.task.frequency import DAY, MONTH, WEEK, Frequency

HOURS = [f"{hour:02d}:00" for hour in range(24)]

Timed = TypeVar("Timed", pd.Series, pd.DataFrame)


@dataclass(frozen=True)
class PageCalendar:
    frequency: Frequency

    def cycles(self, time: np.ndarray) -> pd.DataFrame:
        """Each time's hour, weekday, and month or quarter, as far as the step is short enough."""
        step, stamps, places = self.frequency, pd.DatetimeIndex(time), {}
        if step.subdaily:
            places["hour"] = stamps.hour, HOURS
        if step.has_weekdays:
            places["weekday"] = stamps.day_of_week, list(day_name)
        if step.dated and step.seconds <= MONTH:
            places["month"] = stamps.month - 1, month_name[1:]
        elif step.dated and step.seconds < 12 * MONTH:
            places["quarter"] = stamps.quarter - 1, ["Q1", "Q2", "Q3", "Q4"]
        named = {name: pd.Categorical.from_codes(*place) for name, place in places.items()}
        return pd.DataFrame(named, index=range(len(time)))

    def on_grid(self, values: Timed, by_period: bool = False) -> Timed:
        """Means by step or period, with a blank for each absent one."""
        time = values.index.to_numpy("datetime64[s]")
        position = self.frequency.periods(time) if by_period else self.frequency.steps(time)
        known, first = np.unique(position, return_index=True)
        grid = np.arange(known[0], known[-1] + 1)
        times = np.interp(grid, known, time[first].view(np.int64)).round().astype("datetime64[s]")
        return values.groupby(position).mean().reindex(grid).set_axis(pd.DatetimeIndex(times))

    def axis(self, time: np.ndarray | pd.Index) -> pd.Index:
        stamps = pd.DatetimeIndex(time).as_unit("s")
        return stamps if self.frequency.dated else stamps.astype(np.int64) // DAY

    def drawn(self, table: pd.DataFrame, by_period: bool = False) -> pd.DataFrame:
        """Ready for a chart whose lines break at gaps."""
        grid = self.on_grid(table, by_period)
        return grid.set_axis(self.axis(grid.index))

    def period(self, time: np.datetime64 | pd.Timestamp) -> str:
        """Such as `3 Mar 2023`, `Q1 2023` or `period 17`."""
        stamp, step = pd.Timestamp(time), self.frequency
        if not step.dated:
            return f"period {self.axis(pd.Index([stamp]))[0]}"
        date = f"{stamp.day} {stamp:%b %Y}"
        names = {
            WEEK: f"the week of {date}",
            MONTH: f"{stamp:%b %Y}",
            3 * MONTH: f"Q{stamp.quarter} {stamp.year}",
            12 * MONTH: str(stamp.year),
        }
        return names.get(step.seconds, date) + f" at {stamp:%H:%M}" * (step.cycle < DAY)

    def moment(self, time: np.datetime64 | pd.Timestamp) -> str:
        has_clock = self.frequency.subdaily and self.frequency.cycle >= DAY
        return self.period(time) + f" at {pd.Timestamp(time):%H:%M}" * has_clock
