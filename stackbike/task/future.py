"""The rows after the end of the history."""

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.times import parse_duration
from stackbike.task.frequency import DAY, WEEK, Frequency
from stackbike.task.keys import SERIES_NAMED, series_in_words
from stackbike.task.limits import MAX_ROWS, check_size, longest_gap
from stackbike.task.opening import Opening
from stackbike.task.schedule import Schedule
from stackbike.task.task import Rows
from stackbike.task.vocabulary import some_of

USUAL_STEPS, MOST_USUAL_STEPS = 6, 12  # of a default horizon: without a season, and with one
SILENT_DAYS, SILENT_PERIODS = 28, 6  # a series has not ended until both have passed
PAUSE_MARGIN = 1.5  # nor until its silence outlasts its longest pause by this factor
SHARING_AN_END = 0.25  # of the series


def usual_horizon(history: Rows, frequency: Frequency) -> str:
    """A week of days or hours. Otherwise one season, or what a short history can support."""
    if frequency.has_weekdays and frequency.cycle == DAY:
        return "7d"
    season = min(frequency.seasons, default=USUAL_STEPS)
    steps = season if frequency.subdaily else min(season, MOST_USUAL_STEPS)
    return str(max(1, min(steps, len(np.unique(frequency.steps(history.time))) // 4)))


def future_rows(
    history: Rows,
    series_keys: pd.DataFrame,
    end: np.datetime64,
    frequency: Frequency,
    horizon: str,
    planned: np.ndarray,
) -> tuple[Rows, list[str]]:
    """The horizon's rows, as yet without covariates, and notes. `planned` series have not ended."""
    schedule, steps = Schedule(history, frequency), _steps(horizon, frequency, end)
    series, notes = np.arange(len(schedule.ends)), []
    ended = _ended(schedule)
    if ended.any() and not _share_an_end(schedule.last_steps, ended):
        first = schedule.last_steps + 1
        notes.append("The series end at different times, so each is forecast from its own end.")
    else:
        step = frequency.steps(np.array([end]))
        first = np.maximum(step + (schedule.times(series, step) <= end), schedule.last_steps + 1)
        if (ended := ended & ~np.isin(series, planned)).any():
            notes.append(_about_ended(series_keys, schedule, np.flatnonzero(ended)))
        series, first = series[~ended], first[~ended]
    check_size("rows to forecast", steps * len(series), MAX_ROWS, "Give a shorter --horizon.")

    opening = Opening(history, frequency)
    if horizon.isdigit():
        steps = _with_closed_steps(steps, schedule, opening, series[0], first[0])
    time = schedule.times(series, first + np.arange(steps)[:, None])
    series = np.broadcast_to(series, time.shape)
    if (is_open := opening.at(series, time)).any():
        time, series = time[is_open], series[is_open]
    order = np.lexsort((series.ravel(), time.ravel()))
    return Rows.bare(time.ravel()[order], series.ravel()[order]), notes


def _steps(horizon: str, frequency: Frequency, end: np.datetime64) -> int:
    if horizon.isdigit():
        steps = int(horizon)
    elif not frequency.dated:
        raise StackbikeError(
            f"The horizon {horizon} means nothing for numbered periods. Count them: --horizon 4"
        )
    elif frequency.unit == "business day":
        start, days = end.astype("datetime64[D]") + 1, parse_duration(horizon).astype("m8[D]")
        steps = int(days > 0 and max(1, np.busday_count(start, start + days, frequency.workweek)))
    else:
        share = parse_duration(horizon).astype(np.int64) / frequency.seconds
        is_whole = frequency.unit == "second" or share < 0.9  # four weeks pass for a month
        steps = int(share) if is_whole else round(share)
    if not steps:
        raise StackbikeError(
            f"The horizon {horizon} is shorter than the data's step of {frequency.span(1)}. "
            "Give a longer --horizon, or a number of steps such as 4."
        )
    limit = longest_gap(frequency) // frequency.seconds
    check_size(f"{frequency.step_name}s in the horizon", steps, limit, "Give a shorter --horizon.")
    return steps


def _with_closed_steps(
    wanted: int, schedule: Schedule, opening: Opening, series: int, first: int
) -> int:
    """How many steps it takes, from `first` on, to pass as many open ones as are wanted."""
    week = first + np.arange(schedule.frequency.steps_in(WEEK))
    is_open = np.flatnonzero(opening.anywhere(schedule.times(np.array(series), week)))
    if not len(is_open):
        return wanted
    weeks, rest = divmod(wanted - 1, len(is_open))
    return int(weeks * len(week) + is_open[rest] + 1)


def _ended(schedule: Schedule) -> np.ndarray:
    """The series that have been silent for long, and for longer than they ever paused."""
    history, frequency = schedule.history, schedule.frequency
    period = pd.Series(frequency.periods(history.time))
    pause = period.groupby(history.series).diff().groupby(history.series).max().fillna(0)
    silence = period.iloc[-1] - frequency.periods(schedule.ends)
    least = max(SILENT_PERIODS, SILENT_DAYS / frequency.period_days)
    return silence > np.maximum(least, PAUSE_MARGIN * pause.to_numpy())


def _share_an_end(last_steps: np.ndarray, ended: np.ndarray) -> bool:
    """A business has a present that its live series reach. A mere collection of series has none."""
    at_one_end = np.unique(last_steps[ended], return_counts=True)[1].max()
    return bool(
        (~ended).mean() >= SHARING_AN_END or (last_steps == last_steps.max()).sum() > at_one_end
    )


def _about_ended(series_keys: pd.DataFrame, schedule: Schedule, ended: np.ndarray) -> str:
    ends = schedule.frequency.written(schedule.ends[ended])
    named = map("{} ({})".format, series_in_words(series_keys.iloc[ended]), ends)
    return f"No forecast for series that ended long ago: {some_of([*named], SERIES_NAMED, '; ')}."
