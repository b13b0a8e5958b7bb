"""Competitions as they are downloaded: `init` with the metric, `tune --trials 100` and `blend`.

A folder holds `competitions/NAME/`, the answers in `solutions/NAME.csv`, and `solutions/NAME.json`
with the `metric`, the `yardsticks`' scores, and a `weight` such as "5 where IsHoliday, else 1".
"""

import argparse
import json
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import geometric_mean, header, row

from stackbike import Workspace


def init_competition(workspace: Workspace, data: Path, facts: dict) -> None:
    weight = None
    if "weight" in facts:
        factor, _, column, *_ = facts["weight"].replace(",", "").split()
        weight = f"{column}={factor}"
    workspace.init(data, metric=facts["metric"], weight=weight)


def score(data: Path, solution: Path, facts: dict) -> float:
    with TemporaryDirectory() as folder:
        init_competition(workspace := Workspace(folder), data, facts)
        workspace.tune(100)
        return workspace.score(workspace.blend().path, solution).value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="default: all")
    options = parser.parse_args()
    downloads, ratios = options.folder.resolve() / "competitions", []
    header("competition", "metric", "score", "yardstick", "ratio")
    for name in options.names or sorted(path.name for path in downloads.iterdir()):
        solution = options.folder / f"solutions/{name}.csv"
        facts = json.loads(solution.with_suffix(".json").read_text())
        ours, theirs = score(downloads / name, solution, facts), min(facts["yardsticks"].values())
        ratios.append(ours / theirs)
        row(name, facts["metric"].upper(), f"{ours:.4g}", f"{theirs:.4g}", f"{ratios[-1]:.3f}")
    row("geometric mean", "", "", "", f"{geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
