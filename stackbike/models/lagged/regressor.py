"""One model for all series and steps ahead: linear, a learner, or one on top of the other."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from stackbike.features.calendar import week_columns, year_columns
from stackbike.features.encoders import binned
from stackbike.models.family import Params
from stackbike.models.lagged.design import Design, metric_scale, past_design, working_scale
from stackbike.models.lagged.linear import ridge_slopes
from stackbike.models.lagged.smearing import smeared
from stackbike.models.lagged.target import View
from stackbike.models.problem import Problem
from stackbike.models.structural.estimators import TINY
from stackbike.models.tabular.training import LEAST_RECENCY, Learner, Loss, TrainingSet

COUNT_LOSSES = ("poisson", "tweedie")
HEAVIEST, FURTHEST = 0.995, 0.999  # quantiles at which weights and targets are capped
YEARS_FOR_DATES = 1.5  # with less history, a learner would take a one-off for a season
CATEGORY_PRIOR = 50  # cases of no effect, which a category's own are averaged with
SURVEYED = slice(None, None, 7)  # the cases from which a column's spread is taken
FINAL_THINNING = 4  # past rows for each case of a final fit
FINAL_GROWTH = 4  # times a trial's cases, at most
MOVE_SCALE = 2  # mean absolute changes of the target, which a smooth learner takes as 1


@dataclass(frozen=True)
class Method:
    learner: Learner | None  # None leaves the linear model alone
    features: Literal["raw", "binned", "standardised"] = "raw"


class Regressor:
    def __init__(
        self, problem: Problem, view: View, horizon: int, method: Method, params: Params, seed: int
    ) -> None:
        self.problem, self.method, self.params = problem, method, params
        cases = _case_count(problem, params["rows"])
        design, positions = self._past = past_design(problem, view, horizon, cases)
        self.slopes = self.model = None
        loss = params.get("loss", "metric")
        self.loss: Loss = problem.metric.training_loss if loss == "metric" else loss
        self.counts = self.loss in COUNT_LOSSES
        self.spread, self.limit = 1.0, 0.0
        if not len(positions):  # nothing ever sold, so there is no change to learn
            self.counts = False
            return
        training = self._training_set(design, view, positions)
        if not training.target.any():  # every case stayed at its level, or at zero
            self.limit = 0.0
            return
        if (method.learner is None or params["linear"]) and not self.counts:
            self.years_differ = bool(design.has_year.any() and not design.has_year.all())
            linear = replace(training, features=self._terms(design))
            self.slopes = ridge_slopes(linear, design.cases.step, params["caution"])
        if method.learner:
            start = self._start(design)
            training = replace(training, target=training.target - start)
            self._survey(design, training, start)
            features = self._encoded(self._features(design, start))
            self.model = method.learner(replace(training, features=features), params, seed)

    def predict(self, design: Design) -> np.ndarray:
        """In the scale that the learner works in."""
        change = self._start(design)
        if self.model:
            change = change + self.model(self._encoded(self._features(design, change)))
        level, unit = self._frame(design)
        return level + unit * self.spread * np.clip(change, -self.limit, self.limit)

    def as_means(self, logs: np.ndarray) -> np.ndarray:
        design, positions = self._past
        if not len(positions):
            return logs
        fitted, actual = np.maximum(self.predict(design), 0), self.problem.demand[positions]
        return smeared(logs, fitted, actual, self.problem.metric)

    def _frame(self, design: Design) -> tuple[np.ndarray, np.ndarray]:
        """What the target is measured from, and in. A count cannot be negative."""
        if self.counts:
            return np.zeros_like(design.size), design.size
        return design.level, design.unit

    def _training_set(self, design: Design, view: View, positions: np.ndarray) -> TrainingSet:
        problem, (level, unit) = self.problem, self._frame(design)
        target = (working_scale(problem, view, problem.demand[positions]) - level) / unit
        weights = self._weights(design, view, positions)
        self.spread = float(np.average(np.abs(target), weights=weights) + TINY)
        self.limit = float(np.quantile(np.abs(target), FURTHEST) / self.spread + 1)
        target = np.clip(target / self.spread, 0 if self.counts else -self.limit, self.limit)
        return TrainingSet(np.empty(0), target.astype(np.float32), weights, self.loss)

    def _weights(self, design: Design, view: View, positions: np.ndarray) -> np.ndarray:
        """What the metric counts a scaled error as, made more even by less `fidelity`."""
        problem, metric, step = self.problem, self.problem.metric, design.cases.step
        expected, unit = metric_scale(problem, view, design.level), self._frame(design)[1]
        if view.scaling == "log":
            unit = unit * problem.unit(expected)
        weights = problem.weights[positions] * (unit if self.counts else metric.penalty(unit))
        weights *= metric.training_weights(problem.values[positions], expected)
        weights = weights ** self.params["fidelity"] * design.maturity
        if memory := self.params["memory"]:
            weights *= LEAST_RECENCY + 0.5 ** ((step[-1] - step) / (memory * (np.ptp(step) + 1)))
        weights = np.minimum(weights, np.quantile(weights, HEAVIEST))
        weights = weights / (weights.mean() or 1) + TINY
        return (weights / weights.mean()).astype(np.float32)

    def _moves(self, design: Design) -> np.ndarray:
        return np.hstack([design.changes / np.float32(self.spread), design.causes])

    def _terms(self, design: Design) -> np.ndarray:
        """Each term, again for the steps near the origin, and again where last year is known."""
        moves = np.clip(np.nan_to_num(self._moves(design)), -self.limit, self.limit)
        terms = np.column_stack([moves, np.ones(len(moves), np.float32)])
        conditions = [design.cases.ahead**-0.5, *[design.has_year] * self.years_differ]
        return np.hstack([terms, *(terms * x[:, None].astype(np.float32) for x in conditions)])

    def _start(self, design: Design) -> np.ndarray:
        if self.slopes is None:
            return np.zeros(len(design.rows), np.float32)
        return self.params.get("linear", 1) * (self._terms(design) @ self.slopes)

    def _survey(self, design: Design, training: TrainingSet, start: np.ndarray) -> None:
        """Settle how the features are coded, from the training cases alone."""
        timeline = self.problem.timeline
        frequency, categories = timeline.frequency, list(timeline.categories.values())
        span = np.ptp(design.cases.step) / frequency.slots
        self.dates = self.params["season"] and span > YEARS_FOR_DATES * frequency.periods_per_year
        self.attributes = []
        for _, column in timeline.static.items() if self.params["keys"] else ():
            if pd.api.types.is_numeric_dtype(column):
                self.attributes.append(column.to_numpy(np.float32)[timeline.series])
            else:
                categories.append(pd.factorize(column)[0][timeline.series])
        self.attributes += [_effects(codes + 1, design.rows, training) for codes in categories]

        features = self._features(design, start)
        self.varying = np.fmax.reduce(features) > np.fmin.reduce(features)
        self.varying[0] = True  # a learner needs a column
        self.surveyed = features[SURVEYED, self.varying]
        if self.method.features == "standardised":
            known = pd.DataFrame(self.surveyed)
            self.centre = known.mean().to_numpy(copy=True)
            self.scale = known.std().to_numpy() + TINY
            # Moves share the target's unit already, and zero is what a missing one should be.
            moves = self.varying[: design.changes.shape[1] + design.causes.shape[1]].sum()
            self.centre[:moves], self.scale[:moves] = 0, MOVE_SCALE

    def _features(self, design: Design, start: np.ndarray) -> np.ndarray:
        timeline, rows = self.problem.timeline, design.rows
        calendar = week_columns(timeline, rows)
        if self.dates:
            calendar |= year_columns(timeline, rows)
        others = [*calendar.values(), *(values[rows] for values in self.attributes), start]
        return np.hstack([self._moves(design), design.facts, np.array(others, np.float32).T])

    def _encoded(self, features: np.ndarray) -> np.ndarray:
        features = features[:, self.varying]
        if self.method.features == "raw":
            return features
        if self.method.features == "binned":
            columns = zip(features.T, self.surveyed.T, strict=True)
            bins = [binned(x, known[~np.isnan(known)]) for x, known in columns]
            return np.array(bins, np.float32).T
        return np.arcsinh(np.nan_to_num((features - self.centre) / self.scale), dtype=np.float32)


def _case_count(problem: Problem, usual: int) -> int:
    """Trials can do with fewer than a final fit on a large panel gains from."""
    if not problem.split.final:
        return usual
    return int(np.clip(len(problem.demand) // FINAL_THINNING, usual, FINAL_GROWTH * usual))


def _effects(codes: np.ndarray, rows: np.ndarray, training: TrainingSet) -> np.ndarray:
    """Each category as its mean target, which orders any number of them for any learner."""
    centred = np.tanh(training.target - np.average(training.target, weights=training.weights))
    total, count = (
        np.bincount(codes[rows], x, codes.max() + 1)
        for x in (training.weights * centred, training.weights)
    )
    return (total / (count + CATEGORY_PRIOR))[codes].astype(np.float32)
