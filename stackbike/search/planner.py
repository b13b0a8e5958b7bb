"""Decide what each trial tries: the portfolio first, then variations on what the blend uses.

A trial sees the results of a fixed number of earlier ones. Its plan thus depends on the seed and
the number of workers, and not on the order in which they finish.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from math import ceil

import numpy as np

from stackbike.models.family import Params
from stackbike.models.registry import load_family
from stackbike.models.spaces.space import Space
from stackbike.search.portfolio import cost, portfolio, task_traits
from stackbike.search.racing import Trial
from stackbike.search.standings import Standings
from stackbike.store.project import Project
from stackbike.store.records import Candidate, Member
from stackbike.text import tell

BATCH = 6  # trials that share their standings
EXPLORATION = 0.2  # the part of the budget that families share evenly, whatever their weight
THRIFT = 0.75  # at 1, families would share the time, and the cheapest take nearly every trial
COST_AVERSION = 0.001  # the relative gain in loss that makes a model worth e times the cost


class Planner:
    def __init__(
        self,
        project: Project,
        spaces: list[Space],
        stored: list[Candidate],
        seed: int,
        slots: int,
        named: bool = False,
    ) -> None:
        self.spaces = {space.name: space for space in spaces}
        self.families = {space.name: load_family(space.name, space.estimator) for space in spaces}
        self.traits, self.seed = task_traits(project), seed
        self.portfolio = portfolio(spaces, self.traits, named)
        self.lag = BATCH * ceil(slots / BATCH)  # trials that may still be running
        self.finished = {each.number: each for each in stored if each.number is not None}
        self.planned = {number: each.member for number, each in self.finished.items()}
        self.standings = Standings(project)

    def trials(self, total: int | None) -> Iterator[Trial | None]:
        """Plan trials until the run has `total`. None means: wait for a result first."""
        for number in count():
            if total is not None and len(self.planned) >= total:
                return
            if number in self.planned:
                continue
            earlier = {n: m for n, m in self.planned.items() if n < number and self._is_current(m)}
            tried = [(member.family, member.params) for member in earlier.values()]
            if start := next((start for start in self.portfolio if start not in tried), None):
                trial = Trial(number, self._member(number, *start))
            elif not self.standings.can_guide:
                tell("No fold ends before the middle of the test, so past_only allows no search.")
                return
            else:
                # However many workers wait, the search needs the results of its starts.
                starts = (n for n, m in earlier.items() if (m.family, m.params) in self.portfolio)
                visible = max(number // BATCH * BATCH - self.lag, max(starts) + 1)
                while any(n not in self.finished for n in range(visible)):
                    yield None
                self.standings.update([self.finished[n] for n in range(visible)])
                member = self._member(number, *self._search(tried, self._seed(number)))
                trial = Trial(number, member, self.standings.incumbent, self.standings.until)
            self.planned[number] = trial.member
            yield trial

    def tell(self, trial: Trial, candidate: Candidate) -> None:
        self.finished[trial.number] = candidate

    def _seed(self, number: int) -> int:
        return int(np.random.SeedSequence([self.seed, number]).generate_state(1)[0] >> 2)

    def _member(self, number: int, family: str, params: Params) -> Member:
        name, version = f"{family}-{number:03d}", self.families[family].version
        estimator = self.spaces[family].estimator
        return Member(name, family, version, params, self._seed(number), estimator)

    def _is_current(self, member: Member) -> bool:
        if member.family not in self.families:
            return False
        same_code = member.version == self.families[member.family].version
        return same_code and member.estimator == self.spaces[member.family].estimator

    def _search(self, tried: list[tuple[str, Params]], seed: int) -> tuple[str, Params]:
        from stackbike.search.sampler import vary

        space = self._next_family(tried)
        history = [
            (trial.member.params, self._value(trial))
            for trial in self.standings.trials
            if trial.member.family == space.name and self._is_current(trial.member)
        ]
        # Families share many choices, so what serves one member of the blend is tried in another.
        best = min(history, key=lambda pair: pair[1])[0] if history else {}
        searched, parent = space.searched(self.traits), space.defaults
        for source in (best, self._drawn_member(seed)):
            parent |= {n: x for n, x in source.items() if n in searched and searched[n].allows(x)}
        own = [params for family, params in tried if family == space.name]
        return space.name, vary(parent, searched, history, own, seed)

    def _next_family(self, tried: list[tuple[str, Params]]) -> Space:
        """The one that has spent least for its weight in the blend, and the size of its space."""
        spent, weight = defaultdict[str, float](float), defaultdict[str, float](float)
        for family, params in tried:
            spent[family] += cost(self.spaces[family], params) ** THRIFT
        for trial in self.standings.trials:
            weight[trial.member.family] += self.standings.weights.get(trial.name, 0)

        def claim(space: Space) -> float:
            share = EXPLORATION / len(self.spaces) + (1 - EXPLORATION) * weight[space.name]
            choices = sum(len(each.edges) > 1 for each in space.searched(self.traits).values())
            return share * choices / spent[space.name]

        return max(self.spaces.values(), key=claim)

    def _drawn_member(self, seed: int) -> Params:
        """The searched parameters of one member of the blend, drawn by its weight."""
        if not (weights := self.standings.weights):
            return {}
        name = np.random.default_rng(seed).choice(list(weights), p=list(weights.values()))
        member = next(each.member for each in self.standings.trials if each.name == name)
        if not self._is_current(member):
            return {}
        searched = self.spaces[member.family].searched(self.traits)
        return {name: value for name, value in member.params.items() if name in searched}

    def _value(self, trial: Candidate) -> float:
        """What Optuna minimises: a trial's effect on the blend's loss, and a little its cost."""
        price = cost(self.spaces[trial.member.family], trial.member.params)
        return self.standings.contribution(trial) + COST_AVERSION * np.log(price)
