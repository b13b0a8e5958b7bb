"""Every series and total as tables of times by names, thinned to a number of points."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd

from stackbike.report.summaries.history import TargetHistory
from stackbike.stacking.totals import groups
from stackbike.task.keys import BLANK
from stackbike.task.task import Task

ALL = "All series"
MOST_GROUPS = 500  # a column with more values gets no totals
MOST_CODES = 20  # a numeric attribute with more values is a measure, such as floor area
MOST_GROUPINGS = 8  # each costs a pass over the history
LEAST_HELD_OUT = 0.98  # of a total's demand: series that are new cannot have been predicted


def groupings(task: Task) -> list[list[str]]:
    """The `--by` of each kind of total: none, then keys and attributes that series share."""
    if (count := len(task.static)) == 1:
        return []
    sizes = task.static.nunique(dropna=False)
    most = np.where(sizes.index.isin(task.static.select_dtypes("number")), MOST_CODES, MOST_GROUPS)
    shared = sizes[sizes.between(2, np.minimum(count - 1, most))].head(MOST_GROUPINGS)
    return [[], *([name] for name in shared.sort_values(kind="stable").index)]


@dataclass(frozen=True, eq=False)
class Catalogue:
    history: TargetHistory

    @cached_property
    def totals(self) -> list[tuple[np.ndarray, pd.Index]]:
        """For each grouping: the total that each series belongs to, and the totals' names."""
        found = []
        for by in groupings(self.history.task):
            group, keys = groups(self.history.task, by)
            names = f"Total of {by[0]} " + keys[by[0]].replace("", BLANK) if by else [ALL]
            found.append((group, pd.Index(names)))
        return found

    def table(self, rows: pd.DataFrame, column: str) -> pd.DataFrame:
        """Totals, then series from the busiest down."""
        labels = self.history.series_labels
        by_series = self._spread(rows, column, labels)
        totals = [
            by_series.T.groupby(group).sum(min_count=1).T.set_axis(names, axis=1)
            for group, names in self.totals
        ]
        return pd.concat([*totals, by_series.iloc[:, self.order]], axis=1)

    def edge(self, rows: pd.DataFrame, end: str, totals: list[pd.DataFrame]) -> pd.DataFrame:
        """An interval's `low` or `high` end. Quantiles do not add up, so totals bring their own."""
        table = self.table(rows, end)
        table.iloc[:, : -len(self.order)] = np.nan
        for own, (_, names) in zip(totals, self.totals, strict=False):
            table[names] = self._spread(own, end, names).reindex(table.index)
        return table

    def _spread(self, rows: pd.DataFrame, column: str, names: pd.Index) -> pd.DataFrame:
        wide = rows.groupby(["time", "series"])[column].mean().unstack()
        wide = wide.reindex(columns=range(len(names))).set_axis(names, axis=1)
        return self.history.calendar.on_grid(wide)

    def held_out(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Predictions of some of the history's rows. A total needs nearly all of its demand."""
        table = self.table(rows, "predicted")
        past = self.history.rows[self.history.rows["time"].isin(table.index)]
        held, whole = (self.table(x.assign(size=x["value"].abs()), "size") for x in (rows, past))
        return table.where(held >= LEAST_HELD_OUT * whole.reindex(held.index))

    @cached_property
    def order(self) -> pd.Index:
        sums = self.history.rows.groupby("series")["value"].sum()
        sums = sums.reindex(range(len(self.history.series_labels)))
        return sums.sort_values(ascending=False, kind="stable").index


def averaged(
    table: pd.DataFrame, recent: int, seasons: tuple[int, ...]
) -> tuple[pd.DataFrame, int]:
    """The last `recent` steps, after as many means over blocks of whole seasons; and that block."""
    if len(table) <= 2 * recent:
        return table, 1
    older = table.iloc[:-recent]
    block = ceil(len(older) / recent)
    season = max((length for length in seasons if length <= 2 * block), default=1)
    block = ceil(block / season) * season
    starts = older.index[np.arange(len(older)) // block * block]
    return pd.concat([older.groupby(starts).mean(), table.iloc[-recent:]]), block
