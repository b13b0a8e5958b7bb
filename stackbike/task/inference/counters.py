"""Columns that name or count rows. A tree would learn the date from them."""

import numpy as np
import pandas as pd

from stackbike.files.tables import Table
from stackbike.files.times import looks_like_time
from stackbike.task.columns import holds_numbers, is_numeric
from stackbike.task.inference.ledger import Ledger
from stackbike.task.vocabulary import ID, suggests, words

ENOUGH_VALUES = 8  # a column with fewer, such as a year, marks eras and counts nothing
ROWS_EXAMINED = 1000  # a counter shows itself from the first line on


def find_counters(ledger: Ledger, time: np.ndarray, known: list[str]) -> None:
    ids, train, rows = [], ledger.train, sum(map(len, ledger.sources.tables))
    for name in (name for name in ledger.free if name not in known):
        if looks_like_time(train, name):
            ledger.give("ignored", [name], "another column of times")
        elif _counts_lines(train, name) or _names_rows(train, name, rows):
            ids.append(name)
        elif _counts_time(train, name, time):
            ledger.give("ignored", [name], "counts the time")
    sample, joined = ledger.sources.sample, ledger.sources.joined_columns
    chosen = sorted(
        (name for name in ids if name in ledger.in_test and name not in joined),
        key=lambda name: (sample is None or not sample.find(name), not suggests(name, ID)),
    )[:1]
    ledger.give("id", chosen, "names each row, so it is never a feature")
    ledger.give("ignored", [name for name in ids if name not in chosen], "numbers the rows")


def _counts_lines(table: Table, name: str) -> bool:
    """Judged on the text, since a damaged cell does no harm in a column that no model reads."""
    if table.count_distinct(name) < len(table):
        return False
    numbers = pd.to_numeric(table.text(name)[:ROWS_EXAMINED], errors="coerce")
    return bool((numbers.diff() == 1).mean() > 0.95)


def _names_rows(table: Table, name: str, rows: int) -> bool:
    """Whether every row has its own value, of a kind that measures nothing."""
    is_text, values = not holds_numbers(table, name), table.distinct_values(name)
    if len(values) < len(table) or not values.is_unique or values.isna().any():
        return False
    if suggests(name, ID) or words(name).endswith(" id") or is_text:
        return True
    return _is_whole(values) and np.ptp(values) < 1.1 * rows


def _counts_time(table: Table, name: str, time: np.ndarray) -> bool:
    """Whether whole numbers climb steadily with the time, as a day number does."""
    distinct = table.distinct_values(name)
    if not _is_whole(distinct) or distinct.nunique() < ENOUGH_VALUES:
        return False
    codes, seconds = table.coded(name)[0], time.view(np.int64)
    first, last = np.full(len(distinct), seconds.max()), np.full(len(distinct), seconds.min())
    np.minimum.at(first, codes, seconds)
    np.maximum.at(last, codes, seconds)
    starts, ends = pd.Series(first).groupby(distinct).min(), pd.Series(last).groupby(distinct).max()
    if (starts.to_numpy()[1:] < ends.to_numpy()[:-1]).any():
        return False
    return bool(table.values(name).corr(pd.Series(seconds, copy=False)) > 0.99)


def _is_whole(values: pd.Series) -> bool:
    return is_numeric(values) and bool((values % 1 == 0).all())
