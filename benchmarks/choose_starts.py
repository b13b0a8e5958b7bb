"""Choose the starts and their turns, and write them into search_spaces/.

The candidates are today's starts, and the stored trials that did most for their own tasks' blends.
Each is fitted on every development task. The next turn goes to the one that, for its cost, most
lowers the blends' errors on the held-out windows. STORE keeps the trials and the fits.
"""

import argparse
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

import numpy as np
import tomlkit
from development import HeldOut, development_tasks
from measure import header, row

from stackbike import Workspace
from stackbike.ensemble.weights import combine
from stackbike.evaluation.actuals import Actuals
from stackbike.execution.context import FitContext
from stackbike.execution.jobs import Workers, run_jobs
from stackbike.execution.local import LocalWorkers
from stackbike.models.family import Params
from stackbike.models.registry import choose_spaces, load_family
from stackbike.models.spaces.files import space_files
from stackbike.models.spaces.space import Space
from stackbike.search.portfolio import cost, task_traits
from stackbike.search.racing import Trial
from stackbike.stacking.final_fits import member_predictions
from stackbike.stacking.learn import blender_for
from stackbike.store.fingerprint import digest
from stackbike.store.fits import Fits
from stackbike.store.project import Project
from stackbike.store.records import Candidate, Member

SAMPLED_ROWS = 5000  # of a task's folds, and of each window: thousands of blends are tried
FREE_COST = 0.1  # seconds, which any start is taken to cost on top of its own
LEAST_GAIN = 0.0003  # in the mean log error, for each second of cost
HALVES, LEAST_LUCK = 12, 0.003  # random portfolios, whose spread shows a task's luck


@dataclass(frozen=True, eq=False)
class Contender:
    space: Space
    values: Params  # those that differ from the defaults, and the traits that it needs

    def member(self, traits: set[str]) -> Member | None:
        if not (suited := replace(self.space, starts=[self.values]).portfolio(traits)):
            return None
        family, params = self.space.name, suited[0].params
        return Member(digest(family, params), family, load_family(family).version, params, 0)

    @property
    def cost(self) -> float:
        return FREE_COST + cost(self.space, self.values)


@dataclass(frozen=True, eq=False)
class Predictions:
    """A sample of some rows, with each member's predictions for them."""

    actuals: Actuals
    by_name: dict[str, np.ndarray]

    @classmethod
    def sampled(cls, actuals: Actuals, by_name: dict[str, np.ndarray]) -> "Predictions":
        count = len(actuals.fold)
        rows = np.random.default_rng(0).random(count) < SAMPLED_ROWS / count
        return cls(actuals[rows], {name: values[rows] for name, values in by_name.items()})

    def of(self, members: list[Member]) -> np.ndarray:
        return np.stack([self.by_name[member.name] for member in members])


class Record:
    """What the candidates predict on one task."""

    def __init__(
        self, project: Project, windows: list[HeldOut], starts: list[Contender], workers: Workers
    ) -> None:
        self.members = {start: start.member(task_traits(project)) for start in starts}
        members = self._distinct(starts)
        self.folds = out_of_fold(project, members, workers)
        self.windows = [forecasts(project, window, members, workers) for window in windows]

    def error(self, starts: list[Contender]) -> float:
        if not (members := self._distinct(starts)):
            return np.nan
        blender = blender_for([Candidate(0, member, "complete") for member in members])
        weights = replace(blender, few=False).fit(self.folds.of(members), self.folds.actuals)
        return np.mean([w.actuals.score(combine(w.of(members), weights)) for w in self.windows])

    def _distinct(self, starts: list[Contender]) -> list[Member]:
        return list({each.name: each for each in map(self.members.get, starts) if each}.values())


def out_of_fold(project: Project, members: list[Member], workers: Workers) -> Predictions:
    run, names = project.run, {each.name: f"candidates/{each.name}" for each in members}
    workers.share(FitContext.for_trials(project.task, project.folds))
    lacking = (Trial(0, each) for each in members if not run.has_arrays(names[each.name]))
    for trial, (candidate, oof) in run_jobs(workers, lacking):
        assert oof is not None, candidate.error
        run.save_arrays(names[trial.member.name], oof=oof)
    stored = {name: run.arrays(path)["oof"] for name, path in names.items()}
    return Predictions.sampled(Actuals.of(project.task, project.folds), stored)


def forecasts(
    project: Project, window: HeldOut, members: list[Member], workers: Workers
) -> Predictions:
    task, rows, actuals = window.load()
    needed = [(member, np.ones(len(task.test), bool)) for member in members]
    fitted = member_predictions(needed, task, workers, Fits(project, task))
    return Predictions.sampled(actuals, {name: x.values[rows] for name, x in fitted.items()})


def tuned(folder: Path, window: HeldOut, options: argparse.Namespace) -> Project:
    if not folder.exists():
        folder.mkdir(parents=True)
        window.init(Workspace(folder))
    Workspace(folder).tune(options.trials, jobs=options.jobs)
    return Project.open(folder)


def candidates(projects: list[Project], searched: int) -> list[Contender]:
    spaces = {space.name: space for space in choose_spaces(Path())}
    starts = [
        Contender(space, {name: x for name, x in values.items() if name != "turn"})
        for space in spaces.values()
        for values in space.starts
    ]
    found = ([each for each in project.complete() if each.searched_until] for project in projects)
    best = [min(trials, key=lambda trial: trial.contribution) for trials in found if trials]
    for trial in sorted(best, key=lambda trial: trial.contribution)[:searched]:
        space, params = spaces[trial.member.family], trial.member.params
        own = {
            name: params[name] for name, usual in space.defaults.items() if params[name] != usual
        }
        needs = {name: traits for name, traits in space.starts[0].items() if name == "needs"}
        starts.append(Contender(space, needs | own))
    return starts


def choose(starts: list[Contender], records: list[Record]) -> list[Contender]:
    """The cheapest goes first, for the shortest time limits. Every family gets a start."""

    def log_errors(some: list[Contender]) -> np.ndarray:
        return np.log([record.error(some) for record in records])

    def gain(start: Contender) -> float:
        gains = np.nan_to_num(now - log_errors([*chosen, start]))
        return np.average(gains, weights=1 / (luck + LEAST_LUCK))

    # Where any half of the candidates does about as well as another, a small gain means more.
    halves = (Random(seed).sample(starts, len(starts) // 2) for seed in range(HALVES))
    luck = np.std(list(map(log_errors, halves)), axis=0)
    header("turn", "family", "gain", "error, of all candidates'")
    chosen, of_all = [min(starts, key=lambda start: start.cost)], log_errors(starts)
    while left := [start for start in starts if start not in chosen]:
        now, families = log_errors(chosen), {start.space.name for start in chosen}
        gains = {start: gain(start) for start in left}
        useful = [start for start in left if gains[start] > LEAST_GAIN * start.cost]
        if not (open_to := useful or [each for each in left if each.space.name not in families]):
            break
        # Cost divides a gain, and multiplies a loss.
        chosen.append(best := max(open_to, key=lambda x: gains[x] / x.cost ** np.sign(gains[x])))
        error = np.exp(np.nanmean(log_errors(chosen) - of_all))
        row(len(chosen), best.space.name, f"{gains[best]:.2%}", f"{error:.4f}")
    return chosen


def write(chosen: list[Contender]) -> None:
    for name in {start.space.name for start in chosen}:
        path = space_files()[name]
        turns = ((turn, each) for turn, each in enumerate(chosen, 1) if each.space.name == name)
        starts = [{"turn": turn} | start.values for turn, start in turns]
        path.write_text(path.read_text().split("[[starts]]")[0] + tomlkit.dumps({"starts": starts}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of backtests/, tasks/ and competitions/")
    parser.add_argument("store", type=Path)
    parser.add_argument("--trials", type=int, default=60, help="for each task")
    parser.add_argument("--searched", type=int, default=12, help="candidates among them")
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    tasks = dict(development_tasks(options.folder))
    projects = [tuned(options.store / name, each[0], options) for name, each in tasks.items()]
    starts = candidates(projects, options.searched)
    with closing(LocalWorkers(options.jobs, early=False)) as workers:
        records = [
            Record(*task, starts, workers) for task in zip(projects, tasks.values(), strict=True)
        ]
    write(choose(starts, records))


if __name__ == "__main__":
    main()
