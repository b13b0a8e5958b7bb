"""Holiday effects seen in other cities, for feasts that a train file never shows."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from stackbike.models.problem import Problem
from stackbike.models.structural.baseline import Recipe, fit_baseline
from stackbike.models.structural.estimators import TINY

MORNING_RUSH = (6, 9)  # hours
COMMUTING = (0.35, 0.7)  # of the sources' drop on days off: from no prior to all of it
SHOPPING = (0.05, 0.15)  # the log rise on days off: from all of the prior to none


@dataclass(frozen=True)
class Habits:
    """How a series behaves on ordinary days. Drops are logs of working days over days off."""

    morning_drop: float
    daily_drop: float
    volatility: float  # of daily demand around its level: high for cyclists, low for drivers


def measure_habits(problem: Problem) -> Habits:
    """Drops are net of the covariates: where those explain days off, they explain feasts too."""
    timeline, past = problem.timeline, problem.split.past
    baseline = fit_baseline(problem, Recipe())
    seen = np.unique(timeline.series[past])
    working, off = np.expm1(np.maximum(baseline.usual[seen], 0)).sum(axis=0) + TINY
    hour = (np.arange(timeline.frequency.slots) + 0.5) * 24 / timeline.frequency.slots
    rush = (hour > MORNING_RUSH[0]) & (hour < MORNING_RUSH[1])
    day = np.unique(timeline.period[past], return_inverse=True)[1]
    expected = problem.link.inverse((baseline.profile + baseline.level)[: len(past)])
    surprise = np.log1p(np.bincount(day, problem.demand)) - np.log1p(np.bincount(day, expected))
    return Habits(
        morning_drop=float(np.log(working[rush].sum() / off[rush].sum())) if rush.any() else np.nan,
        daily_drop=float(np.log(working.sum() / off.sum())),
        volatility=float(np.mean(np.abs(surprise - np.median(surprise)))),
    )


@cache
def _sources() -> list[dict]:
    """The source cities, steadiest first."""
    table = json.loads(files(__package__).joinpath("holiday_priors.json").read_text("utf-8"))
    return sorted(table["sources"], key=lambda source: source["habits"]["volatility"])


def likeness(habits: Habits, parts: list[Habits]) -> float:
    """From 0 to 1: how far this is commuters' demand, like the sources'."""
    trait = "daily_drop" if np.isnan(habits.morning_drop) else "morning_drop"
    weakest = min(source["habits"][trait] for source in _sources())
    drop = max(getattr(each, trait) for each in (habits, *parts))
    commutes = np.interp(drop / weakest, COMMUTING, [0, 1])
    rises_on_days_off = np.interp(-habits.daily_drop, SHOPPING, [0, 1])
    return float(commutes * (1 - rises_on_days_off))


def prior(event: str, habits: Habits, slots: int) -> tuple[float, np.ndarray] | None:
    """How far a working day turns into a day off, and the log effect beyond that in each slot."""
    sources = [source for source in _sources() if event in source["events"]]
    if not sources:
        return None
    volatilities = [source["habits"]["volatility"] for source in sources]
    shares = [np.interp(habits.volatility, volatilities, own) for own in np.eye(len(sources))]

    def mix(field: str) -> np.ndarray:
        return np.array(shares) @ np.array([source["events"][event][field] for source in sources])

    if slots == 1:
        return float(mix("off_share")), np.atleast_1d(mix("daily"))
    return float(mix("off_share")), mix("hourly")[np.arange(slots) * 24 // slots]
