"""Covariates that say when a series is closed, known by what they have meant and not by name."""

import numpy as np

from stackbike.features.split import Split
from stackbike.models.structural.spells import Spells

MOST_STATES = 12  # distinct values. Of a covariate with more, such as a stock, only 0 is tried
LEAST_IDLE = 0.98  # of the flagged rows: real flags are wrong now and then
LEAST_COVER = 0.8  # of a spell: a flag on less of it only happened to fall there
ODDS = 50  # against any of the values that are tried fitting by chance


def flagged_closed(split: Split, demand: np.ndarray, spells: Spells) -> np.ndarray:
    """The past and future rows that hold a value which has meant no demand."""
    timeline, rows, known = split.timeline, split.rows, len(demand)
    series, zero = timeline.series[rows], demand == 0
    closed, candidates = np.zeros(len(rows), bool), _candidates(split)

    def count(values: np.ndarray) -> np.ndarray:
        return np.bincount(series[:known][values], minlength=timeline.series_count)

    zeros, total = count(zero), count(np.ones(known, bool))
    for column, value in candidates:
        flag = column[rows] == value
        past = flag[:known]
        shown, idle = count(past), count(past & zero)
        everywhere = idle.sum() >= LEAST_IDLE * shown.sum()
        here = (idle >= LEAST_IDLE * shown) & (idle > 0)
        if not here.any():
            continue
        telling = past & zero & (~spells.dormant | explained_spells(spells, past))[spells.of_row]
        surprise = -count(telling) * np.log((zeros - idle + 1) / (total - shown + 1))
        if everywhere and surprise.sum() > np.log(ODDS * len(candidates)):
            closed |= flag
        else:  # a holiday may shut some shops and not others
            bar = np.log(ODDS * len(candidates) * total.sum())
            closed |= flag & (here & (surprise > bar))[series]
    return closed


def explained_spells(spells: Spells, flagged: np.ndarray) -> np.ndarray:
    """For each entry of `spells`, whether the flagged past rows cover its spell."""
    spell = spells.spell[spells.of_row]
    return (np.bincount(spell, flagged) >= LEAST_COVER * np.bincount(spell))[spells.spell]


def _candidates(split: Split) -> list[tuple[np.ndarray, float]]:
    timeline, rows = split.timeline, split.past[split.sample]
    found = [(timeline.holiday, 1.0)]
    for column in timeline.numbers.values():
        values = np.unique(column[rows])
        found += [(column, x) for x in values if len(values) <= MOST_STATES or x == 0]
    for codes in timeline.categories.values():
        values = np.unique(codes[rows])
        found += [(codes, x) for x in values if len(values) <= MOST_STATES]
    return found
