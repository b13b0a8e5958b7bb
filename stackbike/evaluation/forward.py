"""Forward folds: the final fit moved back in time, by as little as the evidence allows."""

from math import ceil

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.task.task import Task

Plan = list[tuple[np.ndarray, np.ndarray]]  # the past periods and the held-out periods of each fold

LEAST_FOLDS, USUAL_FOLDS, MOST_FOLDS = 3, 4, 6
LEAST_HELD = 35  # periods: a short horizon needs more windows to cover as many
LEAST_STRIDE = 5  # periods: neighbours share their luck, and five apart they vary in week and year
MOST_LOST = 0.4  # of the history, in the earliest fold
# Years of history that change what a model can learn: a season seen twice, and one seen again.
MILESTONES = (2, 1.1)
LEAST_ROOM = 0.25  # of a year: a milestone that leaves the folds less than this is given up


def last_periods(series: np.ndarray, period: np.ndarray, count: int) -> np.ndarray:
    """Where each series ends. One without rows ends with the rest."""
    ends = np.full(count, period.max())
    ends[series] = period  # rows are in time order, so the last one stays
    return ends


def follows_history(task: Task) -> bool:
    """Whether most test rows come at or after the end of their series."""
    ends = last_periods(task.train.series, task.train_periods, len(task.series_keys))
    if task.settings.past_only:  # one series' past must not hold another's future
        ends[:] = ends.max()
    return bool(np.mean(task.test_periods >= ends[task.test.series]) > 0.5)


def aligned_periods(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """The periods of the train and test rows, shifted so that all series are forecast from one."""
    train, test, count = task.train_periods, task.test_periods, len(task.series_keys)
    if task.settings.cutoffs or task.settings.past_only:
        return train, test
    ends, starts = last_periods(task.train.series, train, count), np.full(count, test.max())
    np.minimum.at(starts, task.test.series, test)
    tested = np.unique(task.test.series)
    lead = max(1, (starts - ends)[tested].min())
    # A series that lacks only its last rows, as a shop that was shut does, keeps its place.
    shift = np.zeros(count, np.int64)
    shift[tested] = train.max() - np.clip(starts - lead, ends, train.max())[tested]
    return train + shift[task.train.series], test + shift[task.test.series]


def forward_windows(task: Task, train: np.ndarray, test: np.ndarray) -> Plan:
    """Latest first. Where whole windows would cost too much history, they overlap and shorten."""
    periods, length = np.unique(train), int(np.ptp(test)) + 1
    lead = max(0, test.min() - periods[-1] - 1)
    if task.settings.cutoffs:
        return _from_cutoffs(task, periods, lead, length)
    room = _room(task, train, length)
    lead = min(lead, room // 2)
    room, wanted = room - lead, np.clip(ceil(LEAST_HELD / length), USUAL_FOLDS, MOST_FOLDS)
    count = np.clip(room // length, LEAST_FOLDS, wanted)
    stride = min(max(length, LEAST_STRIDE), room / count)
    back = np.unique(np.ceil(min(length, stride) + np.arange(count) * stride).astype(int))
    starts = periods[-np.minimum(back, len(periods) - 1)]
    return [_window(periods, start, lead, start + length) for start in starts]


def _room(task: Task, train: np.ndarray, length: int) -> int:
    """How many periods back from the end the earliest window may start."""
    first = np.full(len(task.series_keys), train.max())
    np.minimum.at(first, task.train.series, train)
    periods = np.unique(train)
    # As the median row sees it, so that neither new series nor one very old one decide.
    history = len(periods) - np.searchsorted(periods, np.median(first[task.train.series]))
    year, room = task.frequency.periods_per_year, MOST_LOST * history
    for years in MILESTONES:
        if (spare := history - years * year) >= min(length, LEAST_ROOM * year):
            return max(2, round(min(room, spare)))
    return max(2, round(room))


def _from_cutoffs(task: Task, periods: np.ndarray, lead: int, length: int) -> Plan:
    starts = np.unique(task.frequency.periods(np.array(task.settings.cutoffs, "datetime64[s]")))
    ends = np.minimum(starts + length, np.append(starts[1:], periods[-1] + 1))
    if starts[0] - lead <= periods[0] or starts[-1] > periods[-1]:
        raise StackbikeError("Every date in `cutoffs` must lie inside the train period.")
    return [_window(periods, start, lead, end) for start, end in zip(starts, ends, strict=True)][
        ::-1
    ]


def _window(periods: np.ndarray, start: int, lead: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    return periods[periods < start - lead], periods[(periods >= start) & (periods < end)]
