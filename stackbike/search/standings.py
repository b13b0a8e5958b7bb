"""What the trials so far have shown, on the folds that may guide the search."""

from dataclasses import dataclass, field, replace

import numpy as np

from stackbike.ensemble.weights import combine
from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import guided_until, guiding_folds
from stackbike.search.racing import contribution
from stackbike.stacking.learn import blender_for
from stackbike.store.project import Project
from stackbike.store.records import Candidate


@dataclass(frozen=True, eq=False)
class Standings:
    trials: list[Candidate] = field(default_factory=list)
    incumbent: np.ndarray | None = None  # their blend
    weights: dict[str, float] = field(default_factory=dict)  # by name, of those that are complete
    contributions: dict[str, float] = field(default_factory=dict)  # by name, of all


class Judge:
    """It blends again only when another trial has completed."""

    def __init__(self, project: Project) -> None:
        task, folds = project.task, project.folds
        guiding = guiding_folds(task, folds)
        self._run, self._rows = project.run, np.isin(folds.numbers, guiding)
        self._actuals = Actuals.of(task, folds).of_folds(guiding)
        self._until = task.settings.past_only and guided_until(task, folds)
        self._last = Standings()

    def standings(self, trials: list[Candidate]) -> Standings:
        if self._until:  # an earlier version's search saw every fold
            trials = [each for each in trials if (each.searched_until or "") <= self._until]
        complete = [each for each in trials if each.state == "complete" and self._rows.any()]
        last = self._last
        if len(complete) > len(last.weights):
            last = self._last = self._blended(complete)
        dropped = {c.name: np.inf if c.state == "failed" else c.contribution for c in trials}
        return Standings(trials, last.incumbent, last.weights, dropped | last.contributions)

    def _blended(self, complete: list[Candidate]) -> Standings:
        """Each is measured against today's blend, so that early and late trials compare."""
        names = [each.name for each in complete]
        oof = np.stack([self._run.oof(name)[self._rows] for name in names])
        weights = replace(blender_for(complete), few=False).fit(oof, self._actuals)
        incumbent = combine(oof, weights).astype(np.float32)
        changes = [contribution(self._actuals, incumbent, each)[0] for each in oof]
        shares = dict(zip(names, weights.mean(axis=1), strict=True))
        return Standings(complete, incumbent, shares, dict(zip(names, changes, strict=True)))
