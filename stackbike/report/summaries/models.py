"""The trials and their blend, as the store has them. Nothing here writes to it."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import Fold, Folds, final_blocks, stretches
from stackbike.execution.context import FitContext
from stackbike.files.tables import read_table
from stackbike.models.member import describe_failure, predict, up_to_date
from stackbike.models.problem import Problem
from stackbike.outputs.novelty import unfamiliar_periods
from stackbike.outputs.summary import remarks
from stackbike.report.calendar import PageCalendar
from stackbike.stacking.final_fits import stored_predictions
from stackbike.stacking.learn import learn_stack
from stackbike.stacking.saved import member_oof, saved_stack, score_caveat
from stackbike.stacking.totals import train_rows_of
from stackbike.store.entries import entry_facts, entry_name, latest_entry
from stackbike.store.forecasts import Backtest, Forecast
from stackbike.store.project import Project
from stackbike.store.records import IMPORTED, Candidate, Member
from stackbike.store.stack import Stack
from stackbike.task.submission import asked_rows, check_submission, valid_numbers
from stackbike.text import ONE_STEP_LABEL


@dataclass(frozen=True, eq=False)
class Blend:
    project: Project
    candidates: list[Candidate]
    stack: Stack
    saved: bool  # otherwise it is what `blend` would learn now

    @classmethod
    def of(cls, project: Project) -> "Blend":
        saved = saved_stack(project)
        return cls(project, project.run.candidates(), saved or learn_stack(project), bool(saved))

    @property
    def warnings(self) -> list[str]:
        """What must stand beside any of its scores."""
        one_step = ONE_STEP_LABEL * self.project.task.settings.one_step
        return [line for line in (one_step, score_caveat(self.stack.facts)) if line]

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
    def held_out(self) -> tuple[Folds, np.ndarray] | None:
        """Rows, and the blend there in the metric's scale. After `refit`, as it was scored then."""
        task, folds = self.project.task, self.project.folds
        if self.oof:
            return folds, self.stack.mix(self.oof, task, folds)
        if (kept := Forecast.load(self.project.run, "held-out")) is None:
            return None
        rows = train_rows_of(kept, task)
        fold = Fold(np.arange(len(task.train)), rows[rows >= 0])
        values = task.metric.to_scale(kept.values[rows >= 0])
        return (replace(folds, folds=(fold,)), values) if len(values) else None

    @cached_property
    def backtest(self) -> Backtest | None:
        return Backtest.load(self.project, self.stack)

    def windows(self, test: Backtest) -> Folds:
        folds, rows = [], np.arange(len(self.project.task.train))
        for window in np.unique(test.window):
            past = np.delete(rows, test.rows[test.window >= window])
            folds.append(Fold(past, test.rows[test.window == window]))
        return replace(self.project.folds, folds=tuple(folds))

    @cached_property
    def entry(self) -> Path | None:
        """The latest, if it is this blend's."""
        entry = latest_entry(self.project.folder)
        own = entry and self.saved and entry_facts(entry).get("cv") == self.stack.facts["cv"]
        return entry if own else None

    def remarks(self) -> list[str]:
        """What `blend` printed under its scores."""
        task = self.project.task
        if self.entry is None:
            lines, unfamiliar = [], unfamiliar_periods(task)
        else:
            record = entry_facts(self.entry)
            lines = remarks(record | {"unfamiliar": []}).splitlines()
            unfamiliar = record["unfamiliar"]
        return lines + [f"The CV score cannot speak for {x}" for x in unfamiliar]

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

    def forecast(self) -> tuple[str, Forecast]:
        """Whose it is, and the forecast. One fit is the most that a report pays for."""
        if last := Forecast.load(self.project.run) or self._entered():
            where = f", as last written in {last.path}" if last.path else ""
            return f"What the blend predicts{where}.", last
        task, stored = self.project.task, stored_predictions(self.project, self.stack.members)
        whose, values = "What the blend predicts.", self.stack.mix(stored, task)
        if np.isnan(values).any():
            if not self.leaders or len(final_blocks(task)) > 1:
                raise StackbikeError("Run `stackbike blend` to see the predictions here.")
            leader = self.leaders[0].member
            values = refit(leader, FitContext(task).test_problems(0))
            whose = f"What {leader.name} predicts. It is the blend's heaviest member: "
            whose += "`stackbike blend` fits them all."
        return whose, Forecast.of(task, task.test, task.to_raw(values), "", task.notes)

    def _entered(self) -> Forecast | None:
        """0.1.0 kept no forecast but the entry's file, which may be for other rows than today's."""
        task, layout = self.project.task, self.project.task.layout
        if self.entry is None or layout.levels:
            return None
        try:
            check_submission(task, self.entry)
            written = valid_numbers(read_table(self.entry), list(layout.target_columns), task.floor)
        except StackbikeError:
            return None
        values = np.full((len(asked_rows(task)), len(task.settings.targets)), np.nan)
        values[layout.order.ravel()] = written.reshape(-1, values.shape[1])
        path = entry_name(self.project.folder, self.entry)
        return Forecast.of(task, task.test, values[: len(task.test)], path, task.notes)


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
    spans, axis = [], PageCalendar(task.frequency).axis
    for labels, time in times.items():
        periods = task.frequency.periods(time)
        for stretch in stretches(np.unique(periods)):
            first, stop = np.searchsorted(periods, [stretch[0], stretch[-1] + 1])
            spans.append((*labels, *axis(np.array([time[first], time[stop - 1] + task.step]))))
    return pd.DataFrame(spans, columns=["row", "kind", "start", "end"])
