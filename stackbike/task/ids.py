"""Ids that are made of key columns: `3_7_2024-05-10` has the format `{shop}_{item}_{date}`."""

import calendar
import re
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.files.times import date_columns, looks_like_time
from stackbike.task.columns import labels, require

ROW_NUMBER = "{row}"  # the format of ids that count the test file's rows
SAME_ORDER = "{line}"  # of any ids, where the sample follows the test file line for line
FIELD = re.compile(r"\{([^{}]+)\}")
_MONTH = "|".join(calendar.month_abbr[1:])
_TIME = rf"(?:(?:{_MONTH})[a-z]*[\W_]?)?\d(?:.*\d)?(?:\s?[ap]m|z)?"
_HAS_DATE = re.compile(r"(19|20)\d\d(\W\d\d\W?|[01]\d[0-3]\d)|\d\W\w+\W(19|20)\d\d")


def dated_ids(table: Table) -> str | None:
    """In a table with no column of dates, the column of ids that have one inside."""
    for name in () if date_columns(table) else table.columns:
        cells = table.distinct(name)[1]
        if len(cells) == len(table) and all(map(_HAS_DATE.search, cells[:20].to_pylist())):
            return name
    return None


def split_ids(sample: Table, column: str, id_format: str, keys: Table) -> Table:
    """The sample, with a column for each field of its ids. `keys` has such columns too."""
    literals, names = FIELD.split(id_format)[::2], FIELD.findall(id_format)
    if not names:
        raise StackbikeError("`id_format` names no column in braces, as in {shop}_{date}.")
    # A series that is new has no known value to go by, and takes what the other fields leave.
    fields = [f"({field_pattern(keys, name)}|.*?)" for name in names]
    pattern = "".join(
        re.escape(text) + field for text, field in zip(literals, [*fields, ""], strict=True)
    )
    matches = list(map(re.compile(pattern, re.IGNORECASE).fullmatch, labels(sample, column)))
    if (unfit := np.array([match is None for match in matches])).any():
        raise sample.fault(column, unfit, f"which does not fit the `id_format` {id_format}.")
    parts = pd.DataFrame([match.groups() for match in matches if match])
    columns = {}
    for name, (_, part) in zip(names, parts.items(), strict=True):
        codes, cells = pd.factorize(part)
        columns[require(keys, name)] = codes, pa.array(map(_speller(keys, name), cells))
    return sample.with_columns(columns)


def field_pattern(keys: Table, name: str) -> str:
    """What a column's cells look like inside an id."""
    column = require(keys, name)
    if looks_like_time(keys, column):
        return _TIME
    cells = sorted(labels(keys, name).cat.categories, key=len, reverse=True)
    if keys.is_numeric(column) and all(re.fullmatch(r"\d+(\.0)?", cell) for cell in cells):
        is_year = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)
        return r"\d{4}" if is_year else r"\d+"
    # Ids often put an underscore, or nothing, for a space.
    return "|".join(re.escape(cell).replace(r"\ ", "[ _-]?") for cell in cells)


def _speller(keys: Table, name: str) -> Callable[[str], str]:
    """How to write a field as its column would."""
    if looks_like_time(keys, require(keys, name)):
        return _plain_time
    cells = set(labels(keys, name).cat.categories)
    spaced = {_unspaced(cell): cell for cell in sorted(cells) if " " in cell}
    return lambda part: part if part in cells else spaced.get(_unspaced(part), part)


def _unspaced(text: str) -> str:
    return re.sub("[ _-]", "", text).casefold()


def _plain_time(text: str) -> str:
    """`2024_05_10_17` gives `2024-05-10 17:00`."""
    text = re.sub(r"^(\d{4}|\d\d?)_([^\W_]+)_(\d+)", r"\1-\2-\3", text)
    return re.sub(r"^(\d{8}|\w+\W\w+\W\d+)[-_ T](\d\d?)$", r"\1 \2:00", text).replace("_", " ")


def count_rows(sample: Table, column: str) -> np.ndarray:
    """The test file's row for each id, where ids count those rows from any first number."""
    numbers = sample.numbers(column).to_numpy()
    rows = numbers - np.nanmin(numbers)
    if (wrong := ~np.isin(rows, np.arange(len(rows))) | pd.Series(rows).duplicated()).any():
        problem = f"but with the `id_format` {ROW_NUMBER} the ids must count the rows, one by one."
        raise sample.fault(column, np.asarray(wrong), problem)
    return rows.astype(np.int64)


def id_column(sample: Table, predicted: Sequence[str], keys: Table) -> str:
    """The column that `id_format` describes: the first that is no prediction and no key."""
    others = [name for name in sample.columns if name not in predicted]
    if not others:
        raise StackbikeError(f"{sample.name} has no column of ids. Remove `id_format`.")
    return next((name for name in others if not keys.find(name)), others[0])
