"""Which columns tell one series from another."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.codes import determines, joint_codes
from stackbike.files.tables import Table
from stackbike.task.columns import groups, is_numeric
from stackbike.task.limits import MIN_TIMES
from stackbike.task.vocabulary import HOLIDAY, PLACE_OR_PRODUCT, SERIES, WEATHER, listed, suggests

# Every set of up to MAX_KEYS candidates is tried, so all three are kept small.
ROWS_EXAMINED, MAX_CANDIDATES, MAX_KEYS = 30_000, 8, 4
LEAST_MOMENTS = 8  # examined, however many rows each has
CROWDED = 1.5  # rows for each time; fewer can be mere repeats
# The share of rows that may still repeat a time. More is allowed to columns named like keys.
FEW_REPEATS, MANY_REPEATS = 0.02, 0.25
LEAST_ROWS = 3  # of a series, on average: fewer are odd rows, not a history
DENSE = 0.5  # the share of the file's times that a series has, between its first and its last
NEARLY = 0.9


class Option(NamedTuple):
    keys: tuple[str, ...]
    series: int
    cells: int  # pairs of a series and a time
    density: float

    def completes(self, other: "Option") -> bool:
        """Whether it parts real series that the other merges, as two shops of one town."""
        gain = self.cells - other.cells
        is_real = gain >= LEAST_ROWS * (self.series - other.series)
        return gain > 0 and is_real and self.density >= NEARLY * other.density


def infer_series(
    table: Table, time: np.ndarray, names: Sequence[str], *, may_repeat: bool = False
) -> tuple[str, ...]:
    """The keys that make the fewest series in which times hardly repeat.

    Where rows `may_repeat`, as order lines do, only their names can show the keys.
    """
    every = joint_codes([time])
    rows = _examined(every)
    moment, some = joint_codes([every[rows]]), table.take(rows, names)
    moments = moment.max() + 1
    names = sorted(
        (n for n in names if _may_be_key(some, n, len(moment) / moments)),
        key=partial(_unlikeliness, some),
    )
    named = [n for n in names if suggests(n, PLACE_OR_PRODUCT) and not suggests(n, WEATHER)]
    if every.max() + 1 == len(time):
        return tuple(name for name in named if _takes_turns(table, name, every))[:1]
    codes = {name: groups(some, name) for name in names}
    varying = [name for name in names if not determines(moment, codes[name])][:MAX_CANDIDATES]
    crowded = len(moment) >= CROWDED * moments
    options = []
    for keys in (keys for size in range(MAX_KEYS) for keys in combinations(varying, size + 1)):
        option = _option(keys, joint_codes([codes[name] for name in keys]), moment)
        left, by_name = len(moment) - option.cells, all(suggests(key, SERIES) for key in keys)
        # Among a few repeats, keys must explain nearly all, and by series that last.
        explains = left <= (1 - NEARLY) * (len(moment) - moments)
        is_panel = crowded or (explains and (option.density >= DENSE or set(keys) <= set(named)))
        allowed = MANY_REPEATS if by_name else FEW_REPEATS
        if is_panel and option.cells >= 2 * option.series and left <= allowed * len(moment):
            options.append((left > FEW_REPEATS * len(moment), option))
    if options:
        best, *others = (option for _, option in sorted(options, key=lambda x: (x[0], x[1].series)))
        for option in others:
            best = option if option.completes(best) else best
        return tuple(sorted(best.keys, key=str.casefold))
    if may_repeat and (keys := _without_aliases([n for n in varying if n in named], codes)):
        return keys
    if crowded and varying:
        raise StackbikeError(
            f"{table.name} has about {len(moment) / moments:.1f} rows for each time, and no "
            f"columns that tell them all apart. The candidates are {listed(varying)}. "
            "Name the keys with --series COL, or give --series '' for a single series. "
            "If the rows are parts of a total, add --repeats sum."
        )
    return ()


def _option(keys: tuple[str, ...], series: np.ndarray, moment: np.ndarray) -> Option:
    ends = pd.Series(moment).groupby(series).agg(["min", "max"])
    cells = int(joint_codes([moment, series]).max()) + 1
    return Option(keys, len(ends), cells, cells / (ends["max"] - ends["min"] + 1).sum())


def _takes_turns(table: Table, name: str, moment: np.ndarray) -> bool:
    """Series that never share a time: one follows another, or each has its own weekday."""
    series = groups(table, name)
    order = np.lexsort((moment, series))
    gaps = pd.Series(moment[order]).groupby(series[order]).diff()
    regular = (gaps == gaps.groupby(series[order]).transform("median"))[gaps.notna()]
    return 1 < series.max() + 1 <= len(series) / MIN_TIMES and regular.mean() >= DENSE


def _without_aliases(names: list[str], codes: dict[str, np.ndarray]) -> tuple[str, ...]:
    """A shop's town adds nothing to the shop."""
    keys = list(names)
    for name in reversed(names):
        rest = [codes[key] for key in keys if key != name]
        if rest and determines(joint_codes(rest), codes[name]):
            keys.remove(name)
    return tuple(sorted(keys, key=str.casefold))


def _examined(moment: np.ndarray) -> np.ndarray:
    """A sample of whole moments, since it is rows of the same time that keys must tell apart."""
    moments = moment.max() + 1
    wanted = max(ROWS_EXAMINED * moments / len(moment), LEAST_MOMENTS)
    return (np.random.default_rng(0).permutation(moments) < wanted)[moment]


def _unlikeliness(table: Table, name: str) -> tuple[bool, bool, str]:
    return not suggests(name, SERIES), table.is_numeric(name), name.casefold()


def _may_be_key(table: Table, name: str, rows_a_time: float) -> bool:
    if suggests(name, HOLIDAY) or (suggests(name, WEATHER) and not suggests(name, SERIES)):
        return False
    values = table.values(name)
    if not is_numeric(values) or (values.dropna() % 1 == 0).all():
        return True
    # Ids such as 1.1 and 2.5 are about as many as the rows of one time. Amounts are far more.
    return suggests(name, SERIES) or values.nunique() <= CROWDED * rows_a_time
