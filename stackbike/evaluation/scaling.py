"""The yardstick of a scaled metric, taken from the rows that a forecast had to go by."""

import numpy as np

from stackbike.metrics.history import History
from stackbike.metrics.metric import Scaling
from stackbike.task.frequency import DAY, WEEK, Frequency
from stackbike.task.task import Task


def naive_season(frequency: Frequency) -> int:
    """By convention the day for shorter steps, the week for days, none for weeks, else the year."""
    if frequency.subdaily:
        return frequency.steps_in(DAY)
    if frequency.has_weekdays:
        return frequency.steps_in(WEEK)
    return 1 if frequency.seconds <= WEEK else max(frequency.seasons, default=1)


def scaling_of(task: Task, past: np.ndarray | slice, series: np.ndarray) -> Scaling:
    """For rows of these series that were forecast from the `past` train rows."""
    owner, step = task.train.series[past], task.frequency.steps(task.train.time[past])
    count, season = len(task.series_keys), naive_season(task.frequency)
    weights = [
        task.metric.series_weights(History(values, owner, step, count, season))
        for values in task.targets[past].T
    ]
    return Scaling(series, np.column_stack(weights)[series])
