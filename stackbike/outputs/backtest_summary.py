"""What `backtest` prints: the blend's error and coverage, beside the simple forecasts' errors."""

from collections.abc import Mapping
from math import ceil

import numpy as np
import pandas as pd

from stackbike.evaluation.actuals import Actuals
from stackbike.store.forecasts import Backtest
from stackbike.task.keys import series_labels
from stackbike.task.task import Task
from stackbike.text import counted, table

LEAST_SPANS, MOST_SPANS = 3, 8  # of steps ahead
WORST_SERIES = 5


def scores_of(
    result: Backtest, actuals: Actuals, rows: np.ndarray | slice = slice(None)
) -> dict[str, float]:
    """The blend's, then the simple forecasts'."""
    forecasts = zip(["blend", *result.simple_names], [result.values, *result.simple], strict=True)
    own = actuals[rows]
    return {str(name): own.score(own.metric.to_scale(values[rows])) for name, values in forecasts}


def summarise(task: Task, result: Backtest, actuals: Actuals, horizon: int) -> str:
    (low, high), actual = result.quantiles, task.targets[result.rows]
    covered = (low <= actual) & (actual <= high)
    overall = scores_of(result, actuals)
    decimals = 1 if overall["blend"] >= 100 else 4

    def section(title: str, groups: Mapping[str, np.ndarray]) -> str:
        lines = [(title, *overall, "% covered")]
        for name, rows in groups.items():
            scores = (f"{x:.{decimals}f}" for x in scores_of(result, actuals, rows).values())
            lines.append((name, *scores, f"{100 * covered[rows].mean():.0f}"))
        return table(lines)

    heading = (
        f"{task.metric.label} on {counted(result.window.max(), 'window')} of "
        f"{task.frequency.span(horizon)}, each forecast from the history before it.\n"
        f"The interval should cover {np.ptp(result.levels):.0%} of the actual values."
    )
    sections = [
        heading,
        section("overall", {counted(len(actual), "row"): np.arange(len(actual))}),
        section("window", _windows(task, result)),
        section("steps ahead", _spans(result.ahead, horizon, task.frequency.seasons)),
    ]
    if len(series := _rows_by(task.train.series[result.rows])) > 1:
        blend = task.metric.to_scale(result.values)
        error = {key: actuals[rows].score(blend[rows]) for key, rows in series.items()}
        worst = pd.Series(error).nlargest(WORST_SERIES).index
        labels = series_labels(task.series_keys)
        sections.append(section("worst series", {labels[i]: series[i] for i in worst}))
    return "\n\n".join([*sections, "\n".join(result.notes)])


def _windows(task: Task, result: Backtest) -> dict[str, np.ndarray]:
    named = {}
    for number, rows in _rows_by(result.window).items():
        first, last = task.frequency.written(task.train.time[result.rows[rows[[0, -1]]]])
        named[f"{number}: {first} to {last}"] = rows
    return named


def _spans(ahead: np.ndarray, horizon: int, seasons: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Whole days or weeks, so that spans differ in distance alone; or else equal ones."""
    season = max((length for length in seasons if length * LEAST_SPANS <= horizon), default=1)
    units = ceil(horizon / season)
    even = (n for n in range(MOST_SPANS, LEAST_SPANS - 1, -1) if units % n == 0)
    width = ceil(units / next(even, MOST_SPANS)) * season
    named = {}
    for rows in _rows_by((ahead - 1) // width).values():
        first, last = ahead[rows].min(), ahead[rows].max()
        named[f"{first}" if first == last else f"{first} to {last}"] = rows
    return named


def _rows_by(keys: np.ndarray) -> dict[int, np.ndarray]:
    return pd.Series(keys).groupby(keys).indices
