"""Where users wait, in this version and in an earlier release.

git worktree add ../release de4789e
python benchmarks/speed.py TASKS ../release
"""

import argparse
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measure import Competition, header, measure, row

FIRST_PLACE = 0.33756


@dataclass(frozen=True)
class Version:
    checkout: Path

    def seconds(self, folder: Path, *commands: str) -> float:
        program = ["env", f"PYTHONPATH={self.checkout}", sys.executable, "-m", "stackbike"]
        return sum(measure([*program, *words.split()], folder).seconds for words in commands)

    def entry(self, task: Competition, folder: Path, trials: int) -> float:
        shutil.copytree(task.data, folder / "data", copy_function=shutil.copyfile)
        self.seconds(folder, f"init --country {task.facts['country']}")
        return self.seconds(folder, f"tune --trials {trials}", "blend --out entry.csv")

    def to_first_place(self, task: Competition) -> float:
        for trials in range(1, 200):
            with TemporaryDirectory() as name:
                seconds = self.entry(task, Path(name), trials)
                if task.score(Path(name) / "entry.csv") < FIRST_PLACE:
                    return seconds
        return float("inf")

    def whole_search(self, task: Competition) -> float:
        with TemporaryDirectory() as name:
            return self.entry(task, Path(name), 200)

    def new_history(self, task: Competition) -> float:
        with TemporaryDirectory() as name:
            self.entry(task, folder := Path(name), 60)
            train = folder / "data/train.csv"
            pd.read_csv(train, dtype=str)[1:].to_csv(train, index=False)  # so that no fit is stored
            return self.seconds(folder, "refit", "forecast --horizon 7d --out forecast.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("release", type=Path, help="a checkout of the earlier release")
    options = parser.parse_args()
    bikes, taxis = Competition.all(options.folder, ["dc-bikes", "taxi-zones"])
    versions = Version(options.release.resolve()), Version(Path(__file__).resolve().parents[1])
    header("seconds", "release", "now", "ratio")
    for label, run, task in (
        ("dc-bikes: the fewest trials that beat first place", Version.to_first_place, bikes),
        ("dc-bikes: 200 trials", Version.whole_search, bikes),
        ("taxi-zones: `refit` and `forecast`", Version.new_history, taxis),
    ):
        before, now = (run(version, task) for version in versions)
        row(label, f"{before:.1f}", f"{now:.1f}", f"{now / before:.2f}")


if __name__ == "__main__":
    main()
