"""A worker's copy of the task. It prepares each split once, for all the fits that follow."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import Fold, Folds, final_blocks, make_folds, tuned_part
from stackbike.features.cache import make_room
from stackbike.features.split import Split
from stackbike.features.timeline import Timeline
from stackbike.models.problem import Problem, make_problems
from stackbike.task.task import Task

# A sample saves little unless the fold is several times its size.
SCREENING_ROWS, LARGE_FOLD_ROWS = 15_000, 60_000
LEAST_SCREENED_SERIES = 12
LIBRARY_BYTES, ROW_BYTES = 500_000_000, 2000  # of a worker, as measured with full caches


@dataclass(eq=False)
class FitContext:
    task: Task
    folds: Folds | None = None  # needed for out-of-fold fits only
    horizon: int | None = None  # the workspace's, where the task's test rows are not its own
    _prepared: dict[Fold, list[Problem]] = field(default_factory=dict)
    _block: tuple[int, list[Problem]] | None = None

    @classmethod
    def for_trials(cls, task: Task, folds: Folds) -> "FitContext":
        return cls(*tuned_part(task, folds))

    @property
    def worker_bytes(self) -> int:
        return LIBRARY_BYTES + ROW_BYTES * len(self.task.train)

    @cached_property
    def timeline(self) -> Timeline:
        make_room(len(self.task.train))
        return Timeline(self.task)

    @cached_property
    def outcomes(self) -> np.ndarray:
        return self.task.outcomes.to_numpy()

    @cached_property
    def actuals(self) -> Actuals:
        assert self.folds
        return Actuals.of(self.task, self.folds)

    @cached_property
    def _horizon(self) -> int:
        return self.horizon or (self.folds or make_folds(self.task)).horizon

    def fold_problems(self, fold: Fold) -> list[Problem]:
        if fold not in self._prepared:
            revealed = self.outcomes[fold.held] if self.task.settings.one_step else None
            split = Split(self.timeline, fold.past, fold.held, self._horizon)
            self._prepared[fold] = make_problems(split, self.outcomes[fold.past], revealed)
        return self._prepared[fold]

    def test_problems(self, block: int) -> list[Problem]:
        """Only the last block is kept, since blocks are fitted in order."""
        prepared = self._block
        if prepared is None or prepared[0] != block:
            fold = final_blocks(self.task)[block]
            future = len(self.task.train) + fold.held
            split = Split(self.timeline, fold.past, future, self._horizon, final=True)
            prepared = self._block = block, make_problems(split, self.outcomes[fold.past])
        return prepared[1]

    @cached_property
    def screening_fold(self) -> Fold | None:
        """On a large input, the first fold cut down to a sample of its series and its last rows."""
        assert self.folds
        fold, series = self.folds.folds[0], self.task.train.series
        if len(fold.past) < LARGE_FOLD_ROWS:
            return None
        present = np.unique(series[fold.held])
        share = len(present) * SCREENING_ROWS // len(fold.past)
        count = max(share, min(len(present), LEAST_SCREENED_SERIES))
        chosen = np.random.default_rng(0).choice(present, count, replace=False)
        past, held = (rows[np.isin(series[rows], chosen)] for rows in (fold.past, fold.held))
        return Fold(past[-LARGE_FOLD_ROWS:], held) if 0 < len(past) < len(fold.past) else None
