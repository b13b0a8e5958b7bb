"""Tables from CSV, TSV, Parquet or a DataFrame."""

from pathlib import Path

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", ".csv.gz", ".csv.zip")


class Table:
    def __init__(self, name: str, cells: pd.DataFrame) -> None:
        self.name = name
        self._cells = cells.rename(columns=lambda c: str(c).strip()).reset_index(drop=True)
        self.columns: list[str] = list(self._cells.columns)

    def __len__(self) -> int:
        return len(self._cells)

    def find(self, name: str) -> str | None:
        return next((c for c in self.columns if c.lower() == name.strip().lower()), None)

    def line(self, position: int) -> int:
        return int(position) + 2

    def text(self, column: str) -> pd.Series:
        return self._cells[column].astype("str").replace("", np.nan)

    def values(self, column: str) -> pd.Series:
        try:
            return self.numbers(column)
        except StackbikeError:
            return self.text(column).str.strip()

    def numbers(self, column: str) -> pd.Series:
        text = self.text(column).str.strip()
        text = text.mask(text.isin(["NA", "None"]))
        try:
            return text.astype("float64")
        except ValueError:
            at = int((pd.to_numeric(text, errors="coerce").isna() & text.notna()).argmax())
            raise StackbikeError(
                f"{self.name}, line {self.line(at)}: {column} is {text[at]!r}, not a number."
            ) from None


def read_table(source: Path | pd.DataFrame, name: str = "") -> Table:
    if isinstance(source, pd.DataFrame):
        return Table(name or "the DataFrame", source)
    if source.suffix == ".parquet":
        return Table(name or source.name, pd.read_parquet(source))
    separator = "\t" if source.suffix == ".tsv" else ","
    cells = pd.read_csv(source, sep=separator, dtype="str", keep_default_na=False)
    return Table(name or source.name, cells)
