"""Run one trial fold by fold, and drop it once it shows that it cannot help the blend."""

import time
from dataclasses import dataclass

import numpy as np

from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import guiding_folds
from stackbike.execution.context import FitContext
from stackbike.models.member import describe_failure, predict
from stackbike.store.records import Candidate, Member

SHARE = 0.25  # of the blend that a trial is given, to see whether that helps
DOUBT = 0.3  # standard errors by which it must do harm to be dropped
SCREENING_DOUBT = 2.5  # more, since a fit on a sample is at a disadvantage
LEAST_PERIODS = 5
TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Trial:
    number: int
    member: Member
    incumbent: np.ndarray | None = None  # the blend on the guiding folds; None lets it run on
    searched_until: str | None = None

    def __call__(self, context: FitContext) -> tuple[Candidate, np.ndarray | None]:
        started = time.perf_counter()
        try:
            fits, change = self._race(context)
        except Exception as error:
            return self.failed(error), None
        assert context.folds
        complete = len(fits) == len(context.folds.folds)
        oof = np.concatenate([fits[number] for number in sorted(fits)]) if complete else None
        candidate = Candidate(
            self.number,
            self.member,
            "pruned" if oof is None else "complete",
            score=None if oof is None else context.actuals.score(oof),
            contribution=change,
            folds_fitted=max(1, len(fits)),
            seconds=round(time.perf_counter() - started, 3),
            searched_until=self.searched_until,
        )
        return candidate, oof

    def failed(self, error: BaseException) -> Candidate:
        return Candidate(self.number, self.member, "failed", error=describe_failure(error))

    def _race(self, context: FitContext) -> tuple[dict[int, np.ndarray], float]:
        """Its predictions for the folds that it got through, and its contribution on them."""
        assert context.folds
        folds, guiding = context.folds.folds, guiding_folds(context.task, context.folds)
        fits: dict[int, np.ndarray] = {}
        change = 0.0
        if self.incumbent is not None:
            actuals = context.actuals.of_folds(guiding)
            if guiding[0] == 0 and (sample := context.screening_fold):
                rows = np.searchsorted(folds[0].held, sample.held)
                forecast = predict(self.member, context.fold_problems(sample))
                change, harm = contribution(actuals[rows], self.incumbent[rows], forecast)
                if harm > SCREENING_DOUBT:
                    return fits, change
            for number in guiding:
                fits[number] = predict(self.member, context.fold_problems(folds[number]))
                oof = np.concatenate(list(fits.values()))
                change, harm = contribution(actuals[: len(oof)], self.incumbent[: len(oof)], oof)
                if harm > DOUBT:
                    return fits, change
        for number, fold in enumerate(folds):
            if number not in fits:
                fits[number] = predict(self.member, context.fold_problems(fold))
        return fits, change


def contribution(
    actuals: Actuals, incumbent: np.ndarray, forecast: np.ndarray
) -> tuple[float, float]:
    """The relative change in loss from mixing `forecast` in, and that change in standard errors.

    Losses are paired by period. With several targets, the one that gains most counts.
    """
    before = actuals.by_period(incumbent)[0]
    change = actuals.by_period(incumbent + SHARE * (forecast - incumbent))[0] - before
    relative = float((change.sum(axis=0) / (before.sum(axis=0) + TINY)).min())
    if len(change) < LEAST_PERIODS:
        return relative, 0.0
    error = change.std(axis=0, ddof=1) / np.sqrt(len(change))
    return relative, float((change.mean(axis=0) / (error + TINY)).min())
