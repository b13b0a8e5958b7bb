"""Calendar fields of NumPy times."""

import numpy as np

LAST_REPEATED_HOUR = 3  # clocks go back on a Sunday, no later than this


def hour_of(time: np.ndarray) -> np.ndarray:
    return time.astype("datetime64[h]").astype(np.int64) % 24


def weekday_of(time: np.ndarray) -> np.ndarray:
    """Monday is 0."""
    return (time.astype("datetime64[D]").astype(np.int64) + 3) % 7


def month_of(time: np.ndarray) -> np.ndarray:
    """January is 0."""
    return time.astype("datetime64[M]").astype(np.int64) % 12
