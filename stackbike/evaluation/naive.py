"""The simple forecasts that a blend has to beat."""

import numpy as np
import pandas as pd

from stackbike.evaluation.folds import Fold, Folds
from stackbike.task.task import Task


def simple_forecasts(task: Task, folds: Folds) -> dict[str, np.ndarray]:
    """Out-of-fold predictions in the metric's scale, by the method's name."""
    each = [_of_fold(task, fold) for fold in folds.folds]
    return {name: np.concatenate([fold[name] for fold in each]) for name in each[0]}


def _of_fold(task: Task, fold: Fold) -> dict[str, np.ndarray]:
    rows, cut = np.concatenate([fold.past, fold.held]), len(fold.past)
    step, series = task.frequency.steps(task.train.time[rows]), task.train.series[rows]
    values = task.metric.to_scale(task.targets[rows])
    fold = Fold(np.arange(cut), np.arange(cut, len(rows)))
    known = np.argsort(rows) if task.settings.one_step else fold.past

    def latest(group: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
        """For each held-out row, the last known row of its group before it."""
        key = group * (np.ptp(step) + np.int64(1)) + step
        ordered = known[np.argsort(key[known], kind="stable")]
        found = ordered[np.searchsorted(key[ordered], key[fold.held]) - 1]
        valid = (group[found] == group[fold.held]) & (step[found] < step[fold.held])
        return np.where(valid, found, otherwise)

    # A row with nothing before it takes the first of its series, or else the first of all.
    first = pd.Series(fold.past).groupby(series[fold.past]).first()
    first = first.reindex(series[fold.held], fill_value=fold.past[0]).to_numpy()
    last = latest(series, first)
    slope = (values[last] - values[first]) / np.maximum(step[last] - step[first], 1)[:, None]
    drift = values[last] + slope * (step[fold.held] - step[last])[:, None]
    forecasts = {"last value": values[last], "drift": np.maximum(drift, task.floor)}
    for season in task.frequency.seasons:
        name = f"seasonal naive, {task.frequency.span(season)}"
        forecasts[name] = values[latest(series * np.int64(season) + step % season, last)]
    return forecasts
