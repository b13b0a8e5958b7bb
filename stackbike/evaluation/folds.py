"""Folds of whole periods, shaped like the test set."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.task.task import Task
from stackbike.text import counted

INTERLEAVED_FOLDS = 5
MOST_GROWING_FOLDS = 12
MOST_TEST_BLOCKS = 60
FORWARD_FOLDS = (4, 8)
LEAST_HELD = 35  # periods: a short horizon needs more windows to cover as many
LEAST_HISTORY = 0.35  # of the train period, behind the earliest forward window


@dataclass(frozen=True, eq=False)
class Fold:
    past: np.ndarray  # train rows to learn from
    held: np.ndarray  # rows to predict: train rows, or test rows in `final_blocks`


@dataclass(frozen=True, eq=False)
class Folds:
    """Out-of-fold arrays list the first fold's rows, then the second's, and so on."""

    kind: str
    folds: tuple[Fold, ...]

    @cached_property
    def rows(self) -> np.ndarray:
        """The train row behind each out-of-fold row. Forward folds leave early rows out."""
        return np.concatenate([fold.held for fold in self.folds])

    @cached_property
    def numbers(self) -> np.ndarray:
        """The fold of each out-of-fold row."""
        return np.repeat(np.arange(len(self.folds)), [len(fold.held) for fold in self.folds])

    def __str__(self) -> str:
        return f"{len(self.folds)} {self.kind} folds"


def make_folds(task: Task) -> Folds:
    period = task.train_periods
    periods, test_periods = np.unique(period), np.unique(task.test_periods)
    kind = _kind(task, periods, test_periods)
    if kind == "forward":
        plan = _forward_windows(task, periods, test_periods)
    elif kind == "growing":
        plan = _growing_windows(periods, test_periods)
    else:
        if kind == "random":
            blocks = list(np.random.default_rng(0).permutation(periods)[:, None])
        else:
            blocks = _interleaved_blocks(periods, test_periods)
        count = min(INTERLEAVED_FOLDS, len(blocks))
        groups = [np.concatenate(blocks[first::count]) for first in range(count)]
        plan = [(np.setdiff1d(periods, group), group) for group in groups]
    rows = np.arange(len(period), dtype=np.int32)
    folds = tuple(
        Fold(rows[np.isin(period, past)], rows[np.isin(period, held)])
        for past, held in plan
        if len(past) and len(held)
    )
    if len(folds) < 2:
        history = counted(len(periods), task.frequency.period_name)
        raise StackbikeError(
            f"{task.settings.train}: its {history} give fewer than two {kind} folds. "
            "Add history, or set two or more `cutoffs` inside the train period."
        )
    return Folds(kind, folds)


def final_blocks(task: Task) -> list[Fold]:
    """The fits behind a submission: one, or with `past_only` one for each stretch of test rows."""
    if not task.settings.past_only:
        return [Fold(np.arange(len(task.train)), np.arange(len(task.test)))]
    known = np.searchsorted(task.train.time, task.test.time)
    if known[0] == 0:
        raise StackbikeError(
            f"past_only is set, but no train row comes before the test row at {task.test.time[0]}."
        )
    cuts = np.unique(known)
    cuts = cuts[:: ceil(len(cuts) / MOST_TEST_BLOCKS)]
    block = np.searchsorted(cuts, known, side="right") - 1
    return [Fold(np.arange(cut), np.flatnonzero(block == i)) for i, cut in enumerate(cuts)]


def _kind(task: Task, periods: np.ndarray, test_periods: np.ndarray) -> str:
    settings = task.settings
    kind = "forward" if settings.cutoffs else settings.folds
    if kind == "auto":
        kind = "forward" if np.mean(test_periods >= periods[-1]) > 0.5 else "interleaved"
    if kind != "forward" and (settings.past_only or settings.one_step):
        return "growing"
    return kind


def stretches(periods: np.ndarray) -> list[np.ndarray]:
    return np.split(periods, np.flatnonzero(np.diff(periods) > 1) + 1)


def _usual_length(periods: np.ndarray) -> int:
    """The length of the stretch that the median period lies in."""
    lengths = [len(stretch) for stretch in stretches(periods)]
    return int(np.median(np.repeat(lengths, lengths)))


def _interleaved_blocks(periods: np.ndarray, test_periods: np.ndarray) -> list[np.ndarray]:
    # A block at the end of a stretch joins the test's gap, so blocks are cut shorter than the
    # test's: held-out periods then lie about as far from known ones as test periods do.
    length = min(
        _usual_length(test_periods),
        _usual_length(periods) / 3,
        len(periods) / INTERLEAVED_FOLDS,
    )
    return [
        block
        for stretch in stretches(periods)
        for block in np.array_split(stretch, max(1, round(len(stretch) / max(1, length))))
    ]


Plan = list[tuple[np.ndarray, np.ndarray]]  # the past periods and the held-out periods of each fold


def _growing_windows(periods: np.ndarray, test_periods: np.ndarray) -> Plan:
    length = max(1, min(_usual_length(test_periods), len(periods) // 6))
    windows = [stretch[-min(length, ceil(len(stretch) / 2)) :] for stretch in stretches(periods)]
    if len(windows) < INTERLEAVED_FOLDS:
        windows = np.array_split(periods, max(2, len(periods) // length))[1:]
    latest_first = windows[:: -ceil(len(windows) / MOST_GROWING_FOLDS)]
    return [(periods[periods < window[0]], window) for window in latest_first]


def _forward_windows(task: Task, periods: np.ndarray, test_periods: np.ndarray) -> Plan:
    lead = max(0, test_periods[0] - periods[-1] - 1)
    length = test_periods[-1] - test_periods[0] + 1
    if task.settings.cutoffs:
        starts = np.unique(task.frequency.periods(np.array(task.settings.cutoffs, "datetime64[s]")))
        ends = np.minimum(starts + length, np.append(starts[1:], periods[-1] + 1))
        if starts[0] - lead <= periods[0] or starts[-1] > periods[-1]:
            raise StackbikeError("Every date in `cutoffs` must lie inside the train period.")
        return [
            (periods[periods < start - lead], periods[(periods >= start) & (periods < end)])
            for start, end in zip(starts[::-1], ends[::-1], strict=True)
        ]
    room = (1 - LEAST_HISTORY) * len(periods)
    shrink = min(1.0, room / (2 * length + lead))
    lead, length = int(lead * shrink), max(1, int(length * shrink))
    wanted = np.clip(ceil(LEAST_HELD / length), *FORWARD_FOLDS)
    plan: Plan = []
    while len(plan) < min(wanted, max(2, (room - lead) // length)) and len(periods):
        start = periods[-1] + 1 - length
        plan.append((periods[periods < start - lead], periods[periods >= start]))
        periods = periods[periods < start]
    return plan
