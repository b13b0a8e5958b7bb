"""Bringing times in UTC onto the local clock that other rows show by their offsets."""

from collections.abc import Sequence
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError

HOUR = 3600


def to_wall_clock(
    names: Sequence[str], times: Sequence[np.ndarray], offsets: Sequence[np.ndarray]
) -> list[np.ndarray]:
    """Each file's times as written, except that UTC follows the local offsets given elsewhere."""
    in_utc = [_utc_rows(offset) for offset in offsets]
    utc_file = next((name for name, rows in zip(names, in_utc, strict=True) if rows.any()), None)
    if utc_file is None:
        return list(times)
    time, offset, utc = np.concatenate(times), np.concatenate(offsets), np.concatenate(in_utc)
    local = ~utc & ~np.isnan(offset)
    if local.any():
        instants = time[local] - offset[local].astype("timedelta64[s]")
        time[utc] = _localise(time[utc], _matching_zones(instants, offset[local]), utc_file)
        return np.split(time, np.cumsum([len(each) for each in times])[:-1])
    for name, rows in zip(names, in_utc, strict=True):
        if not rows.any():
            raise StackbikeError(
                f"{utc_file} gives its times in UTC, but {name} gives no offset, so their clocks "
                "may differ. Save both in local time, or both with offsets."
            )
    return list(times)


def _utc_rows(offsets: np.ndarray) -> np.ndarray:
    """Rows at offset zero, unless the file is from a place like London, where that is winter."""
    is_local = (offsets == HOUR).any()
    return (offsets == 0) & ~is_local


def _offsets_in(zone: str, instants: np.ndarray) -> np.ndarray:
    local = pd.DatetimeIndex(instants, tz="UTC").tz_convert(zone).tz_localize(None)
    return local.to_numpy() - instants


def _matching_zones(instants: np.ndarray, offsets: np.ndarray) -> list[str]:
    instants, first = np.unique(instants, return_index=True)
    shifts = offsets[first].astype("timedelta64[s]")
    zones = sorted(available_timezones())
    for some in (slice(1), slice(None)):  # one instant rules out most zones cheaply
        zones = [
            zone for zone in zones if (_offsets_in(zone, instants[some]) == shifts[some]).all()
        ]
    return zones


def _localise(utc: np.ndarray, zones: list[str], name: str) -> np.ndarray:
    """A clock change may fall among these times, so all zones that fit must agree on them."""
    instants, codes = np.unique(utc, return_inverse=True)
    shifts = (_offsets_in(zone, instants) for zone in zones)
    shift = next(shifts, None)
    if shift is None or any((other != shift).any() for other in shifts):
        raise StackbikeError(
            f"{name} gives times in UTC, and the local offsets in the other rows do not show "
            "when the clocks change in that period. Save it in local time, like the rest."
        )
    return utc + shift[codes]
