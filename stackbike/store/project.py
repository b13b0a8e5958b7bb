"""A workspace, opened: its task, its folds, and the run that belongs to them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import Folds, make_folds
from stackbike.store.fingerprint import fingerprint
from stackbike.store.records import Candidate
from stackbike.store.run import Run
from stackbike.task.loading import load_task
from stackbike.task.task import Task


@dataclass(frozen=True, eq=False)
class Project:
    folder: Path
    task: Task
    folds: Folds
    run: Run

    @classmethod
    def open(cls, folder: Path) -> "Project":
        task = load_task(folder)
        pyarrow.default_memory_pool().release_unused()  # it keeps the files' text otherwise
        folds = make_folds(task)
        return cls(folder, task, folds, Run.named(folder, fingerprint(task, folds)))

    @property
    def description(self) -> dict[str, Any]:
        settings = self.task.settings
        return {
            "metric": self.task.metric.label,
            "folds": str(self.folds),
            "rows": len(self.task.train),
            "targets": list(settings.targets),
            "past_only": settings.past_only,
            "one_step": settings.one_step,
        }

    def make_latest(self) -> None:
        """Point `status` at this run."""
        self.run.make_latest(self.description)

    def complete(self) -> list[Candidate]:
        """The candidates that can be blended. There must be one."""
        if complete := [each for each in self.run.candidates() if each.state == "complete"]:
            return complete
        if any(run != self.run for run in Run.all(self.folder)):
            raise StackbikeError(
                "The data or settings have changed since the last `tune`, so its trials do not "
                "apply. Run `stackbike tune` again, or `stackbike refit` to reuse the last blend."
            )
        raise StackbikeError("There is no completed trial yet. Run `stackbike tune` first.")
