"""Run one trial fold by fold, and drop it after the first in which it harms the blend."""

import time
from dataclasses import dataclass, field

import numpy as np

from stackbike.ensemble.contribution import contribution
from stackbike.execution.context import FitContext
from stackbike.models.member import describe_failure, predict
from stackbike.store.records import Candidate, Member

SCREENING_HARM = 0.005  # to the blend's score: a fit on a sample is at a disadvantage


@dataclass(frozen=True, eq=False)
class Trial:
    number: int
    member: Member
    incumbent: dict[int, np.ndarray] = field(default_factory=dict)  # on the folds to race on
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
        """Its predictions for the folds that it got through, and its mean contribution on them."""
        assert context.folds
        folds, fits, changes = context.folds.folds, {}, []
        if (harm := self._screened(context)) > SCREENING_HARM:
            return {}, harm
        for number, blend in self.incumbent.items():
            fits[number] = predict(self.member, context.fold_problems(folds[number]))
            changes.append(contribution(context.actuals.of_folds([number]), blend, fits[number]))
            if changes[-1] > 0:
                return fits, float(np.mean(changes))
        for number, fold in enumerate(folds):
            if number not in fits:
                fits[number] = predict(self.member, context.fold_problems(fold))
        return fits, float(np.mean(changes or 0))

    def _screened(self, context: FitContext) -> float:
        """Its contribution on a sample of a large first fold, or else 0."""
        assert context.folds
        if 0 not in self.incumbent or not (sample := context.screening_fold):
            return 0
        rows = np.searchsorted(context.folds.folds[0].held, sample.held)
        forecast = predict(self.member, context.fold_problems(sample))
        return contribution(context.actuals[rows], self.incumbent[0][rows], forecast)
