"""Published backtests, and their scores as fev-bench computes them.

A folder holds `NAME.parquet`, with the columns series, time, target, window (-1 before the first)
and any covariates, and `tasks.json`, with each task's `season`, `country`, its `known`, `past` and
`static` columns, and Chronos-2's `MASE` and `SQL`.
"""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike import Workspace

LEVELS = np.arange(1, 10) / 10


@dataclass(frozen=True, eq=False)
class Window:
    facts: dict
    past: pd.DataFrame
    answers: pd.DataFrame

    @property
    def series(self) -> str:
        return "series" if self.past["series"].nunique() > 1 else ""

    @property
    def test(self) -> pd.DataFrame:
        keys = ["time", *filter(None, [self.series])]
        return self.answers[[*keys, *self.facts["known"], *self.facts["static"]]]

    @property
    def train(self) -> pd.DataFrame:
        return self.past.dropna(subset="target")[[*self.test, *self.facts["past"], "target"]]

    def init(self, workspace: Workspace) -> None:
        roles = {"time": "time", "target": "target", "series": self.series}
        workspace.init(self.train, self.test, **roles, country=self.facts["country"], metric="mase")

    def mase(self, forecast: np.ndarray) -> pd.Series:
        return self._scaled((self.answers["target"] - forecast).abs())

    def quantile_loss(self, deciles: np.ndarray) -> pd.Series:
        miss = self.answers[["target"]].to_numpy() - deciles
        pinball = np.maximum(LEVELS * miss, (LEVELS - 1) * miss).mean(axis=1)
        return self._scaled(pd.Series(2 * pinball, self.answers.index))

    def _scaled(self, losses: pd.Series) -> pd.Series:
        """For each variate, in units of the seasonal naive forecast's past error."""
        past, answers = self.past, self.answers
        changes = past.groupby("series")["target"].diff(self.facts["season"]).abs()
        scale = answers["series"].map(changes.groupby(past["series"]).mean().replace(0, np.nan))
        variate = answers["variate"] if "variate" in answers else np.zeros(len(answers))
        return (losses / scale.astype(float)).groupby(variate).mean()


@dataclass(frozen=True, eq=False)
class Backtest:
    name: str
    facts: dict
    path: Path

    @classmethod
    def all(cls, folder: Path, names: Iterable[str] = ()) -> list["Backtest"]:
        """Without names, all that are not marked large."""
        tasks = json.loads((folder / "tasks.json").read_text())
        names = list(names) or [name for name in tasks if not tasks[name].get("large")]
        return [cls(name, tasks[name], folder / f"{name}.parquet") for name in names]

    def windows(self) -> Iterator[Window]:
        rows = pd.read_parquet(self.path)
        for _, answers in rows[rows["window"] >= 0].groupby("window"):
            start = rows["series"].map(answers.groupby("series")["time"].min())
            yield Window(self.facts, rows[rows["time"] < start], answers)

    def ratio(self, measure: str, scores: list[pd.Series]) -> float:
        """Of the mean over the windows, to Chronos-2's."""
        return pd.concat(scores).mean() / self.facts["Chronos-2"].get(measure, np.nan)
