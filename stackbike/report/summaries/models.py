"""The trials and their blend, as the store has them. Nothing here writes to it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import final_blocks, stretches
from stackbike.execution.context import FitContext
from stackbike.models.member import describe_failure, predict, up_to_date
from stackbike.models.problem import Problem
from stackbike.report.calendar import Calendar
from stackbike.stacking.final_fits import stored_predictions
from stackbike.stacking.learn import learn_stack
from stackbike.stacking.saved import member_oof, saved_stack
from stackbike.store.project import Project
from stackbike.store.records import IMPORTED, Candidate, Member
from stackbike.store.stack import Stack


@dataclass(frozen=True, eq=False)
class Blend:
    project: Project
    candidates: list[Candidate]
    stack: Stack
    saved: bool  # otherwise it is what `blend` would learn now

    @classmethod
    def of(cls, project: Project, candidates: list[Candidate]) -> "Blend":
        stack = saved_stack(project)
        return cls(project, candidates, stack or learn_stack(project), stack is not None)

    @cached_property
    def weights(self) -> pd.Series:
        """Averaged over test rows and targets, largest first."""
        names = [member.name for member in self.stack.members]
        weights = pd.Series(self.stack.weights_of(self.project.task).mean(axis=(0, 2)), names)
        return weights[weights != 0].sort_values(ascending=False)

    @cached_property
    def actuals(self) -> Actuals:
        return Actuals.of(self.project.task, self.project.folds)

    @cached_property
    def oof(self) -> dict[str, np.ndarray]:
        return member_oof(self.project, self.stack)

    @cached_property
    def held_out(self) -> np.ndarray:
        return self.stack.mix(self.oof, self.project.task, self.project.folds)

    @cached_property
    def leaders(self) -> list[Candidate]:
        """The members that can be fitted again, by weight."""
        trials = {each.name: each for each in self.candidates}
        members = [trials[name] for name in self.weights.index if name in trials]
        own = [each for each in members if each.member.family != IMPORTED]
        return [replace(each, member=up_to_date(each.member)) for each in own]

    def error_correlations(self, most: int) -> pd.DataFrame:
        names = self.weights.index[:most]
        return pd.DataFrame({n: (self.oof[n] - self.actuals.values).ravel() for n in names}).corr()

    def forecast(self) -> tuple[str, np.ndarray]:
        """Who predicts the test rows, and what. One fit is the most that a report pays for."""
        task, stored = self.project.task, stored_predictions(self.project, self.stack.members)
        source, values = "the blend", self.stack.mix(stored, task)
        if np.isnan(values).any():
            if not self.leaders or len(final_blocks(task)) > 1:
                raise StackbikeError("Run `stackbike blend` to see the predictions here.")
            leader = self.leaders[0].member
            source, values = leader.name, refit(leader, FitContext(task).test_problems(0))
        return source, task.to_raw(values)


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
