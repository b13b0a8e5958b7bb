"""Members' predictions from the whole history, kept so that no fit is paid for twice."""

import shutil
from dataclasses import dataclass, field, replace

import numpy as np

from stackbike.store.fingerprint import content_digest, digest
from stackbike.store.project import Project
from stackbike.store.records import IMPORTED, Member
from stackbike.store.run import Run
from stackbike.task.task import Task

OTHER_ROWS_KEPT = 12  # sets of rows beside the task's own: a backtest's, and a few forecasts'
QUANTILE_ARRAYS = ("levels", "quantiles")


@dataclass(frozen=True, eq=False)
class Prediction:
    values: np.ndarray  # test rows by targets
    used_priors: bool
    # Of a member that has quantiles of its own, its values at each level.
    levels: np.ndarray = field(default_factory=lambda: np.empty(0))
    quantiles: np.ndarray = field(default_factory=lambda: np.empty(0))

    def quantiles_at(self, levels: np.ndarray) -> np.ndarray:
        shares = [np.interp(levels, self.levels, one) for one in np.eye(len(self.levels))]
        return np.tensordot(np.transpose(shares), self.quantiles, 1)

    def with_rows(self, rows: np.ndarray, part: "Prediction") -> "Prediction":
        """It is changed in place, as far as it can be."""
        quantiles = self.quantiles
        if len(quantiles) != len(part.levels):
            quantiles = np.full((len(part.levels), *self.values.shape), np.nan, np.float32)
        self.values[rows] = part.values
        if len(part.levels):
            quantiles[:, rows] = part.quantiles
        return Prediction(self.values, self.used_priors or part.used_priors, part.levels, quantiles)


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
            values, used_priors = run.arrays(name, "values", "used_priors").values()
            if values.shape == self._shape:
                own = {key: x for key, x in run.arrays(name).items() if key in QUANTILE_ARRAYS}
                return Prediction(values, bool(used_priors), **own)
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
