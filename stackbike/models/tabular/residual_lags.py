"""Lags and moving averages that are safe for the whole horizon.

The past is cut into windows as long as the horizon. A row sees only the periods before its window,
just as a future row sees only the periods before the forecast.
"""

import numpy as np

from stackbike.features.arithmetic import divide
from stackbike.features.covariates import Columns
from stackbike.features.split import Split
from stackbike.models.structural.grid import WEEKDAYS

SHORT, LONG = 7, 28  # periods: whole weeks, where a period is a day


def lag_columns(split: Split, values: np.ndarray) -> Columns:
    """Features for the design rows, from one value for each past row."""
    if not split.is_forward:
        return {}
    timeline, past, rows = split.timeline, split.past, split.design_rows
    first, end = timeline.period[past[0]], timeline.period[past[-1]] + 1
    period = timeline.period[rows].astype(np.int64)
    horizon = max(1, split.horizon // timeline.frequency.slots)
    origin = np.minimum(end + (period - end) // horizon * horizon, end)
    origin[len(split.sample) :] = np.minimum(period[len(split.sample) :], end)

    def mean_by(group: np.ndarray, spans: dict[str, tuple[np.ndarray, np.ndarray]]) -> Columns:
        stride = np.int64(end - first + 1)
        key = group[past] * stride + timeline.period[past] - first
        order = np.argsort(key, kind="stable")
        key, running = key[order], np.concatenate([[0], np.cumsum(values[order])])
        means = {}
        for name, span in spans.items():
            edges = np.clip(span, first, np.maximum(origin, first)) - first
            start, stop = np.searchsorted(key, group[rows] * stride + edges)
            means[name] = divide(running[stop] - running[start], stop - start, np.nan)
        return means

    def last(periods: int) -> tuple[np.ndarray, np.ndarray]:
        return origin - periods, origin

    frequency = timeline.frequency
    year = frequency.seasons[-1] // frequency.slots if frequency.seasons else end - first
    by_slot = timeline.series * frequency.slots + timeline.slot
    spans = {"short mean": last(SHORT), "long mean": last(LONG)}
    if end - first > year:
        around = int(SHORT / frequency.period_days) // 2
        spans["a year ago"] = (period - year - around, period - year + around + 1)
        spans["long mean a year ago"] = (origin - year - LONG, origin - year)
    columns = mean_by(timeline.series, spans) | {"periods ahead": period - origin}
    alike = by_slot * WEEKDAYS + timeline.weekday
    columns |= mean_by(alike, {"last alike": last(SHORT), "mean of alike": last(LONG)})
    if frequency.slots > 1:
        columns |= mean_by(by_slot, {"short mean of slot": last(SHORT)})
    if "a year ago" in columns:
        growth = columns["long mean"] - columns.pop("long mean a year ago")
        columns["a year ago, grown"] = columns["a year ago"] + growth
    return columns
