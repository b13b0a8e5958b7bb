"""Which hours a file covers, judged from its trips per hour. Hours and days count from 1970."""

from collections import Counter
from collections.abc import Mapping
from itertools import groupby

import numpy as np

LONGEST_LULL = 7  # days without trips that still count as days of zero demand
QUIET = 0.05  # of a typical day's trips
CLIFF = 10  # how many times busier a file's own days are than the strays beside them
MISSED_TRIPS = 10  # an empty stretch that should hold this many trips was not recorded


def covered_hours(trips_by_hour: Mapping[int, int]) -> set[int]:
    daily: Counter[int] = Counter()
    for hour, trips in trips_by_hour.items():
        daily[hour // 24] += trips
    # The trips on the median trip's day, which any number of stray dates cannot move.
    counts = list(daily.values())
    typical = int(np.quantile(counts, 0.5, weights=counts, method="inverted_cdf"))
    runs = _runs(sorted(daily), LONGEST_LULL)
    main = max(runs, key=lambda run: _total(daily, run))
    days = [
        day
        for run in runs
        if run == main or not _is_stray(run, main, daily, typical)
        for day in _without_fringes(run, daily, typical)
    ]
    return {hour for run in _runs(days, 0) for hour in _recorded_hours(run, trips_by_hour)}


def _runs(days: list[int], longest_gap: int) -> list[range]:
    breaks = np.flatnonzero(np.diff(days) > longest_gap + 1) + 1
    return [range(run[0], run[-1] + 1) for run in np.split(np.array(days), breaks)]


def _total(daily: Counter[int], run: range) -> int:
    return sum(daily[day] for day in run)


def _is_stray(run: range, main: range, daily: Counter[int], typical: int) -> bool:
    trips = _total(daily, run)
    years_away = max(run.start - main.stop, main.start - run.stop) > 365
    is_sliver = len(run) <= 2 and trips <= _total(daily, main) / 2
    return trips < QUIET * typical * len(run) or (years_away and is_sliver)


def _without_fringes(run: range, daily: Counter[int], typical: int) -> list[int]:
    """Drop quiet stretches that end in a cliff. A slow winter fades out, so it stays."""
    kept = []
    for quiet, group in groupby(run, key=lambda day: daily[day] < QUIET * typical):
        days = list(group)
        beside = [daily[day] for day in (days[0] - 1, days[-1] + 1) if day in run]
        may_be_stray = quiet and (len(beside) == 1 or len(days) > LONGEST_LULL)
        if not may_be_stray or CLIFF * max(daily[day] for day in days) > min(beside, default=0):
            kept += days
    return kept


def _recorded_hours(run: range, trips_by_hour: Mapping[int, int]) -> range:
    """Whole days, unless the records plainly start or stop in the middle of one."""
    start, stop = run.start * 24, run.stop * 24
    seen = [hour for hour in range(start, stop) if hour in trips_by_hour]
    if not seen:
        return range(start, stop)
    usual = [sum(trips_by_hour.get(h, 0) for h in range(start + o, stop, 24)) for o in range(24)]

    def is_cut(empty: range, rest_of_day: range) -> bool:
        # Scaled by the rest of that day, so that a quiet Sunday is not taken for a cut.
        held = sum(trips_by_hour.get(hour, 0) for hour in rest_of_day)
        missed, rest = (sum(usual[hour % 24] for hour in part) for part in (empty, rest_of_day))
        return held * missed > MISSED_TRIPS * rest

    first, last = seen[0], seen[-1] + 1
    late = is_cut(range(start, first), range(first, start + 24))
    early = is_cut(range(last, stop), range(stop - 24, last))
    return range(first if late else start, last if early else stop)
