"""Folds of whole periods, shaped like the test set."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.evaluation.forward import Plan, aligned_periods, follows_history, forward_windows
from stackbike.task.groups import of_series, rows_in, tuned_series
from stackbike.task.task import Task
from stackbike.text import counted

INTERLEAVED_FOLDS = 5
MOST_GROWING_FOLDS = 12
MOST_TEST_BLOCKS = 60


@dataclass(frozen=True, eq=False)
class Fold:
    past: np.ndarray  # train rows to learn from
    held: np.ndarray  # rows to predict: train rows, or test rows in `final_blocks`


@dataclass(frozen=True, eq=False)
class Folds:
    """Out-of-fold arrays list the first fold's rows, then the second's, and so on."""

    kind: str
    folds: tuple[Fold, ...]
    period: np.ndarray  # of each train row; in forward folds, with the series' ends aligned
    horizon: int  # how many steps ahead the test reaches
    sample: str = ""  # which of a large panel's series they hold, in words

    @property
    def in_order(self) -> bool:
        """Whether each fold is predicted from earlier periods alone."""
        return self.kind in ("forward", "growing")

    @cached_property
    def rows(self) -> np.ndarray:
        """The train row behind each out-of-fold row. Forward folds may repeat a row, or skip it."""
        return np.concatenate([fold.held for fold in self.folds])

    @cached_property
    def numbers(self) -> np.ndarray:
        """The fold of each out-of-fold row."""
        return np.repeat(np.arange(len(self.folds)), [len(fold.held) for fold in self.folds])

    def __str__(self) -> str:
        return f"{len(self.folds)} {self.kind} folds{self.sample}"


def make_folds(task: Task) -> Folds:
    kind, period, test = _kind(task), task.train_periods, task.test_periods
    if kind == "forward":
        period, test = aligned_periods(task)
        plan, reach = forward_windows(task, period, test), test.max() - period.max()
    else:
        plan = _among_the_train_periods(kind, np.unique(period), np.unique(test))
        reach = _usual_length(np.unique(test))
    tuned = tuned_series(task)
    rows = rows_in(tuned, task.train).astype(np.int32)
    masks = ((np.isin(period[rows], past), np.isin(period[rows], held)) for past, held in plan)
    folds = tuple(Fold(rows[past], rows[held]) for past, held in masks if past.any() and held.any())
    if len(folds) < 2:
        history = counted(len(np.unique(period)), task.frequency.period_name)
        raise StackbikeError(
            f"{task.settings.train}: its {history} give fewer than two {kind} folds. "
            "Add history, or set two or more `cutoffs` inside the train period."
        )
    horizon = 1 if task.settings.one_step else max(1, int(reach)) * task.frequency.slots
    sample = "" if tuned.all() else f" of {tuned.sum():,} of the {len(tuned):,} series"
    return Folds(kind, folds, period, horizon, sample)


def within(task: Task, folds: Folds, chosen: np.ndarray) -> tuple[Task, Folds]:
    """The task and its folds with the marked series alone."""
    if chosen.all():
        return task, folds
    rows, series = rows_in(chosen, task.train), task.train.series
    own = tuple(
        Fold(*(np.searchsorted(rows, x[chosen[series[x]]]) for x in (fold.past, fold.held)))
        for fold in folds.folds
    )
    return of_series(task, chosen), replace(folds, folds=own, period=folds.period[rows])


def tuned_part(task: Task, folds: Folds) -> tuple[Task, Folds]:
    """Without the series that its folds leave out. Out-of-fold rows keep their order."""
    return within(task, folds, tuned_series(task))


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


def guiding_folds(task: Task, folds: Folds) -> list[int]:
    """Those that a search may look at. Under `past_only`, what it finds can serve only the test
    rows after them, so it leaves half of the test to come."""
    test = task.test.time[rows_in(tuned_series(task), task.test)]
    middle = test[len(test) // 2]
    return [
        number
        for number, fold in enumerate(folds.folds)
        if not task.settings.past_only or task.train.time[fold.held[-1]] < middle
    ]


def _kind(task: Task) -> str:
    settings = task.settings
    kind = "forward" if settings.cutoffs else settings.folds
    if kind == "auto":
        kind = "forward" if follows_history(task) else "interleaved"
    if kind != "forward" and (settings.past_only or settings.one_step):
        return "growing"
    return kind


def _among_the_train_periods(kind: str, periods: np.ndarray, test_periods: np.ndarray) -> Plan:
    if kind == "growing":
        return _growing_windows(periods, test_periods)
    if kind == "random":
        blocks = list(np.random.default_rng(0).permutation(periods)[:, None])
    else:
        blocks = _interleaved_blocks(periods, test_periods)
    count = min(INTERLEAVED_FOLDS, len(blocks))
    groups = [np.concatenate(blocks[first::count]) for first in range(count)]
    return [(np.setdiff1d(periods, group), group) for group in groups]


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


def _growing_windows(periods: np.ndarray, test_periods: np.ndarray) -> Plan:
    length = max(1, min(_usual_length(test_periods), len(periods) // 6))
    windows = [stretch[-min(length, ceil(len(stretch) / 2)) :] for stretch in stretches(periods)]
    if len(windows) < INTERLEAVED_FOLDS:
        windows = np.array_split(periods, max(2, len(periods) // length))[1:]
    latest_first = windows[:: -ceil(len(windows) / MOST_GROWING_FOLDS)]
    return [(periods[periods < window[0]], window) for window in latest_first]
