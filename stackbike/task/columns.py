"""Read a column in the role that the settings give it, alike in every table."""

import re
from collections.abc import Sequence
from itertools import permutations, product

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.cells import TEXT
from stackbike.files.codes import joint_codes, narrow
from stackbike.files.numerals import MOST_CODES
from stackbike.files.tables import Table
from stackbike.files.times import read_times
from stackbike.task.keys import folded, number_labels, tidy
from stackbike.task.limits import MAX_COVARIATE
from stackbike.task.settings import SETTINGS_FILE, Settings
from stackbike.task.vocabulary import OUTCOME, PLANNED, listed, suggests

ORDINARY_DAY = re.compile(
    r"|0|-|n|f|false|na|n/a|nan|null|none|nein|no[nt]?([ _-]?(a )?holiday)?"
    r"|(work|working|week|regular|normal|ordinary)([ _-]?day)?|weekend"
)


def require(table: Table, name: str) -> str:
    """The table's own spelling of a column that it must have."""
    if (found := table.find(name)) is None:
        raise StackbikeError(
            f"{table.name} has no column '{name}'. Its columns are {listed(table.columns)}. "
            f"Add or rename the column, or correct the flag or {SETTINGS_FILE}."
        )
    return found


def times_of(
    tables: Sequence[Table], settings: Settings, columns: Sequence[str] = ()
) -> list[np.ndarray]:
    """Each table's times, from the task's time columns unless others are named."""
    columns = columns or settings.time
    for table, name in product(tables, columns):
        require(table, name)
    return read_times(tables, columns, date_order=settings.date_order, timezone=settings.timezone)


def labels(table: Table, name: str) -> pd.Series:
    """A column that names things, as written but for outer spaces. It takes little memory."""
    stripped, names = pd.factorize(distinct_labels(table, name))
    codes = narrow(stripped, len(names))[table.coded(require(table, name))[0]]
    return pd.Series(pd.Categorical.from_codes(codes, names, validate=False), copy=False)


def distinct_labels(table: Table, name: str) -> pd.Series:
    """The label of each distinct cell. Two cells may have one label."""
    return pd.Series(table.distinct(require(table, name))[1], dtype=TEXT).str.strip()


def groups(table: Table, *names: str) -> np.ndarray:
    """Number the rows by their labels in these columns. With no column, all are one group."""
    codes = [labels(table, name).cat.codes for name in names]
    return joint_codes(codes) if codes else np.zeros(len(table), np.int64)


def is_numeric(values: pd.Series) -> bool:
    return values.dtype.kind == "f"


def widened(values: pd.Series) -> pd.Series:
    """A covariate as float64 or text, even if it was compact."""
    if not isinstance(values.dtype, pd.CategoricalDtype):
        return values.astype(np.float64) if is_numeric(values) else values
    text = pd.array(values.cat.categories, TEXT).take(values.array.codes, allow_fill=True)
    return pd.Series(text, values.index, name=values.name)


def is_amount(values: pd.Series) -> bool:
    return is_numeric(values) and values.nunique() > MOST_CODES


def is_outcome(name: str, values: pd.Series) -> bool:
    """Whether it is an amount that is named like a result of demand, such as revenue."""
    return suggests(name, OUTCOME) and not suggests(name, PLANNED) and is_amount(values)


def holds_numbers(table: Table, name: str) -> bool:
    """Text that is mostly decimals is spoiled numbers, and is refused as such."""
    values = table.distinct_values(name)
    if is_numeric(values):
        return True
    decimals = values.dropna().drop_duplicates().str.fullmatch(r"-?\d+[.,]\d+")
    return len(decimals) > 10 and decimals.mean() > 0.5 and is_numeric(table.numbers(name))


def holiday_flags(table: Table, name: str | None) -> np.ndarray:
    if name is None:
        return np.zeros(len(table), dtype=bool)
    codes, cells = table.distinct(require(table, name))
    labels = folded(pd.Series(cells, dtype=TEXT))
    return np.array([not ORDINARY_DAY.fullmatch(label) for label in labels])[codes]


def measurements(table: Table, name: str, dtype: type = np.float64) -> pd.Series:
    column = require(table, name)
    codes, numbers = table.coded(column)[0], table.distinct_numbers(column)
    if (huge := np.abs(numbers) > MAX_COVARIATE).any():
        advice = "Empty the cell if it stands for a missing value, or else rescale the column."
        raise table.fault(column, huge[codes], f"beyond the limit of {MAX_COVARIATE:g}. {advice}")
    return pd.Series(numbers.astype(dtype)[codes], name=column, copy=False)


def _require_one_unit(columns: list[tuple[Table, str]]) -> None:
    """Bare numbers are in the first table's unit, unless 0.15 there may stand for its 15%."""
    for (table, column), (other, theirs) in permutations(columns, 2):
        unit, other_unit = table.unit(column), other.unit(theirs)
        if unit == "%" and not other_unit:
            is_share = 0 < other.numbers(theirs).abs().max() <= 1 < table.numbers(column).max()
            other_unit = "shares of 1" * bool(is_share)
        if unit and other_unit and unit.casefold() != other_unit.casefold():
            raise StackbikeError(
                f"The column '{column}' is in {unit} in {table.name}, but in {other_unit} in "
                f"{other.name}. Write it the same way in both."
            )


def covariate(tables: Sequence[Table], name: str) -> list[pd.Series]:
    """A column of each table, read like the first one's."""
    return [covariate_like(tables[0], table, name) for table in tables]


def covariate_like(train: Table, table: Table, name: str, *, compact: bool = False) -> pd.Series:
    """A table's column, as numbers or as text: the train table decides which, and the spelling.

    If `compact`, it is float32 or categories. Models read no more than these hold.
    """
    own, column = require(train, name), require(table, name)
    if holds_numbers(train, own):
        _require_one_unit([(train, own), (table, column)])
        return measurements(table, column, np.float32 if compact else np.float64)
    found = number_labels([distinct_labels(train, own), distinct_labels(table, column)], apart=())
    names = tidy(pd.Series(found.names)).replace("", np.nan)
    known, text = (names.iloc[codes] for codes in found.codes)
    if table.is_numeric(column) and text.notna().any() and not text.isin(list(known)).any():
        raise StackbikeError(
            f"The column '{name}' holds text in {train.name} (such as "
            f"'{known.dropna().iloc[0]}') but numbers in {table.name} (such as "
            f"{text.dropna().iloc[0]}). Write it the same way in both files, or remove it."
        )
    distinct = text.astype("category") if compact else text
    return pd.Series(distinct.array[table.coded(column)[0]], copy=False)
