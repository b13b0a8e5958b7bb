"""Folds of whole days, shaped like the test set."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.task.task import Task

INTERLEAVED_FOLDS = 5
MOST_GROWING_FOLDS = 12
MOST_TEST_BLOCKS = 60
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
    day = task.train.day
    days, test_days = np.unique(day), np.unique(task.test.day)
    spacing = max(1, int(task.step // np.timedelta64(1, "D")))
    kind = _kind(task, days, test_days)
    if kind == "forward":
        plan = _forward_windows(task, days, test_days, spacing)
    elif kind == "growing":
        plan = _growing_windows(days, test_days, spacing)
    else:
        if kind == "random":
            blocks = list(np.random.default_rng(0).permutation(days)[:, None])
        else:
            blocks = _interleaved_blocks(days, test_days, spacing)
        count = min(INTERLEAVED_FOLDS, len(blocks))
        groups = [np.concatenate(blocks[first::count]) for first in range(count)]
        plan = [(np.setdiff1d(days, group), group) for group in groups]
    rows = np.arange(len(day), dtype=np.int32)
    folds = tuple(
        Fold(rows[np.isin(day, past)], rows[np.isin(day, held)])
        for past, held in plan
        if len(past) and len(held)
    )
    if len(folds) < 2:
        raise StackbikeError(
            f"{task.settings.train}: its {len(days)} days give fewer than two {kind} folds. "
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


def _kind(task: Task, days: np.ndarray, test_days: np.ndarray) -> str:
    settings = task.settings
    kind = "forward" if settings.cutoffs else settings.folds
    if kind == "auto":
        kind = "forward" if np.mean(test_days >= days[-1]) > 0.5 else "interleaved"
    if kind != "forward" and (settings.past_only or settings.one_step):
        return "growing"
    return kind


def _stretches(days: np.ndarray, spacing: int) -> list[np.ndarray]:
    return np.split(days, np.flatnonzero(np.diff(days) > 1.5 * spacing) + 1)


def _usual_length(days: np.ndarray, spacing: int) -> int:
    """The length of the stretch that the median day lies in."""
    lengths = [len(stretch) for stretch in _stretches(days, spacing)]
    return int(np.median(np.repeat(lengths, lengths)))


def _interleaved_blocks(days: np.ndarray, test_days: np.ndarray, spacing: int) -> list[np.ndarray]:
    # A block at the end of a stretch joins the test's gap, so blocks are cut shorter than the
    # test's: held-out days then lie about as far from known ones as test days do.
    length = min(
        _usual_length(test_days, spacing),
        _usual_length(days, spacing) / 3,
        len(days) / INTERLEAVED_FOLDS,
    )
    return [
        block
        for stretch in _stretches(days, spacing)
        for block in np.array_split(stretch, max(1, round(len(stretch) / max(1, length))))
    ]


Plan = list[tuple[np.ndarray, np.ndarray]]  # the past days and the held-out days of each fold


def _growing_windows(days: np.ndarray, test_days: np.ndarray, spacing: int) -> Plan:
    length = max(1, min(_usual_length(test_days, spacing), len(days) // 6))
    stretches = _stretches(days, spacing)
    windows = [stretch[-min(length, ceil(len(stretch) / 2)) :] for stretch in stretches]
    if len(windows) < INTERLEAVED_FOLDS:
        windows = np.array_split(days, max(2, len(days) // length))[1:]
    latest_first = windows[:: -ceil(len(windows) / MOST_GROWING_FOLDS)]
    return [(days[days < window[0]], window) for window in latest_first]


def _forward_windows(task: Task, days: np.ndarray, test_days: np.ndarray, spacing: int) -> Plan:
    lead = max(0, test_days[0] - days[-1] - spacing)
    length = test_days[-1] - test_days[0] + spacing
    if task.settings.cutoffs:
        starts = np.unique(np.array(task.settings.cutoffs, "datetime64[D]").astype(int))
        ends = np.minimum(starts + length, np.append(starts[1:], days[-1] + 1))
        if starts[0] - lead <= days[0] or starts[-1] > days[-1]:
            raise StackbikeError("Every date in `cutoffs` must lie inside the train period.")
        return [
            (days[days < start - lead], days[(days >= start) & (days < end)])
            for start, end in zip(starts[::-1], ends[::-1], strict=True)
        ]
    room = (1 - LEAST_HISTORY) * len(days) * spacing
    shrink = min(1.0, room / (2 * length + lead))
    lead, length = int(lead * shrink), max(spacing, int(length * shrink))
    wanted = np.clip(ceil(35 / length), 4, 8)  # short horizons need more windows to cover a month
    plan: Plan = []
    while len(plan) < min(wanted, max(2, (room - lead) // length)) and len(days):
        start = days[-1] + 1 - length
        plan.append((days[days < start - lead], days[days >= start]))
        days = days[days < start]
    return plan
