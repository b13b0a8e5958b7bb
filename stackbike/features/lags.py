"""Lags and moving averages that are safe for the whole horizon.

The past is cut into windows as long as the horizon. A row sees only the days before its window,
just as a future row sees only the days before the forecast.
"""

import numpy as np

from stackbike.features.covariates import Columns
from stackbike.features.problem import Split

YEAR_OF_WEEKS = 364


def lag_columns(split: Split, values: np.ndarray) -> Columns:
    """Features for the design rows, from one value for each past row."""
    if not split.is_forward:
        return {}
    timeline, past, rows = split.timeline, split.past, split.design_rows
    first, end = timeline.day[past[0]], timeline.day[past[-1]] + 1
    day = timeline.day[rows].astype(np.int64)
    horizon = max(1, day[-1] + 1 - end)
    origin = np.minimum(end + (day - end) // horizon * horizon, end)
    origin[len(split.sample) :] = np.minimum(day[len(split.sample) :], end)

    def mean_by(group: np.ndarray, spans: dict[str, tuple[np.ndarray, np.ndarray]]) -> Columns:
        stride = np.int64(end - first + 1)
        key = group[past] * stride + timeline.day[past] - first
        order = np.argsort(key, kind="stable")
        key, running = key[order], np.concatenate([[0], np.cumsum(values[order])])
        means = {}
        for name, span in spans.items():
            start, stop = (
                np.searchsorted(
                    key,
                    group[rows] * stride + np.clip(edge, first, np.maximum(origin, first)) - first,
                )
                for edge in span
            )
            means[name] = (running[stop] - running[start]) / np.where(
                stop > start, stop - start, np.nan
            )
        return means

    def last(days: int) -> tuple[np.ndarray, np.ndarray]:
        return origin - days, origin

    year_ago = day - YEAR_OF_WEEKS
    by_slot = timeline.series * timeline.slots + timeline.slot
    spans = {"mean of 7 days": last(7), "mean of 28 days": last(28)}
    if end - first > YEAR_OF_WEEKS:
        spans["week a year ago"] = (year_ago - 3, year_ago + 4)
        spans["28 days a year ago"] = (origin - YEAR_OF_WEEKS - 28, origin - YEAR_OF_WEEKS)
    columns = mean_by(timeline.series, spans) | {"days ahead": day - origin}
    columns |= mean_by(by_slot * 7 + timeline.weekday, {"last week": last(7), "4 weeks": last(28)})
    if timeline.slots > 1:
        columns |= mean_by(by_slot, {"slot over 7 days": last(7)})
    if "week a year ago" in columns:
        growth = columns["mean of 28 days"] - columns.pop("28 days a year ago")
        columns["a year ago, grown"] = columns["week a year ago"] + growth
    return columns
