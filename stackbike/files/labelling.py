"""Write further periods as a file labels its own: 2025Q1 after 2024Q4."""

import calendar
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from stackbike.files.cells import TEXT
from stackbike.files.periods import MONTH, MONTHS, NUMBER, SPLIT_YEAR, Spelling
from stackbike.files.tables import Table
from stackbike.files.times import looks_like_time, period_spelling


@dataclass(frozen=True)
class Labelling:
    spelling: Spelling
    example: dict[str, str]  # a cell for each time column

    def written(self, time: np.ndarray) -> pd.DataFrame:
        days, position = np.unique(time.astype("datetime64[D]"), return_inverse=True)
        labels = [self._cells(*self._period(day)) for day in days.tolist()]
        return pd.DataFrame(np.array(labels)[position], columns=list(self.example), dtype=TEXT)

    def _period(self, day: date) -> tuple[int, int]:
        """The year, and the number within it, of the period that starts nearest to the day."""
        distances = {}
        for year in range(day.year - 1, day.year + 2):
            for number in [year + 1] if self.spelling is SPLIT_YEAR else range(54):
                with suppress(ValueError):
                    distances[year, number] = abs(self.spelling.start(year, number) - day)
        return min(distances, key=distances.__getitem__)

    def _cells(self, year: int, number: int) -> list[str]:
        label = " ".join(self.example.values())
        match, numbers = self.spelling.match(label), {"year": year, "n": number}
        assert match
        text = "\0".join(self.example.values())
        for field in sorted(match.groupdict(), key=match.start, reverse=True):
            before, rest = text[: match.start(field)], text[match.start(field) :]
            old = match[field] if match[field].isdigit() else re.split(r"[\W\d_]", rest)[0]
            text = before + _written_like(old, numbers[field]) + rest[len(old) :]
        return text.split("\0")


def find_labelling(table: Table, columns: Sequence[str]) -> Labelling | None:
    """None where times are dates or mere numbers, or are labelled too oddly to go on with."""
    names = [table.find(name) or name for name in columns]
    spelling = period_spelling(table, names)
    if (
        not spelling
        or spelling is NUMBER
        or (spelling is MONTH and looks_like_time(table, names[0]))
    ):
        return None
    some = table.distinct_rows(names)
    examples = pd.DataFrame({name: some.text(name).str.strip() for name in names})
    matches = [spelling.match(" ".join(cells)) for cells in examples.to_numpy()]
    if not all(matches):
        return None
    # The lowest number shows whether numbers are padded, and January whether names are cut short.
    numbers = [match.groupdict().get("n", "1").lower() for match in matches if match]
    lowest = np.argmin([MONTHS.get(number) or int(number) for number in numbers])
    return Labelling(spelling, examples.iloc[lowest].to_dict())


def _written_like(example: str, number: int) -> str:
    if example.isdigit():
        return f"{number % 10 ** max(len(example), 2):0{len(example)}}"
    name = (calendar.month_abbr if len(example) == 3 else calendar.month_name)[number]
    return name.upper() if example.isupper() else name.lower() if example.islower() else name
