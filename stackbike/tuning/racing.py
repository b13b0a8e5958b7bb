"""Run one trial fold by fold, and drop it once it shows that it cannot help the blend."""

import time
from dataclasses import dataclass

import numpy as np

from stackbike.blending.truth import Truth
from stackbike.execution.bench import Bench
from stackbike.models.member import describe_failure, predict
from stackbike.store.records import Candidate, Member

SHARE = 0.25  # of the blend that a trial is given, to see whether that helps
DOUBT = 0.3  # standard errors by which it must do harm to be dropped
HEAT_DOUBT = 2.5  # more, since a fit on a sample is at a disadvantage
LEAST_DAYS = 5


@dataclass(frozen=True, eq=False)
class Trial:
    number: int
    member: Member
    rival: np.ndarray | None  # the out-of-fold blend so far; None lets the trial run to its end

    def __call__(self, bench: Bench) -> tuple[Candidate, np.ndarray | None]:
        started = time.perf_counter()
        try:
            outcome, oof = self._race(bench)
        except Exception as error:
            return self.failed(error), None
        seconds = round(time.perf_counter() - started, 3)
        raced = self.rival is not None
        return Candidate(self.number, self.member, seconds=seconds, raced=raced, **outcome), oof

    def failed(self, error: BaseException) -> Candidate:
        return Candidate(self.number, self.member, "failed", error=describe_failure(error))

    def _race(self, bench: Bench) -> tuple[dict, np.ndarray | None]:
        assert bench.folds
        truth, folds = Truth.of(bench.task, bench.folds), bench.folds.folds
        if self.rival is not None and (heat := bench.heat):
            rows = np.searchsorted(folds[0].held, heat.held)
            guess = predict(self.member, bench.fold_targets(heat))
            merit, harm = _contribution(truth[rows], self.rival[rows], guess)
            if harm > HEAT_DOUBT:
                return {"state": "pruned", "merit": merit, "folds_fitted": 1}, None

        oof, merit = np.empty((0, truth.values.shape[1]), np.float32), 0.0
        for fitted, fold in enumerate(folds, start=1):
            oof = np.concatenate([oof, predict(self.member, bench.fold_targets(fold))])
            if self.rival is not None:
                merit, harm = _contribution(truth[: len(oof)], self.rival[: len(oof)], oof)
                if harm > DOUBT and fitted < len(folds):
                    return {"state": "pruned", "merit": merit, "folds_fitted": fitted}, None
        outcome = {"state": "complete", "score": truth.score(oof), "merit": merit}
        return outcome | {"folds_fitted": len(folds)}, oof


def _contribution(truth: Truth, rival: np.ndarray, guess: np.ndarray) -> tuple[float, float]:
    """The relative change in loss from mixing `guess` in, and that change in standard errors.

    Losses are paired by day. With several targets, the one that gains most counts.
    """
    before = truth.daily_losses(rival)
    change = truth.daily_losses(rival + SHARE * (guess - rival)) - before
    merit = float((change.sum(axis=0) / (before.sum(axis=0) + 1e-12)).min())
    if len(change) < LEAST_DAYS:
        return merit, 0.0
    error = change.std(axis=0, ddof=1) / np.sqrt(len(change))
    return merit, float((change.mean(axis=0) / (error + 1e-12)).min())
