"""Dates whose day and month a spreadsheet has swapped, as it does up to the 12th of a month."""

import numpy as np
import pandas as pd

LONGEST_STEP = 14  # days; sparser dates are too few to speak for their neighbours
REACH = 12 + LONGEST_STEP  # days from a date that can be swapped to one that cannot
MOST = 0.8  # of the dates must bear out that a file is sorted, or that swapping mends it
SPREADSHEET_ROWS = 2**20  # the most that one holds
WEEKEND = 3  # steps from Friday to Monday
EDGE = 8  # dates that thin out towards an end may go on past it
EVEN = 0.5  # of the gaps between sure dates: the turn of a month and weekends make the others


def swapped_rows(days: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """The rows that fit in only with day and month swapped. `codes` spreads `days` over rows."""
    month = days.astype("datetime64[M]")
    day_of_month, january = (days - month).view(np.int64), days.astype("M8[Y]").astype("M8[M]")
    other = (january + day_of_month).astype("datetime64[D]") + (month - january).view(np.int64)
    day, other = days.view(np.int64), np.where(day_of_month < 12, other, days).view(np.int64)
    sure = np.unique(day[day == other])
    if len(sure) < 3 or np.median(np.diff(sure)) > LONGEST_STEP:
        return np.zeros(len(codes), dtype=bool)
    rows = pd.Series(np.bincount(codes, minlength=len(days)))
    swapped, head = _out_of_range(day, other, sure, rows)[codes], codes[:SPREADSHEET_ROWS]
    changes = np.append(True, np.diff(day[head]) != 0)
    runs = head[changes]
    swapped[: len(head)] |= _out_of_order(day[runs], other[runs])[np.cumsum(changes) - 1]
    return swapped


def _out_of_range(
    day: np.ndarray, other: np.ndarray, sure: np.ndarray, rows: pd.Series
) -> np.ndarray:
    """Dates far beyond evenly spaced sure ones, if swapping takes each to a lack of rows."""
    first, last = sure[0] - REACH, sure[-1] + REACH
    beyond, gaps = (day < first) | (day > last), np.diff(sure)
    step = gaps.min()
    rows = rows.groupby(day).sum()
    lacking = rows.reindex(other, fill_value=0).to_numpy() < rows[sure].median()
    fits = (other >= first) & (other <= last) & ((other - sure[0]) % step == 0) & lacking
    is_even = np.mean(gaps == step) > EVEN and max(*gaps[:EDGE], *gaps[-EDGE:]) <= REACH
    return beyond & (is_even and fits[beyond].all())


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
    # Where one series gives way to the next, a date may fit by chance, but seldom snugly.
    snug = np.abs(np.diff(np.where(mended, other, day))) <= WEEKEND * np.median(steps)
    fitting = mended[1:-1] & snug[:-1] & snug[1:]
    return mended & (fitting.sum() >= MOST * astray.sum())
