"""The windows of a backtest: whole horizons, counted back from the end of the history."""

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import Fold
from stackbike.evaluation.forward import aligned_periods, follows_history
from stackbike.task.frequency import LEAST_PERIODS
from stackbike.task.task import Task
from stackbike.text import counted

USUAL_WINDOWS = 3


def reach(task: Task) -> int:
    """How many steps past the history the rows to predict go."""
    train, test = _steps(task)
    return int(test.max() - train.max())


def steps_ahead(task: Task, horizon: int) -> np.ndarray:
    """How far each train row lies past the cutoff of its window."""
    return horizon - _steps_back(task) % horizon


def last_windows(task: Task, horizon: int, count: int | None) -> tuple[Fold, ...]:
    """Earliest first. Without a count, a few, and none that would halve the history."""
    back, series = _steps_back(task) // horizon, task.train.series
    windows: list[Fold] = []
    for number in np.unique(back)[: count or USUAL_WINDOWS]:
        past = np.flatnonzero(back > number)
        if len(np.unique(task.train_periods[past])) < LEAST_PERIODS:
            break
        if windows and count is None and number >= back.max() / 2:
            break
        # A series that had not begun would not have been forecast.
        held = np.flatnonzero((back == number) & np.isin(series, series[past]))
        if len(held):
            windows.insert(0, Fold(past, held))
    if len(windows) < (count or 1):
        raise StackbikeError(
            f"The history has room for {counted(len(windows), 'window')} of "
            f"{task.frequency.span(horizon)}, with "
            f"{counted(LEAST_PERIODS, task.frequency.period_name)} to learn from before them. "
            "Ask for fewer --windows, or a shorter --horizon."
        )
    return tuple(windows)


def _steps_back(task: Task) -> np.ndarray:
    train = _steps(task)[0]
    return train.max() - train


def _steps(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Of the train and test rows, with the series' ends aligned as the forward folds have them."""
    periods = task.train_periods, task.test_periods
    aligned = aligned_periods(task) if follows_history(task) else periods
    train, test = (
        task.frequency.steps(rows.time) + (after - before) * task.frequency.slots
        for rows, before, after in zip((task.train, task.test), periods, aligned, strict=True)
    )
    return train, test
