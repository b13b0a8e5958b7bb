"""Covariates that say when a series is closed, known by what they have meant and not by name."""

import numpy as np

from stackbike.features.split import Split
from stackbike.models.structural.spells import LEAST_DAYS, Spells

MOST_STATES = 12  # distinct values. Of a covariate with more, such as a stock, only 0 is tried
LEAST_IDLE = 0.98  # of the flagged rows: real flags are wrong now and then
LEAST_WEEKS = 3  # for a blank to be a routine
ODDS = 50  # against any of the values that are tried fitting by chance


def flagged_closed(split: Split, demand: np.ndarray, spells: Spells) -> np.ndarray:
    """The past and future rows that hold a value which has meant no demand."""
    timeline, rows, known = split.timeline, split.rows, len(demand)
    series, zero = timeline.series[rows], demand == 0
    closed, candidates = np.zeros(len(rows), bool), _candidates(split, demand, spells)
    tried = sum(len(values) for _, values in candidates)

    def count(past: np.ndarray | slice) -> np.ndarray:
        return np.bincount(series[past], minlength=timeline.series_count)

    zeros, total = count(np.flatnonzero(zero)), count(slice(known))
    for flag in (column == value for column, values in candidates for value in values):
        past = np.flatnonzero(flag[:known])
        unsold = past[zero[past]]
        shown, idle = count(past), count(unsold)
        everywhere = idle.sum() >= LEAST_IDLE * shown.sum()
        here = (idle >= LEAST_IDLE * shown) & (idle > 0)
        if not here.any():
            continue
        entry = spells.of_row[unsold]
        telling = unsold[~spells.dormant[entry] | spells.covered(unsold)[spells.spell[entry]]]
        surprise = -count(telling) * np.log((zeros - idle + 1) / (total - shown + 1))
        if everywhere and surprise.sum() > np.log(ODDS * tried):
            closed |= flag
        # A holiday may shut some shops and not others.
        elif (shut := here & (surprise > np.log(ODDS * tried * known))).any():
            closed |= flag & shut[series]
    return closed


def _candidates(
    split: Split, demand: np.ndarray, spells: Spells
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Columns for the split's rows, each with the values of it that might mean closed."""
    timeline, rows, sample = split.timeline, split.rows, split.past[split.sample]
    found = [(timeline.holiday, np.array([True]))]
    for column in timeline.numbers.values():
        values = np.unique(column[sample])
        found.append((column, values if len(values) <= MOST_STATES else values[values == 0]))
        if np.isnan(values[-1]):
            found.append((_blanks(split, demand, spells, column), np.array([True])))
    for codes in timeline.categories.values():
        if len(values := np.unique(codes[sample])) <= MOST_STATES:
            found.append((codes, values))
    return [(column[rows], values) for column, values in found if len(values)]


def _blanks(split: Split, demand: np.ndarray, spells: Spells, column: np.ndarray) -> np.ndarray:
    """An item that is off sale has no price. But a future row may be blank only for being unknown,
    so a blank counts only where it lasts, or comes every week."""
    timeline, past, future, blank = split.timeline, split.past, split.future, np.isnan(column)
    lasting = blank[past] & (spells.idle & (spells.days >= LEAST_DAYS))[spells.of_row]
    already = np.zeros(timeline.series_count, bool)
    already[timeline.series[past]] = lasting  # rows are in time order, so the last one stays

    cell = (timeline.series * 7 + timeline.weekday) * np.int64(timeline.frequency.slots)
    cell += timeline.slot
    trading = past[~lasting]
    blanks, rows = (np.bincount(cell[trading], x, cell.max() + 1) for x in (blank[trading], None))
    weekly = ((blanks >= LEAST_IDLE * rows) & (rows >= LEAST_WEEKS))[cell]

    blank[past] &= lasting | weekly[past] | (demand != 0)
    blank[future] = weekly[future] | blank[future] & already[timeline.series[future]]
    return blank
