"""Run one trial fold by fold, and drop it once it shows that it cannot help the blend."""

import time
from dataclasses import dataclass

import numpy as np

from stackbike.evaluation.actuals import Actuals
from stackbike.execution.context import FitContext
from stackbike.models.member import describe_failure, predict
from stackbike.store.records import Candidate, Member

SHARE = 0.25  # of the blend that a trial is given, to see whether that helps
DOUBT = 0.3  # standard errors by which it must do harm to be dropped
SCREENING_DOUBT = 2.5  # more, since a fit on a sample is at a disadvantage
LEAST_PERIODS = 5


@dataclass(frozen=True, eq=False)
class Trial:
    number: int
    member: Member
    incumbent: np.ndarray | None  # the out-of-fold blend so far; None lets the trial run to its end

    def __call__(self, context: FitContext) -> tuple[Candidate, np.ndarray | None]:
        started = time.perf_counter()
        try:
            outcome, oof = self._race(context)
        except Exception as error:
            return self.failed(error), None
        seconds = round(time.perf_counter() - started, 3)
        raced = self.incumbent is not None
        return Candidate(self.number, self.member, seconds=seconds, raced=raced, **outcome), oof

    def failed(self, error: BaseException) -> Candidate:
        return Candidate(self.number, self.member, "failed", error=describe_failure(error))

    def _race(self, context: FitContext) -> tuple[dict, np.ndarray | None]:
        assert context.folds
        actuals, folds = context.actuals, context.folds.folds
        if self.incumbent is not None and (screening := context.screening_fold):
            rows = np.searchsorted(folds[0].held, screening.held)
            forecast = predict(self.member, context.fold_problems(screening))
            change, harm = _contribution(actuals[rows], self.incumbent[rows], forecast)
            if harm > SCREENING_DOUBT:
                return {"state": "pruned", "contribution": change, "folds_fitted": 1}, None

        oof, change = np.empty((0, actuals.values.shape[1]), np.float32), 0.0
        for fitted, fold in enumerate(folds, start=1):
            oof = np.concatenate([oof, predict(self.member, context.fold_problems(fold))])
            if self.incumbent is not None:
                change, harm = _contribution(actuals[: len(oof)], self.incumbent[: len(oof)], oof)
                if harm > DOUBT and fitted < len(folds):
                    return {"state": "pruned", "contribution": change, "folds_fitted": fitted}, None
        outcome = {"state": "complete", "score": actuals.score(oof), "contribution": change}
        return outcome | {"folds_fitted": len(folds)}, oof


def _contribution(
    actuals: Actuals, incumbent: np.ndarray, forecast: np.ndarray
) -> tuple[float, float]:
    """The relative change in loss from mixing `forecast` in, and that change in standard errors.

    Losses are paired by period. With several targets, the one that gains most counts.
    """
    before = actuals.by_period(incumbent)[0]
    change = actuals.by_period(incumbent + SHARE * (forecast - incumbent))[0] - before
    contribution = float((change.sum(axis=0) / (before.sum(axis=0) + 1e-12)).min())
    if len(change) < LEAST_PERIODS:
        return contribution, 0.0
    error = change.std(axis=0, ddof=1) / np.sqrt(len(change))
    return contribution, float((change.mean(axis=0) / (error + 1e-12)).min())
