"""Find one table's rows in another, by what their cells mean and never by their position."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.codes import first_rows, joint_codes
from stackbike.files.tables import Table
from stackbike.files.times import looks_like_time
from stackbike.task.columns import labels, require, times_of
from stackbike.task.keys import number_labels
from stackbike.task.settings import Settings

# One key as whole numbers that compare across two tables: the one that asks, and the one searched.
Key = tuple[np.ndarray, np.ndarray]


def label_key(wanted: pd.Series, among: pd.Series) -> Key:
    theirs, ours = number_labels([among, wanted]).codes
    return ours, theirs


def joint_key(keys: Sequence[Key]) -> Key:
    codes = joint_codes([np.concatenate(key) for key in keys])
    return codes[: len(keys[0][0])], codes[len(keys[0][0]) :]


def look_up(keys: Sequence[Key]) -> np.ndarray:
    """For each row that asks, the first row that has its keys, or -1."""
    wanted, among = joint_key(keys)
    return first_rows(among, max(wanted.max(initial=-1), among.max(initial=-1)) + 1)[wanted]


def find_labels(wanted: pd.Series, among: pd.Series) -> np.ndarray:
    return look_up([label_key(wanted, among)])


def pair_up(keys: Sequence[Key]) -> np.ndarray:
    """Like `look_up`, but a row is found only once: repeats pair up in order."""
    wanted, among = joint_key(keys)
    return look_up([(wanted, among), (_occurrence(wanted), _occurrence(among))])


def _occurrence(codes: np.ndarray) -> np.ndarray:
    return pd.Series(codes).groupby(codes).cumcount().to_numpy()


def column_keys(wanted: Table, among: Table, names: Sequence[str], settings: Settings) -> list[Key]:
    """The keys of columns that both tables have. Times may be written differently."""
    return [_column_key(wanted, among, name, settings) for name in names]


def _column_key(wanted: Table, among: Table, name: str, settings: Settings) -> Key:
    ours, theirs = labels(wanted, name), labels(among, name)
    column = require(wanted, name)
    is_time = column in map(wanted.find, settings.time) and looks_like_time(wanted, column)
    if is_time and not set(ours.cat.categories) <= set(theirs.cat.categories):
        one, other = times_of([wanted, among], settings, [name])
        return one.view(np.int64), other.view(np.int64)
    return label_key(_unescaped(ours), _unescaped(theirs))


def _unescaped(text: pd.Series) -> pd.Series:
    """An apostrophe is how a written file keeps text from running as a formula."""
    return text.map(lambda cell: cell.removeprefix("'"), na_action="ignore")


def match_rows(wanted: Table, among: Table, ids: Sequence[str], settings: Settings) -> np.ndarray:
    """For each row of `wanted`, the row of `among` with its ids. There must be one."""
    if all(labels(wanted, name).equals(labels(among, name)) for name in ids):
        return np.arange(len(wanted))  # the usual case, in which no spelling needs a look
    found = pair_up(column_keys(wanted, among, ids, settings))
    if (found < 0).any():
        first = int((found < 0).argmax())
        key = ", ".join(f"{name} {labels(wanted, name).iloc[first]}" for name in ids)
        raise StackbikeError(
            f"{among.name} has no row for {key} ({wanted.name}, line {wanted.line(first)}); "
            f"it lacks {(found < 0).sum():,} in all. Use files that cover the same rows."
        )
    return found
