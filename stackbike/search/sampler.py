"""Optuna proposes parameters. The store is the record, so a study is rebuilt from it as needed."""

import warnings
from random import Random
from typing import Any

import optuna
from optuna.distributions import (
    BaseDistribution,
    CategoricalDistribution,
    FloatDistribution,
    IntDistribution,
)

from stackbike.models.family import Params
from stackbike.models.spaces.space import Parameter

MOST_REMEMBERED = 150
CHANGED = 3  # parameters at a time: a family gets too few trials to search them all at once
ATTEMPTS = 4


def vary(
    parent: Params,
    parameters: dict[str, Parameter],
    history: list[tuple[Params, float]],
    tried: list[Params],
    seed: int,
) -> Params:
    """The parent with a few values like the best in `history`, and if possible not yet tried."""
    distributions = {name: _distribution(parameter) for name, parameter in parameters.items()}
    study = _study(seed)
    for params, value in sorted(history, key=lambda pair: pair[1])[:MOST_REMEMBERED]:
        # The space may have been edited since.
        if all(parameter.allows(params.get(name)) for name, parameter in parameters.items()):
            searched = {name: params[name] for name in parameters}
            study.add_trial(
                optuna.create_trial(params=searched, distributions=distributions, value=value)
            )
    for attempt in range(ATTEMPTS):
        asked = study.ask(distributions).params
        proposal = {name: _tidy(value, parameters[name]) for name, value in asked.items()}
        different = [name for name, value in proposal.items() if value != parent[name]]
        changed = Random(seed + attempt).sample(different, min(CHANGED, len(different)))
        if (child := parent | {name: proposal[name] for name in changed}) not in tried:
            break
        study.sampler = optuna.samplers.RandomSampler(seed + attempt)
    return child


def _study(seed: int) -> optuna.Study:
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
        sampler = optuna.samplers.TPESampler(seed=seed, n_startup_trials=1, multivariate=True)
    study = optuna.create_study(sampler=sampler)
    optuna.logging.set_verbosity(verbosity)
    return study


def _distribution(parameter: Parameter) -> BaseDistribution:
    if parameter.low is None or parameter.high is None:
        return CategoricalDistribution(parameter.choices)
    if parameter.whole:
        return IntDistribution(int(parameter.low), int(parameter.high), log=parameter.log)
    return FloatDistribution(parameter.low, parameter.high, log=parameter.log)


def _tidy(value: Any, parameter: Parameter) -> Any:
    """Three significant digits are easier to read, and no model can tell."""
    short = float(f"{value:.3g}") if isinstance(value, float) else value
    return short if parameter.allows(short) else value
