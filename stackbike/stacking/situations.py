"""What is known of a forecast's uncertainty when it is made, read from a task's history."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from stackbike.ensemble.noise import measure_noise
from stackbike.ensemble.quantiles import Situation
from stackbike.evaluation.folds import Fold
from stackbike.evaluation.forward import last_periods
from stackbike.task.calendar import events_on
from stackbike.task.task import Rows, Task

HALF_LIFE = 8  # periods until a step counts half as much as the latest in a series' noise
RARE_NEGATIVES = 0.01  # of the rows: a few refunds do not stop noise from growing with demand
USUAL_DISAGREEMENT = 0.3  # of the jitter
MOST_GROWTH = 10  # a series forecast at more times its level than this is starting afresh


@dataclass(frozen=True, eq=False)
class Opinion:
    """A blend's forecast, and how its members stand to it. All are raw, and rows by targets."""

    values: np.ndarray
    spread: np.ndarray  # the members' mean distance from the blend
    concentration: np.ndarray  # the sum of squared weights: 1 where no member has a second opinion

    @classmethod
    def alone(cls, values: np.ndarray) -> "Opinion":
        return cls(values, np.zeros_like(values), np.ones_like(values))

    @classmethod
    def among(
        cls, values: np.ndarray, members: Iterable[np.ndarray], weights: np.ndarray
    ) -> "Opinion":
        """`weights` are rows by members by targets. A member may be NaN where it has none."""
        shares = weight_shares(weights)
        spread = np.zeros_like(values)
        for member, share in zip(members, shares.swapaxes(0, 1), strict=True):
            spread += np.where(share > 0, share * np.abs(member - values), 0)
        return cls(values, spread, (shares**2).sum(axis=1))

    def __getitem__(self, rows: np.ndarray) -> "Opinion":
        return Opinion(self.values[rows], self.spread[rows], self.concentration[rows])


def weight_shares(weights: np.ndarray) -> np.ndarray:
    total = np.abs(weights).sum(axis=1, keepdims=True)
    return np.abs(weights) / np.where(total, total, 1)


def multiplies(history: np.ndarray) -> bool:
    return bool(np.mean(history < 0) <= RARE_NEGATIVES)


def situations(task: Task, fold: Fold, rows: Rows, opinion: Opinion) -> list[Situation]:
    """For each target, of `rows` at `fold.held`. Only the targets at `fold.past` are read."""
    frequency, count = task.frequency, len(task.static)
    known, step = task.train.series[fold.past], frequency.steps(task.train.time[fold.past])
    age = last_periods(known, step, count)[known] - step
    series, ahead = rows.series[fold.held], steps_from_known(task, fold, rows)
    if task.settings.one_step and rows is task.train:
        ahead = np.ones_like(ahead)
    festive = _festive(task, rows)[fold.held]

    def situation(target: int, history: np.ndarray) -> Situation:
        half_life = HALF_LIFE * frequency.slots
        noise = measure_noise(history, known, age, count, frequency.seasons, half_life)
        forecast, level = np.abs(opinion.values[:, target]), noise.level[series]
        if multiplies(history):
            level = np.where(level > 0, np.maximum(level, forecast / MOST_GROWTH), forecast)
            size = forecast / np.where(level, level, 1)
        else:
            level = np.where(np.isin(series, known), level, noise.level.mean())
            size = np.ones(len(level))
        # A rough or calm spell lasts a while, so the first steps follow the latest one.
        unit = level * noise.lately[series] ** (0.5 ** (ahead / half_life))
        jitter, drift = unit * noise.jitter[series], unit * noise.drift_in(ahead, series)
        unheard = opinion.concentration[:, target] * USUAL_DISAGREEMENT * jitter * np.sqrt(size)
        disagreement = opinion.spread[:, target] + unheard
        return Situation(level, size, jitter, drift, disagreement, ahead, festive)

    return [situation(*each) for each in enumerate(task.targets[fold.past].T)]


def steps_from_known(task: Task, fold: Fold, rows: Rows) -> np.ndarray:
    """How far each row lies from the nearest known one of its series. It is at least 1."""
    known, step = task.train.series[fold.past], task.frequency.steps(task.train.time[fold.past])
    series, wanted = rows.series[fold.held], task.frequency.steps(rows.time[fold.held])
    ahead = wanted - last_periods(known, step, len(task.static))[series]
    if (inside := (ahead < 0) & np.isin(series, known)).any():
        apart = np.int64(2) ** 40  # steps: each series gets its own stretch of one long line
        edges = np.append(-apart, np.sort(known * apart + step))
        places = series[inside] * apart + wanted[inside]
        after = np.searchsorted(edges, places)
        ahead[inside] = np.minimum(edges[after] - places, places - edges[after - 1])
    return np.maximum(ahead, 1)


def _festive(task: Task, rows: Rows) -> np.ndarray:
    if not task.frequency.has_weekdays:
        return rows.holiday
    return rows.holiday | (events_on(task, rows) >= 0)
