"""What matters: which parameters to the search, and which inputs to a model."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from stackbike.evaluation.actuals import Actuals
from stackbike.evaluation.folds import Fold
from stackbike.execution.context import FitContext
from stackbike.report.summaries.models import Blend, refit
from stackbike.store.records import Candidate
from stackbike.task.task import Task

LEAST_TRIALS = 8
REFIT_SECONDS = 12  # for all refits together, going by the trial's recorded cost
LEAST_COLUMNS = 3
MOST_MEMBERS = 4  # that are tried, to find one that reads the covariates
SHUFFLES = 5


def parameter_importance(trials: list[Candidate]) -> tuple[pd.Series, float]:
    """A forest's importances for the rank of each trial's contribution, and its out-of-bag R²."""
    table = pd.DataFrame([{"family": t.member.family} | t.member.params for t in trials])
    # Across families, a rare parameter or a blank would only stand in for the family.
    owners = table.notna().groupby(table["family"]).any().sum()
    table = table.loc[:, owners >= min(2, table["family"].nunique())]
    table = table.fillna(table.mode().iloc[0])
    codes = pd.DataFrame(
        {
            name: x.rank() if pd.api.types.is_numeric_dtype(x) else pd.factorize(x.astype(str))[0]
            for name, x in table.items()
        }
    )
    contribution = pd.Series([trial.contribution for trial in trials]).rank()
    forest = RandomForestRegressor(
        60, min_samples_leaf=2, max_features=0.5, oob_score=True, random_state=0
    ).fit(codes, contribution)
    importance = pd.Series(forest.feature_importances_, codes.columns)
    return importance[importance > 0].sort_values(ascending=False), forest.oob_score_


@dataclass(frozen=True)
class Permutations:
    member: str
    rows: int
    score: float
    covariates: pd.Series  # the rise in the score when each is shuffled, largest first
    calendar: pd.Series


def permutation_importance(blend: Blend, covariates: list[str]) -> Permutations:
    """Shuffle inputs on one fold's held-out rows, for as many of `covariates` as time allows.

    A model fits and predicts in one call, so each covariate costs a fit.
    """
    task, folds = blend.project.task, blend.project.folds
    fold = FitContext(task, folds).screening_fold or folds.folds[0]
    scored = Actuals.of(task, replace(folds, folds=(fold,))).score
    members = {each.name: each.member for each in blend.leaders}

    @cache
    def fitted(member: str, *shuffled: str) -> np.ndarray:
        problems = FitContext(_shuffled(task, fold, shuffled), folds).fold_problems(fold)
        return np.maximum(refit(members[member], problems), task.floor)

    fits = _affordable_fits(blend.leaders, len(fold.past) / len(folds.folds[0].past))
    ranked = sorted(members, key=lambda name: -min(fits[name], len(covariates) + 1))
    tried = pd.Series({name: members[name].family for name in ranked}).drop_duplicates().index
    # Many members, such as most local models, forecast from the history alone.
    readers = (
        x for x in tried[:MOST_MEMBERS] if not np.allclose(fitted(x), fitted(x, *covariates))
    )
    reader = next(readers, None) if covariates else None
    chosen = covariates[: max(LEAST_COLUMNS, fits[reader] - 2)] if reader else []
    guess = fitted(member := reader or ranked[0])

    by_column = {name: scored(fitted(member, name)) for name in chosen}
    by_calendar = {
        name: np.mean([scored(guess[order]) for order in orders])
        for name, orders in _exchanges(task, fold).items()
    }
    rises = (
        pd.Series(scores, dtype=float).sort_values(ascending=False) - scored(guess)
        for scores in (by_column, by_calendar)
    )
    return Permutations(member, len(fold.held), scored(guess), *rises)


def _affordable_fits(trials: list[Candidate], share: float) -> dict[str, int]:
    """How often each can be fitted on that share of a fold's rows."""
    return {
        each.name: int(REFIT_SECONDS * each.folds_fitted / (share * each.seconds + 1e-6))
        for each in trials
    }


def _shuffled(task: Task, fold: Fold, names: tuple[str, ...]) -> Task:
    order = np.arange(len(task.train))
    order[fold.held] = np.random.default_rng(0).permutation(fold.held)
    covariates = task.train.covariates.copy(deep=False)
    for name in names:
        covariates[name] = covariates[name].array[order]
    return replace(task, train=replace(task.train, covariates=covariates))


def _exchanges(task: Task, fold: Fold) -> dict[str, list[np.ndarray]]:
    """Rows that differ in one key swap all their inputs, and so their predictions: no refit."""
    time, step = task.train.time[fold.held], task.frequency
    keys = pd.DataFrame(
        {
            f"time of {step.period_name}": step.slot(time),
            "date" if step.dated else "period": step.periods(time),
            "series": task.train.series[fold.held],
        }
    )
    random, position = np.random.default_rng(0), pd.Series(range(len(keys)))
    orders: dict[str, list[np.ndarray]] = {}
    for name in keys.columns[keys.nunique() > 1]:
        group = position.groupby([keys[other] for other in keys if other != name]).ngroup()
        rank = np.argsort(np.lexsort([position, group]))
        orders[name] = [
            np.lexsort([random.random(len(keys)), group])[rank] for _ in range(SHUFFLES)
        ]
    return orders
