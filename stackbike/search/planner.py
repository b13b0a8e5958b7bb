"""Decide what each trial tries: the portfolio first, then where the blend has most to gain.

Trial n sees only the results of whole batches that ended a batch before its own. Its plan thus
depends on the seed alone, and not on the order in which workers finish.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from stackbike.ensemble.weights import Blender, combine
from stackbike.evaluation.actuals import Actuals
from stackbike.models.family import Params
from stackbike.models.registry import load_family
from stackbike.models.spaces.space import Space
from stackbike.models.structural.yearly import YEARS_FOR_SEASON
from stackbike.search.racing import Trial
from stackbike.store.project import Project
from stackbike.store.records import Candidate, Member

LEAST_BATCH = 6
SPARSE_ZEROS = 0.1  # of the rows
EXPLORATION = 0.5  # the part of the budget that families share evenly, whatever their weight
COST_AVERSION = 0.001  # the relative gain in loss that makes a model worth e times the cost


@dataclass(frozen=True, eq=False)
class Standings:
    """What the first `count` trials showed."""

    count: int
    incumbent: np.ndarray | None
    family_weights: Counter[str]


def task_traits(project: Project) -> set[str]:
    task = project.task
    forward = project.folds.in_order
    traits = {
        "forward": forward,
        "interleaved": not forward,
        "parts": bool(task.settings.parts),
        "subdaily": task.frequency.subdaily,
        "weekdays": task.frequency.has_weekdays,
        "sparse": np.mean(task.targets == 0) >= SPARSE_ZEROS,
        "panel": len(task.series_keys) > 1,
        "covariates": bool(task.train.covariates.size),
        "years": np.ptp(task.train_periods) >= YEARS_FOR_SEASON * task.frequency.periods_per_year,
    }
    return {trait for trait, present in traits.items() if present}


class Planner:
    def __init__(
        self, project: Project, spaces: list[Space], stored: list[Candidate], seed: int, slots: int
    ) -> None:
        self.run, self.actuals = project.run, Actuals.of(project.task, project.folds)
        self.spaces = {space.name: space for space in spaces}
        self.families = {space.name: load_family(space.name, space.estimator) for space in spaces}
        self.traits, self.seed = task_traits(project), seed
        self.batch = max(LEAST_BATCH, 2 * slots)
        self.finished = {each.number: each for each in stored if each.number is not None}
        self.planned = {number: each.member for number, each in self.finished.items()}
        self.standings = Standings(0, None, Counter())
        self.portfolio = self._portfolio()

    def _portfolio(self) -> list[tuple[str, Params]]:
        """Every family's first start, cheapest first; then every family's second; and so on."""
        starts = [
            (rank, family, params)
            for family, space in self.spaces.items()
            for rank, params in enumerate(space.portfolio(self.traits) or [space.defaults])
        ]
        starts.sort(key=lambda start: (start[0], self._cost(*start[1:])))
        return [(family, params) for _, family, params in starts]

    def trials(self, total: int | None) -> Iterator[Trial | None]:
        """Plan trials until the run has `total`. None means: wait for a result first."""
        for number in count():
            if total is not None and len(self.planned) >= total:
                return
            if number in self.planned:
                continue
            visible = max(0, number // self.batch - 1) * self.batch
            while any(earlier not in self.finished for earlier in range(visible)):
                yield None
            if visible != self.standings.count:
                self.standings = self._standings(visible)
            trial = self._plan(number)
            self.planned[number] = trial.member
            yield trial

    def tell(self, trial: Trial, candidate: Candidate) -> None:
        self.finished[trial.number] = candidate

    def _standings(self, visible: int) -> Standings:
        complete = [c for n in range(visible) if (c := self.finished[n]).state == "complete"]
        if not complete or (complete[-1].number or 0) < self.standings.count:
            return replace(self.standings, count=visible)
        oof = np.stack([self.run.oof(candidate.name) for candidate in complete])
        # A sharp incumbent already uses a good idea in full, so copies of that idea are pruned.
        weights = Blender(free=True).fit(oof, self.actuals)
        by_family = Counter[str]()
        for candidate, weight in zip(complete, weights.mean(axis=1), strict=True):
            by_family[candidate.member.family] += weight
        return Standings(visible, combine(oof, weights).astype(np.float32), by_family)

    def _plan(self, number: int) -> Trial:
        seed = int(np.random.SeedSequence([self.seed, number]).generate_state(1)[0] >> 2)
        earlier = [m for n, m in sorted(self.planned.items()) if n < number and self._is_current(m)]
        tried = [(member.family, member.params) for member in earlier]
        if start := next((start for start in self.portfolio if start not in tried), None):
            (family, params), incumbent = start, None
        else:
            family, incumbent = self._next_family(earlier), self.standings.incumbent
            params = self._search(family, [p for name, p in tried if name == family], seed)
        version, estimator = self.families[family].version, self.spaces[family].estimator
        member = Member(f"{family}-{number:03d}", family, version, params, seed, estimator)
        return Trial(number, member, incumbent)

    def _is_current(self, member: Member) -> bool:
        if member.family not in self.families:
            return False
        same_code = member.version == self.families[member.family].version
        return same_code and member.estimator == self.spaces[member.family].estimator

    def _next_family(self, earlier: list[Member]) -> str:
        """The family that has spent least for its weight in the blend."""
        spent = dict.fromkeys(self.spaces, 0.0)
        for member in earlier:
            # The root lets cheap families run more often, without letting them take every trial.
            spent[member.family] += self._cost(member.family, member.params) ** 0.5
        even, weights = EXPLORATION / len(spent), self.standings.family_weights
        return min(spent, key=lambda name: spent[name] / (even + (1 - EXPLORATION) * weights[name]))

    def _search(self, family: str, tried: list[Params], seed: int) -> Params:
        from stackbike.search.sampler import suggest

        seen = [self.finished[number] for number in range(self.standings.count)]
        history = [
            (c.member.params, self._value(c))
            for c in seen
            if c.member.family == family and self._is_current(c.member)
        ]
        space = self.spaces[family]
        return space.defaults | suggest(space.searched(self.traits), history, tried, seed)

    def _value(self, candidate: Candidate) -> float:
        """What Optuna minimises: a trial's effect on the blend's loss, and a little its cost."""
        if candidate.state == "failed":
            return np.inf
        member = candidate.member
        return candidate.contribution + COST_AVERSION * np.log(
            self._cost(member.family, member.params)
        )

    def _cost(self, family: str, params: Params) -> float:
        fits = 2 if params.get("parts") else 1
        return fits * self.families[family].cost(self.spaces[family].defaults | params)
