"""Published backtests: tune once before the first window, and refit for each later one.

The folder holds `NAME.parquet`, with the columns series, time, target, window (-1 before the first)
and any covariates, and `tasks.json`, with each task's `season`, `country`, its `known`, `past` and
`static` columns, and Chronos-2's `MASE` and `SQL`. Scores are computed as in fev-bench.
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import geometric_mean, header, row

from stackbike import Workspace

LEVELS = np.arange(1, 10) / 10


def window_scores(past: pd.DataFrame, test: pd.DataFrame, got: pd.DataFrame, season: int) -> list:
    """MASE and the scaled quantile loss, for each variate."""
    changes = past.groupby("series")["target"].diff(season).abs()
    scale = test["series"].map(changes.groupby(past["series"]).mean().replace(0, np.nan))
    miss = test[["target"]].to_numpy() - got.filter(like="target_q").to_numpy()
    pinball = np.maximum(LEVELS * miss, (LEVELS - 1) * miss).mean(axis=1)
    losses = pd.DataFrame({"MASE": (test["target"] - got["target"]).abs(), "SQL": 2 * pinball})
    variate = test["variate"] if "variate" in test else np.zeros(len(test))
    return list(losses.div(scale, axis=0).groupby(variate).mean().to_numpy())


def backtest(rows: pd.DataFrame, task: dict, options: argparse.Namespace) -> np.ndarray:
    series = "series" if rows["series"].nunique() > 1 else ""
    given, scores = ["time", *filter(None, [series]), *task["known"], *task["static"]], []
    with TemporaryDirectory() as folder:
        workspace = Workspace(folder)
        for number, test in rows[rows["window"] >= 0].groupby("window"):
            past = rows[rows["time"] < rows["series"].map(test.groupby("series")["time"].min())]
            train = past.dropna(subset="target")[[*given, *task["past"], "target"]]
            roles = {"time": "time", "target": "target", "series": series}
            workspace.init(train, test[given], **roles, country=task["country"], metric="mase")
            if number == 0:
                workspace.tune(options.trials, models=options.models)
                workspace.blend()
            else:
                workspace.refit()
            got = workspace.predict(test[given], quantiles=list(LEVELS))
            scores += window_scores(past, test, got, task["season"])
    return np.nanmean(scores, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="default: all that are not marked large")
    parser.add_argument("--trials", type=int, default=60)
    parser.add_argument("--models", default="default")
    options = parser.parse_args()
    tasks, ratios = json.loads((options.folder / "tasks.json").read_text()), []
    header("backtest", "MASE", "of Chronos-2's", "SQL", "of Chronos-2's")
    for name in options.names or [name for name in tasks if not tasks[name].get("large")]:
        rows, peer = pd.read_parquet(options.folder / f"{name}.parquet"), tasks[name]["Chronos-2"]
        mase, sql = backtest(rows, tasks[name], options)
        ratios.append((mase / peer["MASE"], sql / peer.get("SQL", np.nan)))
        row(name, *(f"{value:.3f}" for value in (mase, ratios[-1][0], sql, ratios[-1][1])))
    mase, sql = (geometric_mean(column.dropna()) for _, column in pd.DataFrame(ratios).items())
    row("geometric mean", "", f"{mase:.3f}", "", f"{sql:.3f}")


if __name__ == "__main__":
    main()
