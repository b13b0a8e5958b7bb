"""Choose the learners' starts from the trials that many workspaces have stored.

    python scripts/choose_starts.py WORKSPACE...

Each workspace is a development task that has been tuned and blended. Today's starts, and the
searched trials that earned weight in any of them, are scored on the folds of all. They are then
taken in turn, each time the one that lowers the blends' CV loss most for its cost. The result
replaces the [[starts]] in search_spaces/. No test answer is read.
"""

import argparse
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import tomlkit

from stackbike.ensemble.weights import Blender, combine
from stackbike.evaluation.actuals import Actuals
from stackbike.execution.context import FitContext
from stackbike.execution.jobs import Workers, run_jobs
from stackbike.execution.workers import start_workers
from stackbike.models.registry import choose_spaces, load_family
from stackbike.models.spaces.space import Space
from stackbike.search.portfolio import cost, task_traits
from stackbike.search.racing import Trial
from stackbike.store.fingerprint import digest
from stackbike.store.project import Project
from stackbike.store.records import Member
from stackbike.store.stack import Stack

SPACES = Path(__file__).parents[1] / "search_spaces"
# These cost next to nothing, and guard against patterns that the development tasks lack.
FIXED = {"ets", "gam", "intermittent", "linear_lags", "naive", "profile", "theta"}
NOMINEES = 1  # from each workspace
LEAST_GAIN = 0.0001  # of the mean log loss, for a start of cost 1
MOST_GAIN = 0.01  # on one task: larger ones come from few folds
MOST_ROWS = 5000


@dataclass(frozen=True, eq=False)
class Start:
    space: Space
    table: dict  # as a TOML file has it
    home: Path | None = None  # the workspace whose search found it, and whose folds flatter it

    def member(self, traits: set[str]) -> Member | None:
        space = self.space
        if not (params := Space(**vars(space) | {"starts": [self.table]}).portfolio(traits)):
            return None
        name = digest(space.name, params[0])
        return Member(name, space.name, load_family(space.name).version, params[0], 0)


def nominees(project: Project, spaces: dict[str, Space]) -> list[Start]:
    """Its searched learners with the most weight."""
    stack, traits = Stack.load(project.run), task_traits(project)
    searched = {each.name for each in project.complete() if each.searched_until}
    found = []
    for position in np.argsort(-stack.weights[-1].mean(axis=1)):
        member = stack.members[position]
        if member.name in searched and member.family not in FIXED:
            space = spaces[member.family]
            needs = ["forward"] if space.name.endswith("_lags") else sorted(traits & {"weekdays"})
            changed = {n: x for n, x in member.params.items() if x != space.defaults[n]}
            found.append(Start(space, {"needs": needs} | changed, project.folder))
    return found[:NOMINEES]


class Evidence:
    """One task's out-of-fold predictions, for each start that applies to it."""

    def __init__(self, project: Project, starts: list[Start], workers: Workers) -> None:
        traits, run = task_traits(project), project.run
        members = {start: member for start in starts if (member := start.member(traits))}
        stored = {
            digest(each.member.family, each.member.params): f"oof/{each.name}"
            for each in project.complete()
        }
        names = {m.name: stored.get(m.name, f"starts/{m.name}") for m in members.values()}
        missing = {m.name: m for m in members.values() if not run.has_arrays(names[m.name])}
        workers.share(FitContext(project.task, project.folds))
        for trial, (_, oof) in run_jobs(workers, (Trial(0, m, None) for m in missing.values())):
            run.save_arrays(names[trial.member.name], oof=oof)

        actuals = Actuals.of(project.task, project.folds)
        rows = np.random.default_rng(0).random(len(actuals.fold)) < MOST_ROWS / len(actuals.fold)
        self.folder, self.actuals = project.folder, actuals[rows]
        self.oof = {s: run.arrays(names[m.name])["oof"][rows] for s, m in members.items()}

    def log_loss(self, starts: list[Start]) -> float:
        starts = [start for start in starts if start in self.oof]
        oof, families = np.stack([self.oof[s] for s in starts]), [s.space.name for s in starts]
        blender = Blender(kin=np.array([families.count(name) for name in families]), few=False)
        return np.log(self.actuals.score(combine(oof, blender.fit(oof, self.actuals))))


def choose(starts: list[Start], tasks: list[Evidence]) -> list[Start]:
    """Every family keeps one, so that the search can go on from it."""
    chosen = [start for start in starts if start.space.name in FIXED]
    merits = {start: np.inf for start in starts if start not in chosen}

    def merit(start: Start, losses: list[float]) -> float:
        gains = [
            loss - task.log_loss([*chosen, start])
            for task, loss in zip(tasks, losses, strict=True)
            if start in task.oof and task.folder != start.home
        ]
        gain = np.clip(gains, -MOST_GAIN, MOST_GAIN).sum()
        return gain / len(tasks) / cost(start.space, start.table) ** 0.5

    while merits:
        losses, fresh = [task.log_loss(chosen) for task in tasks], set()
        # Gains shrink as the blend grows, so only the leader's needs measuring again.
        while (best := max(merits, key=merits.get)) not in fresh:
            merits[best] = merit(best, losses)
            fresh.add(best)
        if (gain := merits.pop(best)) >= LEAST_GAIN or all(s.space != best.space for s in chosen):
            chosen.append(best)
            print(f"{gain:.5f}", best.space.name, best.table, flush=True)
    return chosen


def write(name: str, starts: list[Start]) -> None:
    path = SPACES / f"{name}.toml"
    document = tomlkit.parse(path.read_text())
    document["starts"] = [start.table for start in starts if start.space.name == name]
    path.write_text(tomlkit.dumps(document))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("workspaces", type=Path, nargs="+")
    projects = [Project.open(folder) for folder in parser.parse_args().workspaces]
    spaces = {space.name: space for space in choose_spaces(SPACES.parent)}
    starts = [Start(space, table) for space in spaces.values() for table in space.starts]
    starts += [start for project in projects for start in nominees(project, spaces)]
    with start_workers() as workers:
        chosen = choose(starts, [Evidence(project, starts, workers) for project in projects])
    for name in spaces.keys() - FIXED:
        write(name, chosen)


if __name__ == "__main__":
    main()
