"""Times on the local wall clock."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table


def looks_like_time(table: Table, column: str) -> bool:
    text = table.text(column).dropna().head(100)
    return len(text) > 0 and bool(text.str.match(r"\s*\d{4}-\d\d-\d\d").all())


def read_times(
    tables: Sequence[Table], columns: Sequence[str], *, date_order: str | None = None
) -> list[np.ndarray]:
    return [_read(table, [table.find(c) or c for c in columns]) for table in tables]


def _read(table: Table, columns: list[str]) -> np.ndarray:
    if len(columns) > 2:
        units = zip(("year", "month", "day", "hour"), columns, strict=False)
        times = pd.to_datetime(pd.DataFrame({unit: table.numbers(c) for unit, c in units}))
    else:
        times = pd.to_datetime(table.text(columns[0]), format="ISO8601")
        if len(columns) == 2:
            times += pd.to_timedelta(table.numbers(columns[1]), unit="h")
    return times.to_numpy().astype("datetime64[s]")


def parse_duration(text: str) -> np.timedelta64:
    try:
        return pd.Timedelta(text.replace("d", "D").replace("w", "W")).to_numpy().astype("m8[s]")
    except ValueError:
        raise StackbikeError(f"{text!r} is not a duration. Write it like 7d or 36h.") from None
