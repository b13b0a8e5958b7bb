"""What the baseline, the other members, the search and the learned weights each give.

Each task is tuned once. Its trials are then blended with one of those taken away, and each column
is that blend's error over the whole blend's.
"""

import argparse
import shutil
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from measure import Competition, geometric_mean, header, row
from published import Backtest

from stackbike import Workspace
from stackbike.execution.jobs import NEVER
from stackbike.execution.local import LocalWorkers
from stackbike.stacking.learn import learn_stack
from stackbike.store.project import Project
from stackbike.store.records import Candidate
from stackbike.store.stack import Stack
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


def tuned(folder: Path, options: argparse.Namespace, slots: int | None = None) -> Project:
    with closing(LocalWorkers(None, early=False)) as workers:
        workers.slots = slots or workers.slots  # the others queue, as if they ran elsewhere
        tune(folder, workers, options.trials, NEVER, (), options.seed)
    return Project.open(folder)


def blends(folder: Path, options: argparse.Namespace) -> dict[str, Stack]:
    found = {}
    if options.slots:
        with TemporaryDirectory() as copy:
            shutil.copytree(folder, copy, dirs_exist_ok=True)
            found[f"{options.slots} slots"] = learn_stack(tuned(Path(copy), options, options.slots))
    project = tuned(folder, options)
    found |= {label: among(folder, kept) for label, kept in KEPT.items()}
    starts = {trial.name: 1.0 for trial in project.complete() if KEPT["no search"](trial)}
    found |= {"no search, equal weights": learn_stack(project, starts)}
    return {"all": learn_stack(project)} | {label: x for label, x in found.items() if x}


def use(stack: Stack, project: Project) -> None:
    project.make_latest()
    stack.save(project.run, project.description.scored_on)


def on_backtest(backtest: Backtest, options: argparse.Namespace) -> pd.Series:
    errors: dict[str, list] = {}
    with TemporaryDirectory() as folder:
        workspace, stacks = Workspace(folder), None
        for window in backtest.windows():
            window.init(workspace)
            stacks = stacks or blends(workspace.folder, options)
            for label, stack in stacks.items():
                use(stack, Project.open(workspace.folder))
                forecast = workspace.predict(window.test)["target"].to_numpy()
                errors.setdefault(label, []).append(window.mase(forecast))
    return pd.Series({label: backtest.ratio("MASE", each) for label, each in errors.items()})


def on_task(task: Competition, options: argparse.Namespace) -> pd.Series:
    scores = {}
    with task.workspace() as folder:
        for label, stack in blends(folder, options).items():
            use(stack, Project.open(folder))
            Workspace(folder).predict(task.data / "test.csv", out=folder / "predicted.csv")
            scores[label] = task.score(folder / "predicted.csv") / task.best_peer
    return pd.Series(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of backtests, or of tasks")
    parser.add_argument("names", nargs="*", help="default: all")
    parser.add_argument("--trials", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--slots", type=int, help="also search as a cluster of this size would")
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
