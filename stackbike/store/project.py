"""A workspace, opened: its task, its folds, and the run that belongs to them."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import Folds, make_folds
from stackbike.store import format_1
from stackbike.store.fingerprint import content_digest, digest, files_digest
from stackbike.store.lock import exclusive
from stackbike.store.records import Candidate, Description
from stackbike.store.run import Run
from stackbike.task.loading import load_task
from stackbike.task.task import Task


@dataclass(frozen=True, eq=False)
class Project:
    folder: Path
    task: Task
    folds: Folds
    run: Run
    description: Description

    @classmethod
    def open(cls, folder: Path) -> "Project":
        return cls.of(folder, load_task(folder))

    @classmethod
    def of(cls, folder: Path, task: Task) -> "Project":
        folds = make_folds(task)
        now = _describe(folder, task, folds)
        run = _stored_run(folder, task, now) or Run.named(folder, now.content)
        return cls(folder, task, folds, run, now)

    def make_latest(self) -> None:
        """Point `status` at this run."""
        self.run.describe(self.description)
        self.run.point("latest")

    def add(self, candidate: Candidate, oof: np.ndarray | None) -> None:
        self.run.add(replace(candidate, scored_on=self.description.scored_on), oof)

    def keep(self, write: Callable[[Run], None]) -> None:
        """Store a by-product of a forecast. A read-only workspace forecasts without them."""
        if os.access(self.run.folder.parent, os.W_OK):
            with exclusive(self.folder, "blend", wait=True):
                self.run.describe(self.description)
                write(self.run)

    def complete(self) -> list[Candidate]:
        """The completed trials, whatever they were scored on. There must be one."""
        if complete := [each for each in self.run.candidates() if each.state == "complete"]:
            return complete
        if any(run != self.run for run in Run.all(self.folder)):
            raise StackbikeError(
                "The data or settings have changed since the last `tune`, so its trials do not "
                "apply. Run `stackbike tune` again, or `stackbike refit` to reuse the last blend."
            )
        raise StackbikeError("There is no completed trial yet. Run `stackbike tune` first.")


def _describe(folder: Path, task: Task, folds: Folds) -> Description:
    settings, content = task.settings, content_digest(task)
    return Description(
        task.metric.label,
        str(folds),
        len(task.train),
        list(settings.targets),
        settings.past_only,
        settings.one_step,
        files=files_digest(folder),
        content=content,
        scored_on=digest(content, [(fold.past, fold.held) for fold in folds.folds]),
    )


def _stored_run(folder: Path, task: Task, now: Description) -> Run | None:
    latest = Run.pointed_at(folder, "latest")
    runs = {run: run.description for run in sorted(Run.all(folder), key=lambda r: r != latest)}
    for run, then in runs.items():
        if then.content == now.content or then.files == now.files:
            return run
    # A run that has digests rules out those before it which look the same, but have none.
    for run, then in runs.items():
        if _outline(then) == _outline(now) and (then.content or format_1.agrees_with(run, task)):
            return None if then.content else run
    return None


def _outline(run: Description) -> tuple:
    return run.metric, run.rows, run.targets, run.past_only, run.one_step
