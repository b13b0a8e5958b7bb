"""Row weights from a column: `COLUMN` takes its values, and `COLUMN=5` gives 5 where it is set."""

from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.codes import determines
from stackbike.files.tables import Table
from stackbike.task.columns import holiday_flags, measurements, require
from stackbike.task.task import Rows


def weight_column(weight: str) -> str:
    return weight.rpartition("=")[0] or weight


def read_weights(table: Table, weight: str) -> np.ndarray:
    """NaN where a cell is empty."""
    column = require(table, weight_column(weight))
    if "=" in weight:
        factor = pd.to_numeric(weight.rpartition("=")[2], errors="coerce")
        if not 0 <= factor < np.inf:
            raise StackbikeError(f"The weight {weight} needs a number of 0 or more after the =.")
        return np.where(holiday_flags(table, column), float(factor), 1.0)
    values = measurements(table, column).to_numpy()
    if (values < 0).any():
        raise table.fault(column, values < 0, "but a weight must be 0 or more. Correct it.")
    return values


def with_all_weights(rows: Rows, train: Rows) -> Rows:
    """Rows that lack a weight take that of their series or time, if train rows show it to be so."""
    if train.weight is None:
        return rows
    weight = pd.Series(np.nan if rows.weight is None else rows.weight, range(len(rows)))
    for ours, theirs in ((rows.series, train.series), (rows.time, train.time)):
        if weight.isna().any() and determines(theirs, train.weight):
            weight = weight.fillna(
                pd.Series(ours).map(pd.Series(train.weight).groupby(theirs).first())
            )
    return replace(rows, weight=weight.to_numpy())
