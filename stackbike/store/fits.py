"""Members' predictions from the whole history, kept so that no fit is paid for twice."""

import shutil
from dataclasses import dataclass, replace

import numpy as np

from stackbike.store.fingerprint import content_digest, digest
from stackbike.store.project import Project
from stackbike.store.records import IMPORTED, Member
from stackbike.store.run import Run
from stackbike.task.task import Task

OTHER_ROWS_KEPT = 12  # sets of rows beside the task's own: a backtest's, and a few forecasts'


@dataclass(frozen=True, eq=False)
class Prediction:
    values: np.ndarray  # test rows by targets
    used_priors: bool


class Fits:
    """They are filed by all that they depend on, so none can be stale."""

    def __init__(self, project: Project, task: Task) -> None:
        self.project, self._own = project, project.description.content
        self._rows = self._own if task is project.task else content_digest(task)
        self._shape = len(task.test), len(task.settings.targets)

    def get(self, member: Member) -> Prediction:
        """NaN for the rows that it has not predicted yet."""
        run, name = self.project.run, self._name(member)
        if run.has_arrays(name):
            arrays = run.arrays(name, "values", "used_priors")
            if arrays["values"].shape == self._shape:
                return Prediction(arrays["values"], bool(arrays["used_priors"]))
        return Prediction(np.full(self._shape, np.nan, np.float32), False)

    def put(self, member: Member, prediction: Prediction) -> None:
        def write(run: Run) -> None:
            run.save_arrays(self._name(member), **vars(prediction))
            others = [rows for rows in run.folder.glob("fits/[!.]*") if rows.name != self._own]
            for rows in sorted(others, key=lambda path: path.stat().st_mtime)[:-OTHER_ROWS_KEPT]:
                shutil.rmtree(rows)

        self.project.keep(write)

    def _name(self, member: Member) -> str:
        if member.family == IMPORTED and self._rows == self._own:
            return f"test/{member.name}"
        fit = digest(replace(member, name=""), self.project.folds.horizon)
        return f"fits/{self._rows}/{fit}"
