"""The baseline that models start from: a weekly profile, covariate effects and slow levels.

The terms add up in the link scale. Each is fitted on the past of one split alone.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from stackbike.features.cache import shared
from stackbike.features.covariates import spline_basis
from stackbike.features.problem import Problem
from stackbike.features.smoothing import TINY, random_walk, shrunk_means, totals

YEAR = 365.25
HARMONICS = np.arange(1, 7)
DAYS_FOR_YEARLY = 400
CHUNK_ROWS = 50_000
HOLIDAY = 7  # a kind of day beside the seven weekdays


@dataclass(frozen=True)
class Recipe:
    width: float = 28  # days over which the level changes
    covariates: bool = True
    yearly: bool = False
    trend: float = 0  # the share of past growth that carries on
    drift: float = 0  # days over which the shape of the day changes; 0 holds it fixed


@dataclass(frozen=True, eq=False)
class Baseline:
    """Terms for the past rows, then the future ones."""

    profile: np.ndarray
    covariates: np.ndarray
    level: np.ndarray
    usual: np.ndarray  # the profile as a table: series, working day or day off, slot

    @property
    def total(self) -> np.ndarray:
        return self.profile + self.covariates + self.level


@shared
def fit_baseline(problem: Problem, recipe: Recipe) -> Baseline:
    return _Fit(problem, recipe, trust(problem)).run()


@shared
def trust(problem: Problem) -> np.ndarray:
    """A weight for each past row: 1 on ordinary days, near 0 in an outage or a storm."""
    fit = _Fit(problem, Recipe(), np.ones(len(problem.demand)))
    residual = fit.linked - fit.run().total[: fit.known]
    group, shape = fit.by_day(fit.series, fit.timeline.series_count)
    past = group[: fit.known]
    count = totals(past, None, shape)
    daily = np.abs(totals(past, residual, shape)) / np.maximum(count, 1)
    usual = daily.sum(axis=1, keepdims=True) / np.maximum((count > 0).sum(axis=1, keepdims=True), 1)
    limit = 3 * (usual + 0.25 * usual.mean()) + TINY
    return (np.minimum(1, limit / (daily + TINY)) ** 2).ravel()[past].astype(np.float32)


class _Fit:
    """Backfitting: each term in turn is fitted to what the others leave."""

    def __init__(self, problem: Problem, recipe: Recipe, weights: np.ndarray) -> None:
        self.split, self.timeline, self.recipe = problem.split, problem.timeline, recipe
        timeline, rows = self.timeline, problem.split.rows
        self.linked = problem.to_link(problem.demand)
        self.known = known = len(self.linked)
        self.weights = weights

        self.series, self.slot = timeline.series[rows], timeline.slot[rows]
        self.off = timeline.off[rows]
        self.kind = np.where(timeline.holiday[rows], HOLIDAY, timeline.weekday[rows])
        self.cell = (self.series * 2 + self.off) * timeline.slots + self.slot
        day = timeline.day[rows]
        self.first_day = int(day.min())
        self.day = day - self.first_day
        self.days = int(self.day.max()) + 1
        self.span = int(np.ptp(self.day[:known])) + 1
        self.step_days = max(1, timeline.step / 86_400)

        self.rough, usual = self.profile(self.linked)
        # In log1p, a series near zero moves less than a busy one when demand changes by a factor.
        self.gain = np.ones(len(rows))
        if problem.multiplicative:
            self.gain = 1 - np.exp(-np.maximum(usual.ravel()[self.cell], 0.01))
        self.precision = (
            weights * self.gain[:known] ** 2 / self.noise(self.linked - self.rough[:known])
        )

    def run(self) -> Baseline:
        known, gain, recipe = self.known, self.gain, self.recipe
        covariates, seasons = self.regression()
        level = gain * seasons
        left = self.linked - (covariates + level)[:known]
        profile, usual = self.profile(left)
        level += self.levels(left - profile[:known])
        profile, usual = self.profile(self.linked - (covariates + level)[:known])
        if recipe.drift:
            left = self.linked - (profile + covariates + level)[:known]
            level += self.shape_drift(left)
        return Baseline(*(term.astype(np.float32) for term in (profile, covariates, level)), usual)

    def profile(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Means by series, refined by slot, by days off, and by each weekday."""
        count, slots, known = self.timeline.series_count, self.timeline.slots, self.known
        series = self.series[:known]
        weight = np.bincount(series, self.weights, count)
        table = (np.bincount(series, self.weights * values, count) / (weight + TINY))[:, None]
        fitted = table[self.series, 0]
        steps = []
        for kinds, kind in ((1, 0), (2, self.off), (HOLIDAY + 1, self.kind)):
            group = (self.series * kinds + kind) * slots + self.slot
            left = values - fitted[:known]
            step = shrunk_means(group[:known], left, self.weights, (count, kinds * slots))
            # A series that is new in the future gets the average of the others.
            step[weight == 0] = (step + (table if kinds == 1 else 0))[weight > 0].mean(axis=0)
            fitted = fitted + step.ravel()[group]
            steps.append(step.reshape(count, kinds, slots))
        return fitted, table[:, :, None] + steps[0] + steps[1]

    def noise(self, residual: np.ndarray) -> np.ndarray:
        """The variance of each past row, relative to the average: nights are noisier than days."""
        shape = (self.timeline.series_count, self.timeline.slots)
        group = (self.series * shape[1] + self.slot)[: self.known]
        daily = np.bincount(self.day[: self.known], residual) / np.maximum(
            np.bincount(self.day[: self.known]), 1
        )
        if self.timeline.slots > 1:
            residual = residual - daily[self.day[: self.known]] * self.gain[: self.known]
        variance = totals(group, residual**2, shape) / np.maximum(totals(group, None, shape), 1)
        variance = variance.ravel()[group] + TINY
        return variance / variance.mean() + 0.3

    def by_day(self, group: np.ndarray | int, count: int) -> tuple[np.ndarray, tuple[int, int]]:
        return group * np.int64(self.days) + self.day, (count, self.days)

    def daily_means(
        self, residual: np.ndarray, group: np.ndarray, shape: tuple[int, int]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each group's daily effect, and a weight for it that is about 1 on a usual day."""
        past = group[: self.known]
        weight = totals(past, self.precision, shape)
        mean = totals(past, self.precision * residual / self.gain[: self.known], shape) / (
            weight + TINY
        )
        usual = np.average(weight, weights=weight + TINY**2)
        return mean, 2 * weight / (weight + usual + TINY)

    def slow(
        self,
        residual: np.ndarray,
        group: np.ndarray | int,
        count: int,
        width: float,
        pull: float = 0,
    ) -> np.ndarray:
        by_day, shape = self.by_day(group, count)
        mean, weight = self.daily_means(residual, by_day, shape)
        level = random_walk(weight, (weight * mean).ravel(), width**2 / self.step_days, pull)
        return self.gain * level[by_day]

    def levels(self, residual: np.ndarray) -> np.ndarray:
        """The level that all series share, and each one's own around it."""
        known, count, width = self.known, self.timeline.series_count, self.recipe.width
        level = self.slow(residual, 0, 1, width)
        if count > 1:
            if self.has_yearly:
                growth = self.slow(residual - level[:known], self.series, count, YEAR)
                level += self.own_seasons(residual - (level + growth)[:known])
            level += self.slow(residual - level[:known], self.series, count, width)
        return level

    def shape_drift(self, residual: np.ndarray) -> np.ndarray:
        """A slow level for each slot of working days and days off: shared, then by series."""
        cells, width = 2 * self.timeline.slots, self.recipe.drift
        drift = self.slow(residual, self.cell % cells, cells, width, pull=0.05)
        if (count := self.timeline.series_count) > 1:
            parts = min(self.timeline.slots, 6)
            group = (self.series * 2 + self.off) * parts + self.slot * parts // self.timeline.slots
            left = residual - drift[: self.known]
            drift += self.slow(left, group, count * 2 * parts, width, pull=0.1)
        return drift

    @property
    def has_yearly(self) -> bool:
        return self.recipe.yearly and self.span >= DAYS_FOR_YEARLY

    def waves(self) -> np.ndarray:
        """Yearly harmonics for each day, the higher ones scaled down so that a ridge damps them."""
        angle = 2 * np.pi / YEAR * np.outer(self.first_day + np.arange(self.days), HARMONICS)
        return np.hstack([np.sin(angle) / HARMONICS, np.cos(angle) / HARMONICS])

    def own_seasons(self, residual: np.ndarray) -> np.ndarray:
        by_day, shape = self.by_day(self.series, self.timeline.series_count)
        mean, weight = self.daily_means(residual, by_day, shape)
        waves = self.waves()
        size = waves.shape[1]
        gram = (weight @ (waves[:, :, None] * waves[:, None]).reshape(self.days, -1)).reshape(
            -1, size, size
        )
        slopes = np.linalg.solve(gram + 20 * np.eye(size), ((weight * mean) @ waves)[..., None])
        return self.gain * (slopes[..., 0] @ waves.T).ravel()[by_day]

    def day_terms(self) -> np.ndarray:
        """Columns that depend on the day alone: the yearly waves, and growth."""
        terms = [0.3 * self.waves()] if self.has_yearly else []
        if self.recipe.trend:
            day = np.arange(self.days)
            inside = np.clip(day, self.day[0], self.day[self.known - 1])
            beyond = self.span * np.tanh((day - inside) / self.span)
            terms.append(((inside + self.recipe.trend * beyond) / self.span)[:, None])
        return np.hstack([np.empty((self.days, 0)), *terms])

    def regression(self) -> tuple[np.ndarray, np.ndarray]:
        """Effects of the covariates and the day terms, with the profile and level held out."""
        split, sample = self.split, self.split.sample
        rows, day_terms = split.rows, self.day_terms()

        def basis(rows: np.ndarray) -> np.ndarray:
            if not self.recipe.covariates:
                return np.empty((len(rows), 0), np.float32)
            return spline_basis(split, rows, True, 4)

        day, weight = self.day[sample], self.precision[sample]
        weight = weight / weight.sum() * len(np.unique(day))
        target = self.linked[sample] / self.gain[sample]
        table = np.column_stack([basis(rows[sample]), day_terms[day], target])
        if table.shape[1] == 1:
            return np.zeros(len(rows)), np.zeros(len(rows))

        each = np.arange(len(sample))
        cell = np.unique(self.cell[sample], return_inverse=True)[1]
        by_cell = csr_array((weight, (cell, each)))
        table -= (by_cell @ table / (by_cell.sum(axis=1)[:, None] + TINY))[cell]
        by_day = csr_array((weight, (day, each)), shape=(self.days, len(sample)))
        sums = by_day @ table
        level = random_walk(by_day.sum(axis=1)[None], sums, self.recipe.width**2 / self.step_days)
        table *= np.sqrt(weight)[:, None]
        gram = table.T @ table - sums.T @ level
        penalty = 1.0 / np.sqrt(self.timeline.slots) * np.eye(len(gram) - 1)
        size = len(penalty) - day_terms.shape[1]
        penalty[size:, size:] = 0.05 * np.eye(day_terms.shape[1])
        slopes = np.linalg.solve(gram[:-1, :-1] + penalty, gram[:-1, -1])

        chunks = np.array_split(rows, len(rows) // CHUNK_ROWS + 1)
        effect = np.concatenate(
            [np.einsum("ij,j->i", basis(chunk), slopes[:size]) for chunk in chunks]
        )
        seasons = (day_terms @ slopes[size:])[self.day]
        return self.gain * (effect - effect[: self.known].mean()), seasons - seasons[
            : self.known
        ].mean()
