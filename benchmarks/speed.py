"""200 trials on the home case, raced and unraced, on one core and on two."""

import argparse
import sys
import time
from pathlib import Path

from measure import Competition, header, measure, row, stackbike
from threadpoolctl import threadpool_limits

from stackbike import Workspace
from stackbike.execution.context import FitContext
from stackbike.search.racing import Trial
from stackbike.store.project import Project

TRIALS = 200


def unraced(folder: Path) -> float:
    """The timed run's own trials, one at a time on all folds. They still share cached features."""
    project = Project.open(folder)
    context, started = FitContext(project.task, project.folds), time.perf_counter()
    with threadpool_limits(1):
        for candidate in project.run.candidates():
            Trial(0, candidate.member, incumbent=None)(context)
    return time.perf_counter() - started


def quickest(folder: Path, *arguments: str) -> float:
    return min(measure([sys.executable, *arguments], folder).seconds for _ in range(5))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    options = parser.parse_args()
    (task,) = Competition.all(options.folder, ["dc-bikes"])

    with task.workspace() as folder:
        tuning = stackbike(folder, "tune", "--trials", TRIALS, "--jobs", 2).seconds
        ours = tuning + stackbike(folder, "blend", "--out", "entry.csv").seconds
        print(f"RMSLE {task.score(folder / 'entry.csv'):.4f}, {Workspace(folder).status().trials}")
        header("start-up", "seconds")
        row("import click", f"{quickest(folder, '-c', 'import click'):.2f}")
        for command in ("--help", "status"):
            row(command, f"{quickest(folder, '-m', 'stackbike', command):.2f}")
        header("run", "seconds", "ratio")
        row("tune and blend", f"{ours:.0f}", 1)
        serial = unraced(folder)
        row("the same trials, one at a time on all folds", f"{serial:.0f}", f"{serial / ours:.1f}")
    with task.workspace() as folder:
        single = stackbike(folder, "tune", "--trials", TRIALS, "--jobs", 1).seconds
    row(f"tune --jobs 1 (against {tuning:.0f} s)", f"{single:.0f}", f"{single / tuning:.2f}")
    with task.workspace() as folder:
        limited = stackbike(folder, "tune", "--time-limit", 10).seconds
        blending = stackbike(folder, "blend", "--out", "entry.csv").seconds
        score = task.score(folder / "entry.csv")
    print(f"\n--time-limit 10: tune {limited:.1f} s, blend {blending:.1f} s, RMSLE {score:.4f}")


if __name__ == "__main__":
    main()
