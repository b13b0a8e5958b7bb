"""Which series each row belongs to, and each series' keys and static columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from stackbike.files.cells import TEXT
from stackbike.files.codes import joint_codes, narrow
from stackbike.files.tables import Table
from stackbike.task.columns import covariate, distinct_labels, labels, require
from stackbike.task.keys import folded, number_labels, spellings_of
from stackbike.task.settings import Settings


class Latest(NamedTuple):
    """A static column's last filled cell in each series that has one."""

    cells: Table
    series: pd.Index


@dataclass(frozen=True, eq=False)
class Roster:
    """The train table's series, by which another table's rows are numbered too."""

    keys: dict[str, pd.Series]  # a row for each way in which a series is written
    rivals: dict[str, set[str]]  # for each key, the spellings that are kept apart
    latest: dict[str, Latest]
    static: pd.DataFrame

    def with_table(self, table: Table, time: np.ndarray) -> tuple[np.ndarray, pd.DataFrame]:
        """Each row's series, and `static` with any that are new."""
        keys, place = _written_keys(table, tuple(self.keys))
        for name, theirs in keys.items():
            if (theirs == "").all() and (self.keys[name] != "").all():
                every = np.ones(len(table), bool)
                raise table.fault(require(table, name), every, "as in every row. Fill it in.")
        numbers, series_keys = _number_series([self.keys, keys], self.rivals)
        series = numbers[1][place]
        latest = _latest(table, time, series, list(filter(table.find, self.latest)))
        return series, _with_static(series_keys, self.latest, latest)


def read_roster(train: Table, time: np.ndarray, settings: Settings) -> tuple[np.ndarray, Roster]:
    """Each row's series, in the smallest type that holds it, and the roster of them."""
    keys, place = _written_keys(train, settings.series)
    rivals = {name: _rivals(name, keys, place, time) for name in keys}
    (numbers,), series_keys = _number_series([keys], rivals)
    series = narrow(numbers, len(series_keys))[place]
    latest = _latest(train, time, series, settings.static)
    return series, Roster(keys, rivals, latest, _with_static(series_keys, latest))


def _written_keys(table: Table, names: tuple[str, ...]) -> tuple[dict[str, pd.Series], np.ndarray]:
    """The distinct sets of keys, and each row's place among them."""
    if not names:
        return {}, np.zeros(len(table), np.int8)
    distinct, place = table.condensed([require(table, name) for name in names])
    return {name: labels(distinct, name) for name in names}, place


def _number_series(
    tables: list[dict[str, pd.Series]], rivals: dict[str, set[str]]
) -> tuple[list[np.ndarray], pd.DataFrame]:
    """Each table's series numbers, and each series' keys. The first table's series come first."""
    if not rivals:
        return [np.zeros(1, np.int64) for _ in tables], pd.DataFrame(index=[0])
    found = {name: number_labels([keys[name] for keys in tables], rivals[name]) for name in rivals}
    codes = {name: np.concatenate(each.codes) for name, each in found.items()}
    ends = np.cumsum([len(own) for own in next(iter(found.values())).codes])
    joint = joint_codes(list(codes.values()))
    series = joint_codes([~np.isin(joint, joint[: ends[0]]), joint])
    example = np.unique(series, return_index=True)[1]
    names = {name: each.names[codes[name][example]] for name, each in found.items()}
    return np.split(series, ends[:-1]), pd.DataFrame(names, dtype=TEXT)


def _rivals(name: str, keys: dict[str, pd.Series], place: np.ndarray, time: np.ndarray) -> set[str]:
    """Spellings that fold alike but share a time, and so are different keys."""
    codes, spellings = spellings_of(keys[name])
    alike = folded(spellings)
    if not alike.duplicated().any():
        return set()
    rows = alike.duplicated(keep=False).to_numpy()[codes][place]
    spelled = codes[place[rows]]
    others = [spellings_of(keys[other])[0][place[rows]] for other in keys if other != name]
    cell = joint_codes([time[rows], alike.to_numpy()[spelled], *others])
    shared = pd.Series(spelled).groupby(cell).transform("nunique") > 1
    return set(alike.to_numpy()[spelled[shared]])


def _latest(
    table: Table, time: np.ndarray, series: np.ndarray, names: Sequence[str]
) -> dict[str, Latest]:
    def last_rows(among: np.ndarray | slice) -> pd.Series:
        return pd.Series(time, copy=False)[among].groupby(series[among]).idxmax()

    if not names:
        return {}
    latest, ends = {}, last_rows(slice(None))
    for name in names:
        column, filled = require(table, name), np.asarray(distinct_labels(table, name) != "")
        last = ends if filled.all() else last_rows(filled[table.coded(column)[0]])
        latest[name] = Latest(table.take(last.to_numpy(np.int64), [column]), last.index)
    return latest


def _with_static(series_keys: pd.DataFrame, *tables: dict[str, Latest]) -> pd.DataFrame:
    """Where two tables give a series a value, the first one's counts."""
    columns = {name: pd.Series(dtype=float) for name in tables[0]}
    for name in columns:
        if found := [each[name] for each in tables if name in each and len(each[name].series)]:
            values = pd.concat(covariate([each.cells for each in found], name))
            columns[name] = values.groupby(np.concatenate([each.series for each in found])).first()
    return series_keys.assign(**columns)
