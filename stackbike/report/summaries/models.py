"""The trials and their blend, as the store has them. Nothing here writes to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import final_blocks, stretches
from stackbike.execution.context import FitContext
from stackbike.models.member import can_fit, describe_failure, predict
from stackbike.models.problem import Problem
from stackbike.report.calendar import Calendar
from stackbike.stacking.learn import learn_stack
from stackbike.store.project import Project
from stackbike.store.records import Candidate, Member
from stackbike.store.stack import Stack


@dataclass(frozen=True, eq=False)
class Blend:
    project: Project
    candidates: list[Candidate]
    stack: Stack
    saved: bool  # otherwise it is what `blend` would learn now

    @classmethod
    def of(cls, project: Project, candidates: list[Candidate]) -> "Blend":
        stack = Stack.load(project.run)
        return cls(project, candidates, stack or learn_stack(project), stack is not None)

    @cached_property
    def weights(self) -> pd.Series:
        """The latest weights, averaged over targets, largest first."""
        names = [member.name for member in self.stack.members]
        weights = pd.Series(self.stack.weights[-1].mean(axis=1), names)
        return weights[weights != 0].sort_values(ascending=False)

    @cached_property
    def actuals(self) -> Actuals:
        return Actuals.of(self.project.task, self.project.folds)

    @cached_property
    def oof(self) -> dict[str, np.ndarray]:
        """Empty after `refit`, whose members were scored on other data."""
        run, names = self.project.run, [member.name for member in self.stack.members]
        stored = all(run.has_arrays(f"oof/{name}") for name in names)
        return {name: run.oof(name) for name in names if stored}

    @cached_property
    def held_out(self) -> np.ndarray:
        task = self.project.task
        return self._mixed(self.oof, task.train.time[self.project.folds.rows])

    @cached_property
    def leaders(self) -> list[Candidate]:
        """The members that can be fitted again, by weight."""
        trials = {each.name: each for each in self.candidates}
        members = [trials[name] for name in self.weights.index if name in trials]
        return [each for each in members if can_fit(each.member)]

    def error_correlations(self, most: int) -> pd.DataFrame:
        names = self.weights.index[:most]
        return pd.DataFrame({n: (self.oof[n] - self.actuals.values).ravel() for n in names}).corr()

    def forecast(self) -> tuple[str, np.ndarray]:
        """Who predicts the test rows, and what. One fit is the most that a report pays for."""
        task, run = self.project.task, self.project.run
        names = [each.name for each in self.stack.members if run.has_arrays(f"test/{each.name}")]
        stored = {name: run.arrays(f"test/{name}")["values"] for name in names}
        source, values = "the blend", self._mixed(stored, task.test.time)
        if np.isnan(values).any():
            if not self.leaders or len(final_blocks(task)) > 1:
                raise StackbikeError("Run `stackbike blend` to see the predictions here.")
            leader = self.leaders[0].member
            source, values = leader.name, refit(leader, FitContext(task).test_problems(0))
        return source, task.to_raw(values)

    def _mixed(self, predictions: dict[str, np.ndarray], time: np.ndarray) -> np.ndarray:
        """NaN where a member has weight but no prediction."""
        periods, mixed = self.stack.periods(time), np.zeros((len(time), 1))
        for i, member in enumerate(self.stack.members):
            weight = self.stack.weights[periods, i]
            mixed = mixed + np.where(weight != 0, weight * predictions.get(member.name, np.nan), 0)
        return np.maximum(mixed, self.project.task.floor)


def refit(member: Member, problems: list[Problem]) -> np.ndarray:
    """A model may fail in any way. That should cost the report one chart, not all of them."""
    try:
        return predict(member, problems)
    except Exception as error:
        cause = describe_failure(error)
        raise StackbikeError(f"{member.name} could not be fitted again: {cause}") from error


def fold_spans(project: Project) -> pd.DataFrame:
    """Unbroken stretches of periods, by fold and by what the fold does with them."""
    task, times = project.task, {}
    for number, fold in enumerate(project.folds.folds, start=1):
        times[f"fold {number}", "learned from"] = task.train.time[fold.past]
        times[f"fold {number}", "held out"] = task.train.time[fold.held]
    times["final fit", "learned from"] = task.train.time
    times["final fit", "to predict"] = task.test.time
    spans, axis = [], Calendar(task.frequency).axis
    for labels, time in times.items():
        periods = task.frequency.periods(time)
        for stretch in stretches(np.unique(periods)):
            first, stop = np.searchsorted(periods, [stretch[0], stretch[-1] + 1])
            spans.append((*labels, *axis(np.array([time[first], time[stop - 1] + task.step]))))
    return pd.DataFrame(spans, columns=["row", "kind", "start", "end"])
