"""Run a folder of tasks through the CLI: score, ratio to the best peer, time and peak memory."""

import argparse
import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Competition, geometric_mean, header, row, stackbike

from stackbike import Workspace


def coverage(task: Competition, folder: Path) -> float:
    """The share of answers inside the 80% interval."""
    stackbike(
        folder, "predict", task.data / "test.csv", "--out", "bands.csv", "--quantiles", "0.1,0.9"
    )
    bands = pd.read_csv(folder / "bands.csv", index_col=0)
    inside = [
        y.between(bands[f"{name}_q10"], bands[f"{name}_q90"]) for name, y in task.answers.items()
    ]
    return float(np.mean(inside))


def run(task: Competition, init: list[str], tune: list[str], seed: int) -> float:
    with task.workspace(*init) as folder:
        score, cost = task.enter(folder, *tune, "--seed", seed)
        cv = json.loads((folder / "entry.weights.json").read_text())["cv"]
        trials = Workspace(folder).status().trials
        row(
            *(task.name, seed, f"{score:.4f}", f"{score / task.best_peer:.3f}", f"{cv:.4f}"),
            *(f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}", trials["complete"], trials["pruned"]),
            f"{coverage(task, folder):.1%}",
        )
    return score


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="tasks to run (default: all)")
    parser.add_argument("--init", type=shlex.split, default="", help="flags for init")
    parser.add_argument("--tune", type=shlex.split, default="--trials 200", help="flags for tune")
    parser.add_argument("--repeat", nargs="*", default=[], help="tasks to run with three seeds")
    options = parser.parse_args()

    header("task", "seed", "RMSLE", "ratio", "CV", "seconds", "MB", "complete", "pruned", "covered")
    scores, ratios = [], []
    for task in Competition.all(options.folder, options.names):
        seeds = range(3 if task.name in options.repeat else 1)
        scores.append(np.mean([run(task, options.init, options.tune, seed) for seed in seeds]))
        ratios.append(scores[-1] / task.best_peer)
    print(
        f"\nGeometric means: RMSLE {geometric_mean(scores):.4f}, ratio {geometric_mean(ratios):.3f}"
    )


if __name__ == "__main__":
    main()
