"""The train and test rows side by side, with all that is known of them but their targets."""

from functools import cached_property

import numpy as np
import pandas as pd

from stackbike.features.calendar import make_calendar
from stackbike.task.task import Task

DAY = 86_400
MOST_SLOTS = 96


class Timeline:
    """Each array has the train rows first, then the test rows."""

    def __init__(self, task: Task) -> None:
        both = (task.train, task.test)
        self.settings = task.settings
        self.step = int(task.step // np.timedelta64(1, "s"))
        self.time = np.concatenate([rows.time for rows in both])
        self.seconds = self.time.view(np.int64)
        self.day = (self.seconds // DAY).astype(np.int32)
        self.series = np.concatenate([rows.series for rows in both]).astype(np.int32)
        self.series_count = len(task.series_names)
        self.weight = task.row_weights(self.time).astype(np.float32)

        self.slots = int(np.clip(DAY // self.step, 1, MOST_SLOTS))
        self.slot = (self.seconds % DAY * self.slots // DAY).astype(np.int32)

        self.calendar = make_calendar(task.settings, int(self.day.min()), int(self.day.max()))
        date = self.day - self.calendar.first
        self.weekday = self.calendar.weekday[date]
        self.weekend = self.calendar.weekend[date]
        self.event = self.calendar.event[date].astype(np.int32)
        self._mark_days_off(date, np.concatenate([rows.holiday for rows in both]))

        covariates = pd.concat([rows.covariates for rows in both], ignore_index=True)
        numeric = covariates.select_dtypes("number")
        self.numbers = {name: numeric[name].to_numpy(np.float32) for name in numeric}
        self.categories = {
            name: pd.factorize(covariates[name])[0] for name in covariates if name not in numeric
        }
        self._contexts: dict[str, dict[str, np.ndarray]] = {}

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

    @cached_property
    def _chain(self) -> tuple[np.ndarray, pd.DatetimeIndex]:
        """The series laid end to end, far apart, so that one window by time serves them all."""
        stride = (int(np.ptp(self.day)) + 1000) * DAY
        chained = self.seconds + self.series.astype(np.int64) * stride
        order = np.argsort(chained, kind="stable")
        return order, pd.DatetimeIndex(chained[order].astype("datetime64[s]"))

    def context(self, name: str) -> dict[str, np.ndarray]:
        """Means of a numeric covariate around each row: rain an hour ago still keeps people in."""
        if name not in self._contexts:
            self._contexts[name] = self._window_means(name)
        return self._contexts[name]

    def _window_means(self, name: str) -> dict[str, np.ndarray]:
        order, index = self._chain
        values = pd.Series(self.numbers[name][order], index)
        hour, step = np.timedelta64(3600, "s"), np.timedelta64(self.step, "s")
        if self.slots == 1:
            means = {"3 steps": values.rolling(pd.Timedelta(3 * step)).mean()}
        else:
            unit = max(hour, step)
            means = {f"{n} hours": values.rolling(pd.Timedelta(n * unit)).mean() for n in (3, 12)}
            if self.settings.past_only:
                means["24 hours"] = values.rolling("24h").mean()
            else:
                means["around"] = values.rolling(pd.Timedelta(5 * unit), center=True).mean()
                means["day"] = values.groupby(index.asi8 // DAY).transform("mean")
        columns = {}
        for window, mean in means.items():
            columns[f"{name} ({window})"] = column = np.empty(len(order), np.float32)
            column[order] = mean.to_numpy()
        return columns
