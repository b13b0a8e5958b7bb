"""Everything that `score` reports: the task's metric, the other metrics, and plain diagnostics."""

from dataclasses import dataclass
from math import ceil

import numpy as np

from stackbike.metrics.builtin import METRICS
from stackbike.metrics.metric import Metric, Scaling

MOST_LEVELS_SHOWN = 15


@dataclass(frozen=True, repr=False)
class Scores:
    metric: str  # its label
    value: float
    rows: int
    measures: dict[str, float]  # means over the targets; NaN where a measure is undefined
    by_target: dict[str, float]

    def __repr__(self) -> str:
        each = {f"{self.metric} of {name}": value for name, value in self.by_target.items()}
        lines = (each if len(each) > 1 else {}) | self.measures
        width = max(map(len, lines))
        table = [
            f"  {label:<{width}}  {'undefined' if np.isnan(value) else f'{value:.5f}'}"
            for label, value in lines.items()
        ]
        return "\n".join([f"{self.metric} {self.value:.5f} on {self.rows:,} rows", *table])


def measure(
    metric: Metric,
    targets: tuple[str, ...],
    actual: np.ndarray,
    forecast: np.ndarray,
    weights: np.ndarray,
    scalings: dict[Metric, Scaling],
) -> Scores:
    """Score raw values, shaped rows by targets. `weights` apply to the task's own metric.

    A metric that scales by series is left out unless it has its entry in `scalings`.
    """
    has_negatives = min(actual.min(), forecast.min()) < 0

    def score(of: Metric, weights: np.ndarray, columns: slice = slice(None)) -> float:
        scaled = [of.to_scale(values[:, columns]) for values in (actual, forecast)]
        scaling = scalings.get(of)
        scaling = scaling and Scaling(scaling.series, scaling.factor[:, columns])
        return of.score(scaled[0], scaled[1], weights[:, None], scaling)

    measures = {
        other.label: score(other, np.ones(len(actual)))
        for other in METRICS.values()
        if other not in (metric, METRICS["pinball"])  # which is half the MAE
        and (other.is_plain or other in scalings)
        and (other.allows_negative or not has_negatives)
    }
    each = [_diagnostics(*pair) for pair in zip(actual.T, forecast.T, strict=True)]
    measures |= {label: float(np.mean([one[label] for one in each])) for label in each[0]}
    by_target = {name: score(metric, weights, slice(at, at + 1)) for at, name in enumerate(targets)}
    return Scores(metric.label, score(metric, weights), len(actual), measures, by_target)


def pinball(miss: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """The loss of quantiles that the actual values exceed by `miss`."""
    return miss * (levels - (miss < 0))


def measure_quantiles(
    targets: tuple[str, ...],
    actual: np.ndarray,
    forecast: np.ndarray,
    levels: np.ndarray,
    weights: np.ndarray,
    scaling: Scaling,
) -> Scores:
    """Each row has one level. `scaling` is that of MASE."""
    losses = pinball(actual - forecast, levels[:, None])
    each = np.average(losses, axis=0, weights=weights)
    scaled = METRICS["mase"].score(losses, np.zeros_like(losses), weights[:, None], scaling)
    distinct = np.unique(levels)
    measures = {"scaled pinball loss": scaled} | {
        f"share at or below q{100 * level:g}": float((actual <= forecast)[levels == level].mean())
        for level in distinct[:: ceil(len(distinct) / MOST_LEVELS_SHOWN)]
    }
    by_target = dict(zip(targets, each.tolist(), strict=True))
    return Scores(
        "pinball loss", float(each.mean()), len(actual) // len(distinct), measures, by_target
    )


def _diagnostics(actual: np.ndarray, forecast: np.ndarray) -> dict[str, float]:
    """Errors are predicted minus actual, so a positive mean is a forecast that runs high."""
    error, counted = forecast - actual, actual != 0
    low, high = np.minimum(actual, forecast), np.maximum(actual, forecast)
    overlap = np.divide(low, high, out=np.ones_like(low), where=high > 0)
    covariance = np.mean((actual - actual.mean()) * (forecast - forecast.mean()))
    return {
        "median absolute error": float(np.median(np.abs(error))),
        "mean error": error.mean(),
        "mean percentage error": _ratio((error[counted] / actual[counted]).sum(), counted.sum()),
        "R²": 1 - _ratio(np.mean(error**2), actual.var()),
        "correlation": _ratio(covariance, actual.std() * forecast.std()),
        "min-max error": 1 - overlap.mean() if low.min() >= 0 else np.nan,
    }


def _ratio(top: float, bottom: float) -> float:
    return top / bottom if bottom > 0 else np.nan
