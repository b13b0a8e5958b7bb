"""The train rows that a formula is fitted on: complete, in time order, and free of giveaways."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.codes import joint_codes
from stackbike.files.tables import Table
from stackbike.files.times import read_times
from stackbike.regress.formula import Formula
from stackbike.task.columns import covariate, require
from stackbike.task.inference.files import find_files
from stackbike.task.inference.series import infer_series
from stackbike.task.inference.targets import parts_of
from stackbike.task.inference.time import infer_time
from stackbike.task.settings import SETTINGS_FILE, Settings
from stackbike.task.settings_file import read_settings, with_flags
from stackbike.task.sources import DATA_FOLDER, Sources, open_sources, open_table

CALENDAR_FIELDS = ("hour", "weekday", "month", "year")


@dataclass(frozen=True, eq=False)
class Observations:
    table: Table
    variables: pd.DataFrame  # named as in the formula, indexed by position in the table
    moments: np.ndarray  # each row's time; or its position, where the table has no times
    notes: tuple[str, ...]

    def place(self, rows: np.ndarray) -> str:
        """Where the first of the marked rows is."""
        return f"{self.table.name}, line {self.table.line(self.variables.index[rows][0])}"


def observe(
    folder: Path, formula: Formula, data: Path | pd.DataFrame | None, date_order: str | None
) -> Observations:
    settings = with_flags(_settings(folder, data), {"date_order": date_order})
    if settings.joins or settings.wide:
        table = open_sources(folder, replace(settings, test=None, sample=None)).train
    else:
        table = open_table(data if isinstance(data, pd.DataFrame) else folder / settings.train)
    names = dict.fromkeys([*formula.explained, *formula.explaining])
    variables = pd.DataFrame({name: _variable(table, name, settings) for name in names})
    columns, notes = _readable_columns(table), []
    moments = np.arange(len(table))
    try:
        moments = _times(table, settings)
        variables = variables.iloc[_time_order(table, moments, columns, formula, settings)]
    except StackbikeError as error:
        notes.append(f"Durbin-Watson follows the order of the rows in the file. {error}")
    variables = variables.dropna()
    if variables.empty:
        raise StackbikeError(f"No row of {table.name} has all of {', '.join(names)}. Use fewer.")
    if left_out := len(table) - len(variables):
        notes.append(f"Left out {left_out:,} row(s) with a missing value.")
    used = {name: values.iloc[variables.index] for name, values in columns.items()}
    _refuse_giveaways(table, formula, used)
    return Observations(table, variables, moments[variables.index], tuple(notes))


def _settings(folder: Path, data: Path | pd.DataFrame | None) -> Settings:
    if isinstance(data, pd.DataFrame):
        return Settings(train="")
    if data is None and (folder / SETTINGS_FILE).exists():
        return read_settings(folder)
    return find_files(folder, folder / DATA_FOLDER if data is None else Path(data))[0]


def _variable(table: Table, name: str, settings: Settings) -> pd.Series:
    if name in CALENDAR_FIELDS and not table.find(name):
        return getattr(pd.Series(_times(table, settings)).dt, name).astype(float)
    return covariate([table], name)[0]


def _readable_columns(table: Table) -> dict[str, pd.Series]:
    columns = {}
    for name in table.columns:
        with suppress(StackbikeError):  # a fault in a column that the formula does not use
            columns[name] = table.values(name)
    return columns


def _times(table: Table, settings: Settings) -> np.ndarray:
    columns = settings.time or infer_time(Sources(table))[0]
    order, zone = settings.date_order, settings.timezone
    return read_times([table], columns, date_order=order, timezone=zone)[0]


def _time_order(
    table: Table, time: np.ndarray, columns: Iterable[str], formula: Formula, settings: Settings
) -> np.ndarray:
    """Positions by series, then time, so that successive errors are those of one series."""
    candidates = [name for name in columns if name not in _columns(table, formula.explained)]
    series = settings.series if settings.time else infer_series(table, time, candidates)
    keys = [table.values(require(table, name)) for name in series]
    return np.argsort(joint_codes([*keys, time]), kind="stable")


def _columns(table: Table, names: list[str]) -> list[str]:
    return [column for name in names if (column := table.find(name))]


def _refuse_giveaways(table: Table, formula: Formula, columns: dict[str, pd.Series]) -> None:
    """Refuse terms made from the target itself, from its parts, or from a total it is part of."""
    targets, terms = _columns(table, formula.explained), _columns(table, formula.explaining)
    if both := [target for target in targets if target in terms]:
        raise StackbikeError(f"The formula explains {both[0]} by itself. Remove it from one side.")
    for total in [*targets, *terms]:
        parts = parts_of(columns[total], columns)
        if opposite := [part for part in parts if part in (terms if total in targets else targets)]:
            culprits = opposite if total in targets else [total]
            raise StackbikeError(
                f"{total} is {' + '.join(parts)}, so explaining {formula.response} by "
                f"{' and '.join(culprits)} only restates that sum. Remove those terms."
            )
