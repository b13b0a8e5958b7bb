"""The shape of a submission: the sample's where there is one, or else the plainest that fits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.files.times import looks_like_time, read_times
from stackbike.task.columns import require
from stackbike.task.frequency import Frequency
from stackbike.task.keys import joint_codes, tidy
from stackbike.task.settings import Settings
from stackbike.task.task import Layout, Rows
from stackbike.task.vocabulary import ID, listed, suggests


def sample_layout(sample: Table, test: Table, position: np.ndarray, settings: Settings) -> Layout:
    """`position` gives the place in Task.test of each line of the test file."""
    predicted = _predicted_columns(sample, test, settings)
    ids = [name for name in sample.columns if name not in predicted]
    if len(sample) != len(test):
        raise StackbikeError(
            f"{sample.name} has {len(sample):,} rows but {test.name} has {len(test):,}. "
            "One may be cut short: download both again."
        )
    shared = [name for name in ids if test.find(name)]
    # Ids that the test file lacks can only be meant line for line.
    lines = match_rows(sample, test, shared, settings) if shared else np.arange(len(test))
    written = dict(zip(sample.columns, sample.header, strict=True))
    return Layout(
        header=tuple(sample.header),
        ids=_texts(sample, ids).rename(columns=written),
        target_columns=tuple(written[name] for name in predicted),
        order=position[lines],
        from_sample=True,
    )


def file_layout(
    rows: Table, ids: Sequence[str], position: np.ndarray, settings: Settings
) -> Layout:
    names = [found for name in ids if (found := rows.find(name))]
    return Layout((*names, *settings.targets), _texts(rows, names), settings.targets, position)


def future_layout(
    future: Rows, series_keys: pd.DataFrame, frequency: Frequency, settings: Settings
) -> Layout:
    ids = series_keys.iloc[future.series].reset_index(drop=True)
    name = settings.time[0] if len(settings.time) == 1 else "time"
    ids.insert(0, name, frequency.written(future.time))
    return Layout((*ids.columns, *settings.targets), ids, settings.targets, np.arange(len(future)))


def _texts(table: Table, names: Sequence[str]) -> pd.DataFrame:
    columns = {name: table.text(name).fillna("") for name in names}
    return pd.DataFrame(columns, pd.RangeIndex(len(table)))


def _predicted_columns(sample: Table, test: Table, settings: Settings) -> tuple[str, ...]:
    """The sample's column for each target: by name, or by place if it calls them otherwise."""
    spare = [name for name in sample.columns if not test.find(name) and not suggests(name, ID)]
    named = [found for target in settings.targets if (found := sample.find(target))]
    if len(named) == len(settings.targets) and set(spare[1:]) <= set(named):
        if not spare or spare[0] in named or spare[0] == sample.columns[0]:
            return tuple(named)
    elif not named and len(spare) == len(settings.targets):
        return tuple(spare)
    raise StackbikeError(
        f"The columns of {sample.name}, {listed(sample.columns)}, do not fit the targets "
        f"{listed(settings.targets)}. Give one --target for each column to predict."
    )


def match_rows(wanted: Table, among: Table, ids: Sequence[str], settings: Settings) -> np.ndarray:
    """For each row of `wanted`, the row of `among` with its ids. Repeats pair up in order."""
    codes = joint_codes([_comparable(wanted, among, name, settings) for name in ids])
    keys = [
        part + len(codes) * pd.Series(part).groupby(part).cumcount().to_numpy()
        for part in np.split(codes, [len(wanted)])
    ]
    found = pd.Index(keys[1]).get_indexer(keys[0])
    if (found < 0).any():
        first = int((found < 0).argmax())
        key = ", ".join(f"{name} {wanted.text(require(wanted, name)).iloc[first]}" for name in ids)
        raise StackbikeError(
            f"{among.name} has no row for {key} ({wanted.name}, line {wanted.line(first)}); "
            f"it lacks {(found < 0).sum():,} in all. Use files that cover the same rows."
        )
    return found


def _comparable(one: Table, other: Table, name: str, settings: Settings) -> np.ndarray | pd.Series:
    texts = [table.text(require(table, name)) for table in (one, other)]
    is_time = name.casefold() in (column.casefold() for column in settings.time)
    spelled_alike = set(texts[0].unique()) <= set(texts[1].unique()) if is_time else True
    if not spelled_alike and looks_like_time(one, require(one, name)):
        order, zone = settings.date_order, settings.timezone
        return np.concatenate(read_times([one, other], [name], date_order=order, timezone=zone))
    # An apostrophe is how a written file keeps text from running as a formula.
    return tidy(pd.concat(texts)).str.lower().str.removeprefix("'")
