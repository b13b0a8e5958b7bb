"""Peaks and dips that come round with the calendar, learned from the history."""

import numpy as np
import pandas as pd

from stackbike.models.problem import Problem
from stackbike.models.structural.baseline import Recipe, fit_baseline, foundation
from stackbike.models.structural.estimators import TINY, local_levels, totals
from stackbike.models.structural.feast_months import feast_month_effects
from stackbike.models.structural.feasts import Feast, feasts_by_calendar
from stackbike.models.structural.grid import Grid
from stackbike.models.structural.occasions import daily_occasions, weekly_occasions
from stackbike.models.structural.recurrence import Recurrence
from stackbike.task.frequency import DAY, YEAR_DAYS

LEVEL_DAYS = 91  # a median over these is not moved by a month of fasting or of gift buying
WANDERING = 0.6  # noise has steps of 1.4 times its departures, and a random walk of about 0.35
NIMBLE_PERIODS, SPIKE = 9, 8  # such a series keeps only what is this many steps off a quick level
LEAST_DAYS = 56  # of history: nothing here comes round twice in less
LEAST_SELLING = 0.5  # of its periods, for a series to show peaks of its own
ORDINARY = 4  # times the mean departure: what lies beyond may be a peak, and is not noise
MOST_WEEKLY_DAYS = 14  # a longer step has its month's season, and only moving feasts are left


def peak_effects(problem: Problem) -> np.ndarray:
    """In the link scale, for the past rows and then the future ones."""
    split, frequency = problem.split, problem.timeline.frequency
    days = np.ptp(problem.timeline.seconds[split.past]) / DAY
    by_date = frequency.dated and frequency.cycle == DAY and frequency.periods_per_year > 2
    if not by_date or days < LEAST_DAYS:
        return np.zeros(len(split.rows), np.float32)

    grid = foundation(problem)[0]
    table, seen = _departures(problem, grid)
    sold, sells = np.zeros_like(seen), np.flatnonzero(problem.demand)
    sold[grid.period[sells], grid.series[sells]] = True
    steady = sold.sum(axis=0) >= LEAST_SELLING * seen.sum(axis=0)
    # Skewed noise lies above its median on average, and would pass for a peak on every occasion.
    count = np.maximum(seen.sum(axis=0), 1)
    limit = np.where(steady, ORDINARY * np.abs(table).sum(axis=0) / count, np.inf)
    table -= seen * table.clip(-limit, limit).sum(axis=0) / count
    effect = np.zeros(table.shape, np.float32)
    for members, feasts in feasts_by_calendar(split):
        if len(own := members[seen[:, members].any(axis=0)]):
            effect[:, own] = _learn(grid, table[:, own], seen[:, own], steady[own], feasts)
    by_row = (grid.gain * effect[grid.period, grid.series]).astype(np.float32)
    if grid.series_count == 1 and frequency.subdaily:
        # Events learn a named holiday hour by hour, and with one series nothing is left to differ.
        by_row[split.timeline.holiday[split.rows] & (split.timeline.event[split.rows] >= 0)] = 0
    return by_row


def _learn(
    grid: Grid, table: np.ndarray, seen: np.ndarray, steady: np.ndarray, feasts: list[Feast]
) -> np.ndarray:
    """The effects for series that share a calendar, as periods by series."""
    frequency, day = grid.frequency, _days(grid)
    if frequency.period_days > MOST_WEEKLY_DAYS:
        every = np.arange(day[0] - round(YEAR_DAYS), day[-1] + round(YEAR_DAYS))
        period = frequency.periods((every * DAY).astype("datetime64[s]")) - grid.first_period
        year = round(frequency.periods_per_year)
        return steady * feast_month_effects(table, seen, feasts, every, period, year)
    if frequency.has_weekdays:
        kinds = daily_occasions(day, feasts)
    else:
        name = str(grid.split.timeline.settings.time)
        kinds = weekly_occasions(day, feasts, round(frequency.period_days), name)
    return Recurrence(table, seen, steady).effects(kinds)


def _departures(problem: Problem, grid: Grid) -> tuple[np.ndarray, np.ndarray]:
    """From the profile, the covariates and a local level, as periods by series. And where seen."""
    known = grid.known
    by_period, shape = grid.by_period(grid.series, grid.series_count)
    residual = grid.linked - fit_baseline(problem, Recipe()).without_level[:known]
    # Not the grid's own precision, which takes a peak for an outage.
    weight = grid.gain[:known] / grid.noise
    sums = totals(by_period[:known], weight * residual, shape)
    weight = totals(by_period[:known], weight * grid.gain[:known], shape)
    table, seen = sums / (weight + TINY), weight > 0
    frequency = grid.frequency
    monthly = frequency.period_days > MOST_WEEKLY_DAYS
    window = frequency.periods_per_year if monthly else LEVEL_DAYS / frequency.period_days
    left = table - local_levels(table, seen, round(window) | 1)
    # A level that wanders, as a price does, would pass for a peak on whatever dates it strayed.
    step = _usual(np.diff(np.where(seen, left, np.nan)))
    if (wanders := step < WANDERING * _usual(np.where(seen, left, np.nan))).any():
        spikes = table[wanders] - local_levels(table[wanders], seen[wanders], NIMBLE_PERIODS)
        left[wanders] = spikes * (np.abs(spikes) > SPIKE * step[wanders, None])
    table = seen * left
    return np.ascontiguousarray(table.T, np.float32), np.ascontiguousarray(seen.T)


def _usual(table: np.ndarray) -> np.ndarray:
    """The median size of each row's known values, which peaks do not move."""
    return pd.DataFrame(np.abs(table)).median(axis=1).to_numpy()


def _days(grid: Grid) -> np.ndarray:
    """The date of each period in days since 1970. Periods without rows get one in between."""
    day = np.zeros(grid.periods, np.int64)
    day[grid.period] = grid.split.timeline.seconds[grid.split.rows] // DAY
    present = np.flatnonzero(np.bincount(grid.period))
    return np.interp(np.arange(grid.periods), present, day[present]).round().astype(np.int64)
