"""The train and test rows side by side, with all that is known of them but their targets."""

import numpy as np
import pandas as pd

from stackbike.task.calendar import make_calendar
from stackbike.task.clock import weekday_of
from stackbike.task.frequency import DAY
from stackbike.task.task import Task


class Timeline:
    """Each array has the train rows first, then the test rows."""

    def __init__(self, task: Task) -> None:
        both = (task.train, task.test)
        self.settings, self.metric, self.frequency = task.settings, task.metric, task.frequency
        self.time = np.concatenate([rows.time for rows in both])
        self.seconds = self.time.view(np.int64)
        self.step = task.frequency.steps(self.time)
        self.period = task.frequency.periods(self.time).astype(np.int32)
        self.slot = task.frequency.slot(self.time).astype(np.int32)
        self.series = np.concatenate([rows.series for rows in both]).astype(np.int32)
        self.series_count = len(task.static)
        self.weight = np.concatenate([task.row_weights(rows) for rows in both], dtype=np.float32)

        self.static = task.static
        self.countries, self.calendar = task.countries, make_calendar(task)
        self._mark_calendar(np.concatenate([rows.holiday for rows in both]))

        covariates = pd.concat([rows.covariates for rows in both], ignore_index=True)
        numeric = covariates.select_dtypes("number")
        self.numbers = {name: numeric[name].to_numpy(np.float32) for name in numeric}
        self.categories = {
            name: pd.factorize(covariates[name])[0] for name in covariates if name not in numeric
        }

        # Known only afterwards: a model may use them as lags from a split's past rows, and no more.
        past, unknown = task.train.past, np.full(len(task.test), np.nan, np.float32)
        self.past_numbers: dict[str, np.ndarray] = {
            name: np.concatenate([values, unknown])
            for name, values in zip(
                task.settings.past_covariates, () if past is None else past.T, strict=True
            )
        }

    def _mark_calendar(self, flagged: np.ndarray) -> None:
        """A step that is longer than a day, or undated, has only the file's own holiday flag."""
        if self.frequency.has_weekdays:
            at = self.calendar.place[self.series], self.seconds // DAY - self.calendar.first
            self.weekday = weekday_of(self.time).astype(np.int8)
            self.weekend = self.calendar.weekend[at]
            self.event = self.calendar.event.astype(np.int32)[at]
            self._mark_days_off(*at, flagged)
        else:
            never = np.zeros(len(self.time), bool)
            self.weekday, self.event = never.astype(np.int8), np.full(len(never), -1, np.int32)
            self.weekend = self.local_holiday = self.off_yesterday = self.off_tomorrow = never
            self.holiday = self.off = flagged

    def _mark_days_off(self, place: np.ndarray, date: np.ndarray, flagged: np.ndarray) -> None:
        """A flag on one row marks its whole day; under `past_only`, from that row on."""
        calendar, past_only = self.calendar, self.settings.past_only
        marked = self._flagged_days(date, flagged)
        off = calendar.off[calendar.place] | marked
        if past_only:
            flagged = pd.Series(flagged).groupby([self.series, date]).cummax().to_numpy()
        own = flagged if past_only else marked[self.series, date]
        self.holiday = calendar.holiday[place, date] | own
        self.local_holiday = self.holiday & ~calendar.national[place, date]
        self.off = self.holiday | calendar.off[place, date]
        self.off_yesterday = off[self.series, date - 1]
        ahead = calendar.off[calendar.place] if past_only else off
        self.off_tomorrow = ahead[self.series, date + 1]

    def _flagged_days(self, date: np.ndarray, flagged: np.ndarray) -> np.ndarray:
        """Series by days. One without a row follows the others of its calendar, if they agree."""
        marked, present = np.zeros((2, self.series_count, self.calendar.event.shape[1]), bool)
        marked[self.series[flagged], date[flagged]] = present[self.series, date] = True
        for place in range(len(self.calendar.event)):
            own = self.calendar.place == place
            marked[own] |= marked[own].any(axis=0) & (marked[own] == present[own]).all(axis=0)
        return marked
