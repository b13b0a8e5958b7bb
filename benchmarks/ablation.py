"""What the baseline, the other members, the search and the learned weights each give.

Each task is tuned once. Its trials are then blended with one of those taken away, and each column
is that blend's error over the whole blend's.
"""

import argparse
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from measure import Competition, geometric_mean, header, row
from published import Backtest

from stackbike import Workspace
from stackbike.execution.jobs import NEVER
from stackbike.execution.local import LocalWorkers
from stackbike.models.registry import choose_spaces
from stackbike.search.portfolio import task_traits
from stackbike.stacking.final_fits import apply_stack
from stackbike.stacking.learn import learn_stack
from stackbike.store.fits import Fits
from stackbike.store.project import Project
from stackbike.store.records import Candidate
from stackbike.store.stack import Stack
from stackbike.task.submission import render
from stackbike.task.task import Task
from stackbike.workflows.tune import tune

ON_THE_BASELINE = {"profile", "gam", "rf", "gbm", "xgboost", "lightgbm", "mlp"}
KEPT: dict[str, Callable[[Candidate], bool]] = {
    "no members on the baseline": lambda trial: trial.member.family not in ON_THE_BASELINE,
    "no other members": lambda trial: trial.member.family in ON_THE_BASELINE,
    "no search": lambda trial: trial.searched_until is None,
}


def among(folder: Path, kept: Callable[[Candidate], bool]) -> Stack | None:
    with TemporaryDirectory() as copy:
        project = Project.open(Path(shutil.copytree(folder, copy, dirs_exist_ok=True)))
        trials = project.complete()
        for trial in trials:
            if not kept(trial):
                project.run.remove(trial)
        return learn_stack(project) if any(map(kept, trials)) else None


def tuned(folder: Path, trials: int, options: argparse.Namespace, slots: int = 0) -> Project:
    with closing(LocalWorkers(options.jobs or os.cpu_count(), early=False)) as workers:
        workers.slots = slots or workers.slots  # the others queue, as if they ran elsewhere
        tune(folder, workers, trials, NEVER, (), options.seed)
    return Project.open(folder)


def blends(folder: Path, options: argparse.Namespace) -> dict[str, Stack]:
    found, traits = {}, task_traits(Project.open(folder))
    if options.slots:  # both searches begin with the same starts
        tuned(folder, sum(len(each.portfolio(traits)) for each in choose_spaces(folder)), options)
        with TemporaryDirectory() as copy:
            shutil.copytree(folder, copy, dirs_exist_ok=True)
            cluster = tuned(Path(copy), options.trials, options, options.slots)
            found[f"{options.slots} slots"] = learn_stack(cluster)
    project = tuned(folder, options.trials, options)
    found |= {label: among(folder, kept) for label, kept in KEPT.items()}
    starts = {trial.name: 1.0 for trial in project.complete() if KEPT["no search"](trial)}
    found |= {"no search, equal weights": learn_stack(project, starts)}
    return {"all": learn_stack(project)} | {label: x for label, x in found.items() if x}


def forecasts(
    folder: Path, stacks: dict[str, Stack], options: argparse.Namespace
) -> Iterator[tuple[str, Task, np.ndarray]]:
    """Each stack's, for the workspace's test rows. They share their members' fits."""
    project = Project.open(folder)
    task, fits = project.task, Fits(project, project.task)
    with closing(LocalWorkers(options.jobs, early=False)) as workers:
        for label, stack in stacks.items():
            yield label, task, apply_stack(stack, task, workers, fits).values


def on_backtest(backtest: Backtest, options: argparse.Namespace) -> pd.Series:
    errors: dict[str, list] = {}
    with TemporaryDirectory() as name:
        folder, stacks = Path(name), None
        for window in backtest.windows():
            window.init(Workspace(folder))
            stacks = stacks or blends(folder, options)
            for label, task, values in forecasts(folder, stacks, options):
                errors.setdefault(label, []).append(window.mase(values[task.layout.order, 0]))
    return pd.Series({label: backtest.ratio("MASE", each) for label, each in errors.items()})


def on_task(competition: Competition, options: argparse.Namespace) -> pd.Series:
    scores = {}
    with competition.workspace() as folder:
        for label, task, values in forecasts(folder, blends(folder, options), options):
            render(task, values).to_csv(folder / "entry.csv", index=False)
            scores[label] = competition.score(folder / "entry.csv") / competition.best_peer
    return pd.Series(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of backtests, or of tasks")
    parser.add_argument("names", nargs="*", help="default: all")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--slots", type=int, help="also search as a cluster of this size would")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    published = (options.folder / "tasks.json").exists()
    kind, run = (Backtest, on_backtest) if published else (Competition, on_task)

    labels = [*KEPT, "no search, equal weights", *[f"{options.slots} slots"] * bool(options.slots)]
    header("task", "all, of the peer's", *labels)
    table = []
    for task in kind.all(options.folder, options.names):
        scores = run(task, options)
        table.append([scores["all"], *(scores.reindex(labels) / scores["all"])])
        row(task.name, *(f"{value:.3f}" for value in table[-1]))
    means = (geometric_mean(column.dropna()) for _, column in pd.DataFrame(table).items())
    row("geometric mean", *(f"{mean:.3f}" for mean in means))


if __name__ == "__main__":
    main()
