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
REPEATS_ALLOWED = (0.02, 0.25)  # shares of rows: a strict search, then a lenient one


def infer_series(file: str, time: np.ndarray, columns: dict[str, pd.Series]) -> tuple[str, ...]:
    """The keys that make the fewest series in which times hardly repeat."""
    moment = joint_codes([time])
    moments = moment.max() + 1
    if moments == len(time):
        return ()
    # Whole moments are examined, since it is rows of the same time that keys must tell apart.
    chosen = np.random.default_rng(0).permutation(moments) < max(
        ROWS_EXAMINED * moments / len(time), 8
    )
    rows = chosen[moment]
    moment, moments = moment[rows], chosen.sum()
    codes = {
        name: joint_codes([values[rows]])
        for name, values in columns.items()
        if _may_be_key(name, values[rows])
        and not determines(moment, values[rows].fillna(-1 if is_numeric(values) else ""))
    }
    names = sorted(
        codes,
        key=lambda name: (not suggests(name, SERIES), is_numeric(columns[name]), name.lower()),
    )[:MAX_CANDIDATES]
    crowded = len(moment) >= CROWDED * moments
    options = []
    for keys in (keys for size in range(MAX_KEYS) for keys in combinations(names, size + 1)):
        series = joint_codes([codes[name] for name in keys])
        count, cells = series.max() + 1, joint_codes([moment, series]).max() + 1
        if cells >= 2 * count and (crowded or cells >= 0.5 * count * moments):
            options.append((count, 1 - cells / len(moment), keys))
    for allowed in REPEATS_ALLOWED:
        if fitting := [option for option in options if option[1] <= allowed]:
            return tuple(sorted(min(fitting, key=lambda option: option[0])[2], key=str.casefold))
    if crowded and names:
        raise StackbikeError(
            f"{file} has about {len(moment) / moments:.1f} rows for each time, and no columns "
            f"that tell them all apart. The candidates are {listed(names)}. "
            "Name the keys with --series COL, or give --series '' for a single series."
        )
    return ()


def _may_be_key(name: str, values: pd.Series) -> bool:
    if suggests(name, HOLIDAY) or (suggests(name, WEATHER) and not suggests(name, SERIES)):
        return False
    return not is_numeric(values) or bool((values.dropna() % 1 == 0).all())
