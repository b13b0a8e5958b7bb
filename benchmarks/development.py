"""Every development task as a workspace to tune in, and a few windows whose answers are known."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from competitions import init_competition
from measure import Competition
from published import Backtest

from stackbike import Workspace
from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.scaling import scaling_of
from stackbike.task.loading import load_task
from stackbike.task.task import Task

MOST_WINDOWS = 3


@dataclass(frozen=True, eq=False)
class HeldOut:
    init: Callable[[Workspace], object]
    answers: pd.DataFrame  # in the submission's order, with the targets last

    def load(self) -> tuple[Task, np.ndarray, Actuals]:
        """The task, those of its test rows that have an answer, and the answers."""
        with TemporaryDirectory() as folder:
            self.init(Workspace(folder))
            task = load_task(Path(folder))
        values = self.answers.iloc[:, -len(task.settings.targets) :].to_numpy(float)
        order = task.layout.order.ravel()
        answered = (order < len(task.test)) & np.isfinite(values).all(axis=1)
        rows, values = order[answered], task.metric.to_scale(values[answered])
        weights = np.broadcast_to(task.row_weights(task.test)[rows, None], values.shape)
        scaling = scaling_of(task, slice(None), task.test.series[rows])
        period = task.test_periods[rows]
        return task, rows, Actuals(task.metric, values, weights, scaling, period, 0 * period)


def development_tasks(root: Path) -> Iterator[tuple[str, list[HeldOut]]]:
    """A task is tuned on the history before its first window."""
    for backtest in Backtest.all(root / "backtests"):
        windows = list(backtest.windows())
        spread = np.unique(np.linspace(0, len(windows) - 1, MOST_WINDOWS).astype(int))
        yield (
            backtest.name,
            [HeldOut(windows[n].init, windows[n].answers[["target"]]) for n in spread],
        )
    for task in Competition.all(root):
        init = partial(Workspace.init, data=task.data, country=task.facts.get("country"))
        yield task.name, [HeldOut(init, task.answers)]
    for download in sorted((root / "competitions").resolve().iterdir()):
        solution = root / f"solutions/{download.name}.csv"
        facts = json.loads(solution.with_suffix(".json").read_text())
        answers = pd.read_csv(solution).drop(columns="weight", errors="ignore")
        yield (
            download.name,
            [HeldOut(partial(init_competition, data=download, facts=facts), answers)],
        )
