"""Columns that place a row in its day, its week and its year, as far as its step allows."""

import numpy as np

from stackbike.features.covariates import Columns
from stackbike.features.timeline import Timeline
from stackbike.task.frequency import DAY, HOUR, YEAR_DAYS

DAWN, EVENING = 5, 18  # hours. Until dawn, the night belongs to the evening before
MIDWINTER = -10  # days from the new year, where the cosine of the year then peaks


def week_columns(timeline: Timeline, rows: np.ndarray) -> Columns:
    off, tomorrow = timeline.off[rows], timeline.off_tomorrow[rows]
    columns = {
        "weekday": timeline.weekday[rows],
        "day off": off,
        "holiday": timeline.holiday[rows],
        "eve of a day off": tomorrow,
        "after a day off": timeline.off_yesterday[rows],
    }
    if timeline.frequency.subdaily:
        hour = timeline.seconds[rows] % DAY / HOUR
        columns |= {
            "hour": hour,
            "hours since dawn": (hour - DAWN) % 24,
            "night out": np.where(hour < DAWN, off, tomorrow & (hour >= EVENING)),
            "hour (sine)": np.sin(hour * np.pi / 12),
            "hour (cosine)": np.cos(hour * np.pi / 12),
        }
    return columns


def year_columns(timeline: Timeline, rows: np.ndarray) -> Columns:
    if not timeline.frequency.dated:
        return {}
    date = timeline.time[rows].astype("datetime64[D]")
    angle = 2 * np.pi * (date.astype(np.int64) - MIDWINTER) / YEAR_DAYS
    columns = {"year (sine)": np.sin(angle), "year (cosine)": np.cos(angle)}
    if not timeline.frequency.subdaily:
        columns["week number"] = (date - date.astype("datetime64[Y]")).astype(int) // 7
        columns["day of month"] = (date - date.astype("datetime64[M]")).astype(int)
    return columns


def calendar_fields(timeline: Timeline, rows: np.ndarray) -> list[np.ndarray]:
    """Whole numbers to encode as categories: the hour by kind of day, weekday, and part of week."""
    if not timeline.frequency.has_weekdays:
        return [timeline.step[rows] % season for season in timeline.frequency.seasons]
    hour, weekday = timeline.seconds[rows] % DAY // HOUR, timeline.weekday[rows]
    quarter_days = [weekday * 4 + hour // 6] * timeline.frequency.subdaily
    return [2 * hour + timeline.off[rows], weekday, *quarter_days]
