"""Every series and total as tables of times by names, thinned to a number of points."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
import pandas as pd

from stackbike.report.summaries.history import History

ALL = "All series"
MOST_GROUPS = 500  # a key with more values gets no totals


@dataclass(frozen=True, eq=False)
class Catalogue:
    history: History

    @cached_property
    def groups(self) -> list[pd.Series]:
        """For each kind of total, the one that each series belongs to."""
        keys = self.history.task.series_keys
        if not self.history.is_panel:
            return []
        sizes = keys.nunique().sort_values()
        shared = sizes.index[sizes.between(2, min(len(keys), MOST_GROUPS) - 1)]
        return [pd.Series(ALL, keys.index), *(f"Total of {key} " + keys[key] for key in shared)]

    def table(self, rows: pd.DataFrame, column: str, adds_up: bool = True) -> pd.DataFrame:
        """Totals, then series from the busiest down."""
        labels = self.history.series_labels
        by_series = rows.groupby(["time", "series"])[column].mean().unstack()
        by_series = self.history.calendar.on_grid(by_series.reindex(columns=range(len(labels))))
        totals = [by_series.T.groupby(group).sum(min_count=1).T for group in self.groups]
        series = by_series.set_axis(labels, axis=1).iloc[:, self.order]
        return pd.concat([*(x if adds_up else x * np.nan for x in totals), series], axis=1)

    def held_out(self, rows: pd.DataFrame) -> pd.DataFrame:
        """A total is blank where only some of its series were held out."""
        table = self.table(rows, "value")
        past = self.history.rows[self.history.rows["time"].isin(table.index)]
        held, all_ = (self.table(each.assign(one=1), "one") for each in (rows, past))
        return table.where(held == all_.reindex(held.index))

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
