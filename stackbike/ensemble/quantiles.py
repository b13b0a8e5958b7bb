"""Quantiles around a forecast: a width for each row, times the shape of the held-out errors.

Both start from what holds on most data, and follow the held-out errors as far as there are any.
"""

from dataclasses import dataclass, fields

import numpy as np
from scipy import optimize, special

TAILS = 4  # degrees of freedom of the t distribution that errors are taken to follow at first
# A width is a weighted sum of four parts, times powers of four factors. Here are the weights'
# logarithms, then the powers: each as it usually is, and how far data sets depart from that.
USUAL = {
    "jitter": (-0.65, 0.5),
    "drift": (-0.9, 0.4),
    "disagreement": (-0.7, 0.25),
    "level": (-4.6, 1.0),
    "constant": (0.0, 0.15),
    "size": (0.0, 0.2),
    "ahead": (0.0, 0.03),
    "festive": (0.3, 0.3),
}
SIZE_POWER = 0.7  # noise grows with the forecast: by a power of 0.5 for counts, and 1 for shares
SMOOTH = 0.02  # a series that jitters by less of its level is not moved by shares of it
PRECISION = 1e-5  # of a level: the models' own, and so the least width
LEAST_SIZE = 0.01  # of the series' level: a forecast below this is one of nothing
PERIOD_WORTH = 0.2  # of an independent error, since a level that is missed stays missed
SHAPE_EVIDENCE = 30  # independent errors that count as much as the usual shape
LASTING_SKEW = 0.8  # how often errors lean the way that they did in the folds
MARGIN = 1.02  # the folds chose the members, so their errors flatter them
MOST_FITTED = 30_000
LEAST_IN_BIN, MOST_BINS = 300, 10
INTERVAL = np.array([0.1, 0.9])


@dataclass(frozen=True, eq=False)
class Situation:
    """What is known of each row when it is forecast. Amounts are in the target's own units."""

    level: np.ndarray  # the series' recent size
    size: np.ndarray  # the forecast over that level; 1 where effects do not multiply
    jitter: np.ndarray
    drift: np.ndarray
    disagreement: np.ndarray  # among the members
    ahead: np.ndarray
    festive: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Situation":
        return Situation(*(column[rows] for column in vars(self).values()))

    def terms(self) -> tuple[np.ndarray, np.ndarray]:
        """A width's parts and the logarithms of its factors, in the order of `USUAL`."""
        size = self.size + LEAST_SIZE
        level = np.clip(self.jitter / SMOOTH, PRECISION * self.level, self.level)
        jitter, drift, level = size**SIZE_POWER * np.array([self.jitter, self.drift, level])
        factors = [np.ones(len(size)), np.log(size), np.log(self.ahead), self.festive]
        return np.column_stack([jitter, drift, self.disagreement, level]), np.column_stack(factors)

    def widths(self, coefficients: np.ndarray) -> np.ndarray:
        (parts, factors), (weights, powers) = self.terms(), np.split(coefficients, 2)
        return parts @ np.exp(weights) * np.exp(factors @ powers)

    def signal(self, widths: np.ndarray) -> np.ndarray:
        """The forecast in widths. Where it is low, errors are skewed, or mostly nil."""
        return self.size * self.level / np.where(widths, widths, 1)


@dataclass(frozen=True, eq=False)
class Errors:
    """Held-out rows: the actual value less the forecast."""

    known: Situation
    error: np.ndarray
    period: np.ndarray

    @classmethod
    def none(cls) -> "Errors":
        empty = np.empty(0)
        return cls(Situation(*(empty for _ in fields(Situation))), empty, empty)

    def __getitem__(self, rows: np.ndarray) -> "Errors":
        return Errors(self.known[rows], self.error[rows], self.period[rows])


def offsets(rows: Situation, errors: Errors, levels: np.ndarray) -> np.ndarray:
    """Levels by rows: how far each quantile lies from its forecast."""
    errors = errors[errors.known.level > 0]
    coefficients = _fit_widths(errors[errors.known.size > LEAST_SIZE])
    widths, held_widths = rows.widths(coefficients), errors.known.widths(coefficients)
    scaled, shapes = errors.error / held_widths, np.empty((len(levels), len(widths)))
    for old, new in _alike(errors.known.signal(held_widths), rows.signal(widths)):
        shapes[:, new] = _shape(scaled[old], _evidence(errors.period[old]), levels)[:, None]
    return MARGIN * shapes * widths


def around(
    forecast: np.ndarray,
    away: np.ndarray,
    levels: np.ndarray,
    point: str,
    whole: np.ndarray,
    floor: np.ndarray,
) -> np.ndarray:
    """Quantiles that hold the forecast: as their median if it is one, or else in their interval."""
    quantiles = np.maximum(np.where(whole, np.round(forecast + away), forecast + away), floor)
    low, high = (0.5, 0.5) if point == "median" else INTERVAL
    quantiles[levels <= low] = np.minimum(quantiles[levels <= low], forecast)
    quantiles[levels >= high] = np.maximum(quantiles[levels >= high], forecast)
    return quantiles


def _fit_widths(errors: Errors) -> np.ndarray:
    """The likeliest coefficients, given the usual ones."""
    usual, leeway = np.transpose(list(USUAL.values()))
    if not (evidence := _evidence(errors.period)):
        return usual
    sample = errors[np.random.default_rng(0).permutation(len(errors.error))[:MOST_FITTED]]
    parts, factors = sample.known.terms()

    def surprise(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        weights, powers = np.split(coefficients, 2)
        total = parts @ np.exp(weights)
        log_width = np.log(total) + factors @ powers
        squared = (sample.error * np.exp(-log_width)) ** 2 / TAILS
        loss = np.mean(log_width - np.log(sample.known.level) + (TAILS + 1) / 2 * np.log1p(squared))
        slope = (1 - (TAILS + 1) * squared / (1 + squared)) / len(total)
        gradient = np.append(slope / total @ parts * np.exp(weights), slope @ factors)
        unusual = (coefficients - usual) / leeway
        return loss + unusual @ unusual / 2 / evidence, gradient + unusual / leeway / evidence

    bounds = optimize.Bounds(usual - 10 * leeway, usual + 10 * leeway)
    return optimize.minimize(surprise, usual, jac=True, method="L-BFGS-B", bounds=bounds).x


def _evidence(period: np.ndarray) -> float:
    """How many independent errors some rows are worth. Those of a period share their luck."""
    return float(PERIOD_WORTH * np.sqrt(np.unique(period, return_counts=True)[1]).sum())


def _shape(scaled: np.ndarray, evidence: float, levels: np.ndarray) -> np.ndarray:
    """The quantiles of errors in widths. The folds' bias may come again with either sign."""
    usual = special.stdtrit(TAILS, levels)
    if not evidence:
        return usual
    either = np.append(scaled, scaled - 2 * np.median(scaled))
    seen = LASTING_SKEW * np.quantile(either, levels)
    seen -= (1 - LASTING_SKEW) * np.quantile(either, 1 - levels)
    return usual + (seen - usual) * evidence / (evidence + SHAPE_EVIDENCE)


def _alike(old: np.ndarray, new: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Cut the old values into bins of equal size, and pair each with the new values in it."""
    count = min(len(old) // LEAST_IN_BIN, MOST_BINS)
    edges = np.unique(np.sort(old)[np.arange(1, count) * len(old) // max(1, count)])
    old_bin, new_bin = np.searchsorted(edges, old), np.searchsorted(edges, new)
    return [(old_bin == i, new_bin == i) for i in range(len(edges) + 1)]
