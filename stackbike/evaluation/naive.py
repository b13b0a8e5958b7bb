"""The naive baseline that a blend has to beat."""

import numpy as np

from stackbike.evaluation.folds import Folds
from stackbike.task.frequency import WEEK
from stackbike.task.task import Task


def weekly_means(task: Task, folds: Folds) -> np.ndarray:
    """Out-of-fold means by series and time of week, or by series where the past lacks that time."""
    series, values = task.train.series, task.metric.to_scale(task.targets)
    moment = series.astype(np.int64) * WEEK + task.train.time.view(np.int64) % WEEK
    groupings = (series, np.unique(moment, return_inverse=True)[1])
    predictions = []
    for fold in folds.folds:
        guess = np.tile(values[fold.past].mean(axis=0), (len(fold.held), 1))
        for group in groupings:
            past, held, size = group[fold.past], group[fold.held], group.max() + 1
            count = np.bincount(past, minlength=size)[held, None]
            sums = np.column_stack([np.bincount(past, v, size)[held] for v in values[fold.past].T])
            np.divide(sums, count, out=guess, where=count > 0)
        predictions.append(guess)
    return np.concatenate(predictions)
