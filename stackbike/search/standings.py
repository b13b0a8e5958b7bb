"""What the trials so far have shown, on the folds that may guide the search."""

from dataclasses import replace

import numpy as np

from stackbike.ensemble.contribution import contribution
from stackbike.ensemble.weights import combine
from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import guiding_folds
from stackbike.stacking.learn import blender_for
from stackbike.store.project import Project
from stackbike.store.records import Candidate


class Standings:
    def __init__(self, project: Project) -> None:
        task, folds = project.task, project.folds
        guiding = guiding_folds(task, folds)
        last = max((folds.folds[number].held[-1] for number in guiding), default=0)
        self.until = str(task.train.time[last])  # the search sees nothing later
        self.can_guide = bool(guiding)
        self.trials: list[Candidate] = []
        self.incumbent: dict[int, np.ndarray] = {}  # their blend, by fold
        self.weights: dict[str, float] = {}  # by name, of those that are complete
        self._contributions: dict[str, float] = {}
        self._oof: dict[str, np.ndarray] = {}
        self._project, self._rows = project, np.isin(folds.numbers, guiding)
        self._actuals = Actuals.of(task, folds)[self._rows]

    def update(self, trials: list[Candidate]) -> None:
        """With all that may be seen by now. They are blended again if more have completed."""
        if self._project.task.settings.past_only:  # an earlier version's search saw every fold
            trials = [each for each in trials if (each.searched_until or "") <= self.until]
        self.trials = trials
        complete = [each for each in trials if each.state == "complete"]
        if len(complete) > len(self.weights):
            self._blend(complete)

    def contribution(self, trial: Candidate) -> float:
        """A complete trial is measured against today's blend, so that early and late compare."""
        then = np.inf if trial.state == "failed" else trial.contribution
        return self._contributions.get(trial.name, then)

    def _blend(self, complete: list[Candidate]) -> None:
        actuals, names = self._actuals, [each.name for each in complete]
        for name in set(names) - set(self._oof):
            self._oof[name] = self._project.run.oof(name)[self._rows]
        oof = np.stack([self._oof[name] for name in names])
        weights = replace(blender_for(complete), few=False).fit(oof, actuals)
        blend = combine(oof, weights).astype(np.float32)
        self.incumbent = {int(n): blend[actuals.fold == n] for n in np.unique(actuals.fold)}
        self.weights = dict(zip(names, weights.mean(axis=1), strict=True))
        self._contributions = {n: contribution(actuals, blend, self._oof[n]) for n in names}
