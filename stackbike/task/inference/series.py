"""Which columns tell one series from another."""

from itertools import combinations

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.task.columns import is_numeric
from stackbike.task.keys import determines, joint_codes
from stackbike.task.vocabulary import HOLIDAY, SERIES, WEATHER, listed, suggests

ROWS_EXAMINED = 30_000
MAX_CANDIDATES = 8
MAX_KEYS = 4
CROWDED = 1.5  # rows for each time; fewer can be mere repeats
# The share of rows that may still repeat a time. More is allowed to columns named like keys.
FEW_REPEATS, MANY_REPEATS = 0.02, 0.25


def infer_series(file: str, time: np.ndarray, columns: dict[str, pd.Series]) -> tuple[str, ...]:
    """The keys that make the fewest series in which times hardly repeat."""
    moment = joint_codes([time])
    if moment.max() + 1 == len(time):
        return ()
    rows = _examined(moment)
    moment = joint_codes([moment[rows]])
    codes = _candidates(moment, {name: values[rows] for name, values in columns.items()})
    moments = moment.max() + 1
    crowded = len(moment) >= CROWDED * moments
    options = []
    for keys in (keys for size in range(MAX_KEYS) for keys in combinations(codes, size + 1)):
        series = joint_codes([codes[name] for name in keys])
        count, cells = series.max() + 1, joint_codes([moment, series]).max() + 1
        repeats = 1 - cells / len(moment)
        allowed = MANY_REPEATS if all(suggests(key, SERIES) for key in keys) else FEW_REPEATS
        is_panel = cells >= 2 * count and (crowded or cells >= 0.5 * count * moments)
        if is_panel and repeats <= allowed:
            options.append((repeats > FEW_REPEATS, count, keys))
    if options:
        return tuple(sorted(min(options, key=lambda option: option[:2])[2], key=str.casefold))
    if crowded and codes:
        raise StackbikeError(
            f"{file} has about {len(moment) / moments:.1f} rows for each time, and no columns "
            f"that tell them all apart. The candidates are {listed(codes)}. "
            "Name the keys with --series COL, or give --series '' for a single series."
        )
    return ()


def _examined(moment: np.ndarray) -> np.ndarray:
    """A sample of whole moments, since it is rows of the same time that keys must tell apart."""
    moments = moment.max() + 1
    wanted = max(ROWS_EXAMINED * moments / len(moment), 8)
    return (np.random.default_rng(0).permutation(moments) < wanted)[moment]


def _candidates(moment: np.ndarray, columns: dict[str, pd.Series]) -> dict[str, np.ndarray]:
    """The codes of columns that vary within a moment, likeliest first."""

    def unlikeliness(name: str) -> tuple[bool, bool, str]:
        return not suggests(name, SERIES), is_numeric(columns[name]), name.casefold()

    names = [name for name in sorted(columns, key=unlikeliness) if _may_be_key(name, columns[name])]
    codes = {name: joint_codes([columns[name]]) for name in names}
    varying = [name for name in names if not determines(moment, codes[name])]
    return {name: codes[name] for name in varying[:MAX_CANDIDATES]}


def _may_be_key(name: str, values: pd.Series) -> bool:
    if suggests(name, HOLIDAY) or (suggests(name, WEATHER) and not suggests(name, SERIES)):
        return False
    return not is_numeric(values) or bool((values.dropna() % 1 == 0).all())
