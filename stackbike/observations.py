"""The train rows that a formula is fitted on: complete, in time order, and free of giveaways."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.files.times import read_times
from stackbike.formula import Formula
from stackbike.task.columns import is_numeric, require
from stackbike.task.inference.targets import find_parts
from stackbike.task.inference.time import infer_time
from stackbike.task.keys import joint_codes
from stackbike.task.settings import SETTINGS_FILE, Settings
from stackbike.task.settings_file import read_settings
from stackbike.task.sources import DATA_FOLDER, Sources, find_files, open_table

CALENDAR_FIELDS = ("hour", "weekday", "month", "year")


@dataclass(frozen=True, eq=False)
class Observations:
    table: Table
    variables: pd.DataFrame  # named as in the formula, indexed by position in the table
    notes: tuple[str, ...]

    def place(self, rows: np.ndarray) -> str:
        """Where the first of the marked rows is."""
        return f"{self.table.name}, line {self.table.line(self.variables.index[rows][0])}"


def observe(
    folder: Path, formula: Formula, data: Path | pd.DataFrame | None, date_order: str | None
) -> Observations:
    settings = _settings(folder, data)
    settings = replace(settings, date_order=date_order or settings.date_order)
    table = open_table(data if isinstance(data, pd.DataFrame) else folder / settings.train)
    names = dict.fromkeys([*formula.explained, *formula.explaining])
    derived = [name for name in names if name in CALENDAR_FIELDS and not table.find(name)]
    variables = pd.DataFrame(
        {name: table.values(require(table, name)) for name in names if name not in derived},
        index=pd.RangeIndex(len(table)),
    )
    notes = []
    try:
        time = _times(table, settings)
    except StackbikeError as error:
        if derived:
            raise
        notes.append(f"Durbin-Watson follows the file's order, for want of times. {error}")
    else:
        calendar = {name: getattr(pd.DatetimeIndex(time), name) for name in derived}
        keys = [table.values(require(table, name)) for name in settings.series]
        order = np.argsort(joint_codes([*keys, time]), kind="stable")
        variables = variables.assign(**calendar).iloc[order]
    variables = variables.dropna()
    if variables.empty:
        raise StackbikeError(f"No row of {table.name} has all of {', '.join(names)}. Use fewer.")
    if left_out := len(table) - len(variables):
        notes.append(f"Left out {left_out:,} row(s) with a missing value.")
    _refuse_giveaways(table, formula, variables.index)
    return Observations(table, variables, tuple(notes))


def _settings(folder: Path, data: Path | pd.DataFrame | None) -> Settings:
    if isinstance(data, pd.DataFrame):
        return Settings(train="")
    if data is None and (folder / SETTINGS_FILE).exists():
        return read_settings(folder)
    return find_files(folder, folder / DATA_FOLDER if data is None else Path(data))


def _times(table: Table, settings: Settings) -> np.ndarray:
    columns = settings.time or infer_time(Sources(table), settings.date_order)[0]
    return read_times([table], columns, date_order=settings.date_order)[0]


def _refuse_giveaways(table: Table, formula: Formula, rows: pd.Index) -> None:
    """Refuse terms made from the target itself, from its parts, or from a total it is part of."""
    numbers = {}
    for column in table.columns:
        with suppress(StackbikeError):  # a fault in a column that the formula does not use
            if is_numeric(values := table.values(column)):
                numbers[column] = values.iloc[rows]
    targets, terms = (
        [column for name in names if (column := table.find(name))]
        for names in (formula.explained, formula.explaining)
    )
    for target in targets:
        if target in terms:
            raise StackbikeError(
                f"The formula explains {target} by itself. Remove it from one side."
            )
    for total in (column for column in [*targets, *terms] if column in numbers):
        parts = find_parts(numbers[total], numbers)
        if opposite := [part for part in parts if part in (terms if total in targets else targets)]:
            culprits = opposite if total in targets else [total]
            raise StackbikeError(
                f"{total} is {' + '.join(parts)}, so explaining {formula.response} by "
                f"{' and '.join(culprits)} only restates that sum. Remove those terms."
            )
