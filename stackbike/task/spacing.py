"""Tell a history's frequency from the gaps between its rows."""

import numpy as np
import pandas as pd

from stackbike.files.codes import narrow
from stackbike.task.clock import weekday_of
from stackbike.task.frequency import DAY, HOUR, LEAST_PERIODS, MINUTE, MONTH, WEEK, Frequency
from stackbike.task.task import Rows

NEAR = 0.2  # of a step: calendar steps vary in length by less than this
ROUND_STEPS = (*(n * MINUTE for n in (1, 5, 10, 15, 30)), HOUR, DAY)


def find_frequency(rows: Rows, *, dated: bool = True) -> Frequency:
    """The step that best leads from each row of a series to its next. Rows are in fixed order."""
    before, after = _neighbours(rows)
    gaps, times = (after - before).view(np.int64), pd.unique(rows.time)
    step = _usual_gap(gaps)
    if not (gaps % DAY).any() and 2 * gaps.min() <= max(step, WEEK):
        uneven = np.abs(gaps / step - np.round(gaps / step)) > NEAR
        if uneven.mean() > NEAR:  # some days of each week, or a sparse log
            shortest = gaps[gaps < (1 + NEAR) * gaps.min()]
            step = DAY if gaps.min() < WEEK else _commonest(shortest)
    phase = _commonest(times.view(np.int64) % step)
    if not dated:
        return Frequency(step // DAY, "number", phase)
    if step < DAY:
        return Frequency(step, phase=phase, cycle=_cycle(times, step))
    workweek = "".join("01"[day in weekday_of(times)] for day in range(7))
    if step == DAY and workweek.count("0") == 2 and "00" in 2 * workweek:
        return Frequency(1, "business day", workweek=workweek)

    def regularity(frequency: Frequency) -> float:
        if frequency.unit == "second":
            return np.mean(gaps == step)
        return np.mean(frequency.steps(after) - frequency.steps(before) == 1)

    months = max(1, round(step / MONTH))
    middle = int((times - times.astype("datetime64[M]")).view(np.int64).mean())
    by_calendar = [
        Frequency(months, "month"),
        Frequency(months, "month", MONTH // 2),  # dates on either side of a month's end
        Frequency(1, "half month", middle),
    ]
    options = [option for option in by_calendar if abs(option.seconds / step - 1) < NEAR]
    # A tie goes to the earlier option: whole weeks are seldom months by chance.
    options.insert(len(options) if step % WEEK else 0, Frequency(step, phase=phase))
    return max(options, key=regularity)


def _neighbours(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Each time that has a later one in its series, and that later time."""
    order = np.argsort(narrow(rows.series, rows.series.max() + 1), kind="stable")
    time = rows.time[order]
    pairs = (np.diff(rows.series[order]) == 0) & (time[1:] > time[:-1])
    if pairs.any():
        return time[:-1][pairs], time[1:][pairs]
    time = np.unique(time)
    return time[:-1], time[1:]


def _usual_gap(gaps: np.ndarray) -> int:
    """A logger stamps each hour a few seconds late, so that hardly two gaps are equal."""
    commonest = _commonest(gaps)
    near = {step: np.mean(np.abs(gaps / step - 1) < NEAR / 2) for step in ROUND_STEPS}
    best = max(near, key=near.__getitem__)
    return best if np.mean(gaps == commonest) < 0.5 < near[best] else commonest


def _commonest(values: np.ndarray) -> int:
    return int(pd.Series(values).mode().iloc[0])


def _cycle(times: np.ndarray, step: int) -> int:
    """A day, or something shorter where the history has too few days for folds."""
    cycles = [DAY, *(cycle for cycle in (HOUR, MINUTE) if cycle % step == 0)]
    counts = {cycle: len(np.unique(times.view(np.int64) // cycle)) for cycle in cycles}
    return next((cycle for cycle in cycles if counts[cycle] >= LEAST_PERIODS), step)
