"""Spells when a series was not trading: before a station opened, or since a shop closed."""

import numpy as np

from stackbike.features.split import Split

LEAST_DAYS, LEAST_PERIODS = 14, 6
MOST_IDLE = 0.3  # of its other periods: in a sparser series, a long run of zeros is only chance


def closed_rows(split: Split, demand: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the past rows in such a spell, and of the future rows that it runs on into."""
    timeline = split.timeline
    stride = np.int64(np.ptp(timeline.period) + 1)
    past_key, future_key = (
        timeline.series[rows] * stride + timeline.period[rows] - timeline.period.min()
        for rows in (split.past, split.future)
    )
    keys, period = np.unique(past_key, return_inverse=True)
    series, idle = keys // stride, np.bincount(period, demand != 0) == 0

    spell = np.cumsum(np.diff(2 * series + idle, prepend=-1) != 0)
    length = np.bincount(spell)[spell]
    long = idle & (length >= max(LEAST_PERIODS, LEAST_DAYS / timeline.frequency.period_days))
    idle_share = (np.bincount(series, idle & ~long) + 1) / (np.bincount(series, ~long) + 1)
    dormant = long & (idle_share[series] < MOST_IDLE)

    after = np.searchsorted(keys, future_key, side="right")
    before, after = np.maximum(after - 1, 0), np.minimum(after, len(keys) - 1)
    own = timeline.series[split.future]
    was_closed = dormant[before] & (series[before] == own) & (keys[before] <= future_key)
    return dormant[period], was_closed & (dormant[after] | (series[after] != own))
