"""Dates whose day and month a spreadsheet has swapped, as it does up to the 12th of a month."""

import numpy as np
import pandas as pd

LONGEST_STEP = 14  # days; sparser dates are too few to speak for their neighbours
REACH = 12 + LONGEST_STEP  # days from a date that can be swapped to one that cannot
MOST = 0.8


def swapped_rows(days: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The rows that fit in only with day and month swapped. `codes` spreads `days` over rows."""
    month = days.astype("datetime64[M]")
    day_of_month, january = (days - month).view(np.int64), days.astype("M8[Y]").astype("M8[M]")
    other = (january + day_of_month).astype("datetime64[D]") + (month - january).view(np.int64)
    day, other = days.view(np.int64), np.where(day_of_month < 12, other, days).view(np.int64)
    sure = np.unique(day[day == other])
    if len(sure) < 3 or np.median(np.diff(sure)) > LONGEST_STEP:
        return np.zeros(len(codes), dtype=bool)
    changes = np.append(True, np.diff(day[codes]) != 0)
    runs = codes[changes]
    misplaced = _out_of_order(day[runs], other[runs])[np.cumsum(changes) - 1]
    return misplaced | _out_of_range(day, other, sure)[codes]


def _out_of_range(day: np.ndarray, other: np.ndarray, sure: np.ndarray) -> np.ndarray:
    """Dates far beyond all sure ones, if swapping takes every one to a hole among them."""
    first, last = sure[0] - REACH, sure[-1] + REACH
    beyond = (day < first) | (day > last)
    fits = (other >= first) & (other <= last) & ~np.isin(other, day[beyond])
    is_hole = ~np.isin(other, day) | np.isin(other, other[day != other])
    return beyond & (fits & is_hole)[beyond].all()


def _out_of_order(day: np.ndarray, other: np.ndarray) -> np.ndarray:
    """In a file sorted by date, those that only swapping puts between their sure neighbours."""
    sure = day == other
    steps = np.diff(day[sure])
    if np.median(steps) < 0:
        day, other, steps = -day, -other, -steps
    if np.mean((steps >= 0) & (steps <= REACH)) < MOST:
        return np.zeros(len(day), dtype=bool)
    known = pd.Series(day).where(sure)
    before, after = known.ffill().to_numpy(), known.bfill().to_numpy()
    astray = (before <= after) & (after - before <= 2 * REACH) & ((day < before) | (day > after))
    mended = astray & (other >= before) & (other <= after)
    return mended & (mended.sum() >= MOST * astray.sum())
