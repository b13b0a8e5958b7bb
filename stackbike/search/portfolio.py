"""The starts that a search begins with, for the kind of task at hand."""

from operator import itemgetter

import numpy as np

from stackbike.models.family import Params
from stackbike.models.registry import load_family
from stackbike.models.spaces.space import Space, Start
from stackbike.models.structural.yearly import YEARS_FOR_SEASON
from stackbike.store.project import Project

SPARSE_ZEROS = 0.1  # of the rows


def task_traits(project: Project) -> set[str]:
    task, forward = project.task, project.folds.in_order
    visible = task.train.time < task.test.time[0] if task.settings.past_only else slice(None)
    traits = {
        "forward": forward,
        "interleaved": not forward,
        "parts": bool(task.settings.parts),
        "subdaily": task.frequency.subdaily,
        "weekdays": task.frequency.has_weekdays,
        "sparse": np.mean(task.targets[visible] == 0) >= SPARSE_ZEROS,
        "panel": len(task.series_keys) > 1,
        "covariates": bool(task.train.covariates.size),
        "years": np.ptp(task.train_periods) >= YEARS_FOR_SEASON * task.frequency.periods_per_year,
    }
    return {trait for trait, present in traits.items() if present}


def cost(space: Space, params: Params) -> float:
    fits = 2 if params.get("parts") else 1
    return fits * load_family(space.name, space.estimator).cost(space.defaults | params)


def portfolio(spaces: list[Space], traits: set[str], named: bool) -> list[tuple[str, Params]]:
    """By turn and then cost. Families that were `named` each have one before any has two."""
    starts = [
        ((rank if named else 0, turn, cost(space, params)), space.name, params)
        for space in spaces
        for rank, (params, turn) in enumerate(space.portfolio(traits) or [Start(space.defaults)])
    ]
    return [(family, params) for _, family, params in sorted(starts, key=itemgetter(0))]
