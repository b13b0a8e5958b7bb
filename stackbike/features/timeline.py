"""The train and test rows side by side, with all that is known of them but their targets."""

import numpy as np
import pandas as pd

from stackbike.task.calendar import make_calendar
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
        day = self.seconds // DAY
        self.calendar = make_calendar(self.settings, int(day.min()), int(day.max()))
        if self.frequency.has_weekdays:
            date = day - self.calendar.first
            self.weekday, self.weekend = self.calendar.weekday[date], self.calendar.weekend[date]
            self.event = self.calendar.event[date].astype(np.int32)
            self._mark_days_off(date, flagged)
        else:
            never = np.zeros(len(day), bool)
            self.weekday, self.event = np.zeros(len(day), np.int8), np.full(len(day), -1, np.int32)
            self.weekend = self.local_holiday = self.off_yesterday = self.off_tomorrow = never
            self.holiday = self.off = flagged

    def _mark_days_off(self, date: np.ndarray, flagged: np.ndarray) -> None:
        """A flag on one row marks its whole day; under `past_only`, from that row on."""
        flagged_from = np.full(len(self.calendar.weekday), np.inf)
        np.minimum.at(flagged_from, date[flagged], self.seconds[flagged])
        off = self.calendar.off | np.isfinite(flagged_from)
        past_only = self.settings.past_only
        known_until = self.seconds if past_only else self.seconds + DAY
        self.holiday = self.calendar.holiday[date] | (flagged_from[date] <= known_until)
        self.local_holiday = self.holiday & ~self.calendar.national[date]
        self.off = self.holiday | self.calendar.off[date]
        self.off_yesterday = off[date - 1]
        self.off_tomorrow = (self.calendar.off if past_only else off)[date + 1]
