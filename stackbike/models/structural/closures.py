"""Rows on which a series is not trading: by its plan, by its season, or since it stopped."""

import numpy as np

from stackbike.features.split import Split
from stackbike.models.structural.off_seasons import off_seasons
from stackbike.models.structural.open_flags import flagged_closed
from stackbike.models.structural.spells import Spells


def closed_rows(split: Split, demand: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Masks of the closed past rows, and of the closed future ones."""
    if demand.all() or not demand.any():
        return np.zeros(len(demand), bool), np.zeros(len(split.future), bool)
    spells = Spells(split, demand)
    series, period = split.timeline.series[split.future], split.timeline.period[split.future]
    flagged, planned = np.split(flagged_closed(split, demand, spells), [len(demand)])
    unplanned = ~spells.covered(flagged)[spells.spell]

    before, after = spells.around(series, period)
    stopped = spells.dormant & unplanned
    runs_on = (before >= 0) & stopped[before] & ((after < 0) | stopped[after])
    was_off, seasonal, will_be_off = off_seasons(spells, unplanned, series, period)
    idle = flagged | (spells.dormant | was_off)[spells.of_row]
    return idle, planned | np.where(seasonal & (after < 0), will_be_off, runs_on | will_be_off)
