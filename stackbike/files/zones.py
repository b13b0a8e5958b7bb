"""Bringing times onto the local clock, which demand follows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError

ADVICE = "Name the local clock, such as --timezone Europe/Paris."
# Local midnight falls on the day before, in UTC, from this hour on. Without a mark of UTC, only
# the late hours of Europe are suspected.
EARLIEST_MIDNIGHT, EARLIEST_UNMARKED = 11, 22


def on_local_clock(
    times: list[np.ndarray], offsets: list[np.ndarray], timezone: str
) -> list[np.ndarray]:
    """Times without an offset are in UTC, unless they are bare dates or others have an offset."""
    unmarked = all(np.isnan(offset).all() for offset in offsets)
    for time, offset in zip(times, offsets, strict=True):
        has_clock = (time != time.astype("datetime64[D]")).any()
        rows = ~np.isnan(offset) | (unmarked and has_clock)
        utc = pd.DatetimeIndex(time[rows] - np.nan_to_num(offset[rows]).astype("m8[s]"), tz="UTC")
        time[rows] = utc.tz_convert(timezone).tz_localize(None)
    return times


def require_local(names: Sequence[str], times: list[np.ndarray], offsets: list[np.ndarray]) -> None:
    """Refuse times that cannot be taken as written."""
    utc, local = [], []
    for name, offset in zip(names, offsets, strict=True):
        # Beside an offset of one hour, zero is the winter of a place like London.
        in_utc = (offset == 0).any() and not (offset == 3600).any()
        utc += [name] * bool(in_utc)
        local += [name] * bool(not in_utc or (np.abs(offset) > 0).any())
    if utc and local:
        raise StackbikeError(
            f"{utc[0]} gives times in UTC, but {local[0]} has local ones. {ADVICE}"
        )
    moments = np.unique(np.concatenate([pd.unique(time) for time in times]))
    if (hour := _shifting_midnight(moments)) >= (EARLIEST_MIDNIGHT if utc else EARLIEST_UNMARKED):
        raise StackbikeError(
            f"{names[0]} has its dates at {hour}:00 in one season and an hour later in the other, "
            f"as local midnight is in UTC. {ADVICE} To take them as written, give --timezone UTC."
        )
    if utc and _are_eastern_midnights(moments):
        raise StackbikeError(
            f"{names[0]} has all its dates at {str(moments[0])[11:16]} in UTC, which is the next "
            f"day's midnight further east. {ADVICE} To take them as written, give --timezone UTC."
        )


def _are_eastern_midnights(moments: np.ndarray) -> bool:
    """Noon and 23:59 are common stand-ins for a bare date."""
    clock, *others = np.unique(moments.view(np.int64) % 86_400)
    return len(moments) > 7 and not others and clock > 12 * 3600 and clock % 900 == 0


def _shifting_midnight(moments: np.ndarray) -> int:
    """The earlier hour, if daily or sparser times move by an hour with the seasons; or else -1."""
    hours = moments.astype("datetime64[h]").view(np.int64)
    distinct = np.unique((hours - 1) % 24 + 1)
    if len(distinct) != 2 or np.ptp(distinct) != 1 or np.diff(hours).min() < 23:
        return -1
    changes = moments[1:][np.diff(hours) % 24 != 0]
    return -1 if (np.diff(changes) < np.timedelta64(28, "D")).any() else int(distinct[0])
