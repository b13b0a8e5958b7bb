"""The forecast that the user last wrote, and the last backtest, kept for the report.

Values are rows by targets, in the targets' own units.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

import numpy as np
import pandas as pd

from stackbike.store.fingerprint import digest
from stackbike.store.project import Project
from stackbike.store.run import Run
from stackbike.store.stack import Stack
from stackbike.task.task import Rows, Task

# What the user last wrote, or the last blend's out-of-fold predictions, which outlive a `refit`.
Kind = Literal["forecast", "held-out"]


@dataclass(frozen=True, eq=False)
class Forecast:
    time: np.ndarray
    series: np.ndarray  # names, since the rows may have series that the task lacks
    values: np.ndarray
    levels: np.ndarray
    quantiles: np.ndarray  # values for each level
    path: str  # empty if none was written
    notes: list[str]

    @classmethod
    def of(
        cls, task: Task, rows: Rows, values: np.ndarray, path: str = "", notes: Sequence[str] = ()
    ) -> "Forecast":
        """As yet without quantiles."""
        series = np.array(task.series_names, object)[rows.series]
        none = np.empty(0), np.empty((0, *values.shape))
        return cls(rows.time, series, values, *none, path, list(notes))

    def save(self, project: Project, kind: Kind = "forecast") -> None:
        series, names = pd.factorize(self.series)
        arrays = vars(self) | {"series": series, "names": names.astype(str)}
        project.keep(lambda run: run.save_arrays(kind, **arrays))

    @classmethod
    def load(cls, run: Run, kind: Kind = "forecast") -> "Forecast | None":
        if not run.has_arrays(kind):
            return None
        found = _read(run, kind, cls, "names")
        names = found.pop("names").astype(object)
        found |= {"series": names[found["series"]], "path": str(found["path"])}
        return cls(**found)


@dataclass(frozen=True, eq=False)
class Backtest:
    rows: np.ndarray  # positions in Task.train
    window: np.ndarray  # 1 is the earliest
    ahead: np.ndarray  # steps past the window's cutoff
    values: np.ndarray
    levels: np.ndarray
    quantiles: np.ndarray  # values for each level
    simple_names: np.ndarray
    simple: np.ndarray  # values for each simple forecast
    notes: list[str]

    def save(self, project: Project, stack: Stack) -> None:
        arrays = vars(self) | {"subject": _subject(project, stack)}
        project.keep(lambda run: run.save_arrays("backtest", **arrays))

    @classmethod
    def load(cls, project: Project, stack: Stack) -> "Backtest | None":
        """None unless it tested this blend on these rows."""
        if not project.run.has_arrays("backtest"):
            return None
        found = _read(project.run, "backtest", cls, "subject")
        return cls(**found) if found.pop("subject") == _subject(project, stack) else None


def _subject(project: Project, stack: Stack) -> str:
    return digest(project.description.content, stack.members, stack.weights)


def _read(run: Run, name: str, kind: type, *more: str) -> dict[str, Any]:
    found = run.arrays(name, *(field.name for field in fields(kind)), *more)
    return found | {"notes": found["notes"].tolist()}
