"""The train file, read once: all of a task that does not depend on the rows to predict."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow

from stackbike.errors import StackbikeError
from stackbike.files.labelling import Labelling, find_labelling
from stackbike.files.tables import Table
from stackbike.files.times import is_numbered
from stackbike.metrics.builtin import METRICS
from stackbike.metrics.metric import Metric
from stackbike.metrics.own import own_metric
from stackbike.task.absent import absent_rows, excluded, with_zero_rows
from stackbike.task.columns import times_of
from stackbike.task.frequency import Frequency
from stackbike.task.groups import count_groups, deal, rows_in
from stackbike.task.holidays import holiday_names
from stackbike.task.limits import check_history, check_strays
from stackbike.task.reading import empty_targets, read_outcomes, read_train_rows, trailing_rows
from stackbike.task.repeats import merged, repeated
from stackbike.task.roster import Roster, read_roster
from stackbike.task.rows import put_in_order
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources
from stackbike.task.spacing import find_frequency
from stackbike.task.task import Rows
from stackbike.task.weights import with_all_weights


@dataclass(frozen=True, eq=False)
class Usage:
    """What becomes of each row of the train file."""

    used: np.ndarray  # marks those of the history
    empty: np.ndarray  # marks those that have no target
    trailing: np.ndarray  # the positions of those after the last target
    trailing_time: np.ndarray
    end: np.datetime64  # of the last target, even if its period is excluded

    @classmethod
    def of(cls, train: Table, time: np.ndarray, settings: Settings) -> "Usage":
        empty = empty_targets(train, settings.targets)
        used, trailing = ~empty & ~excluded(time, settings), trailing_rows(time, empty)
        return cls(used, empty, trailing, time[trailing], time[~empty].max())


@dataclass(frozen=True, eq=False)
class History:
    settings: Settings
    sources: Sources
    usage: Usage
    table: Table  # the train file's rows that are used
    test_time: np.ndarray  # of the test file's rows, if there is one
    rows: Rows
    outcomes: pd.DataFrame
    roster: Roster
    frequency: Frequency
    labelling: Labelling | None
    notes: list[str]
    own_metric: Metric | None

    @property
    def series_keys(self) -> pd.DataFrame:
        return self.roster.static[list(self.settings.series)]

    @cached_property
    def plan(self) -> Table | None:
        """The train file's rows after the last target."""
        return self.sources.train.take(self.usage.trailing) if len(self.usage.trailing) else None

    def times_in(self, other: Table) -> np.ndarray:
        """The test file's dates may be what tells day from month, whichever rows are predicted."""
        own, *_, time = times_of([*self.sources.tables, other], self.settings)
        check_strays([self.table, other], [own[self.usage.used], time], self.frequency)
        return time


def read_history(settings: Settings, sources: Sources) -> History:
    for country in (settings.country, *settings.calendars):
        holiday_names(country, ())  # refuses an unknown one now rather than mid-run
    own, table = _own_metric(settings, sources.folder), sources.train
    pyarrow.default_memory_pool().release_unused()  # it keeps the files' text otherwise
    time, *later = times_of(sources.tables, settings)
    usage = Usage.of(table, time, settings)
    unknown, test_time = time[usage.empty], later[0] if later else np.empty(0, time.dtype)
    if not usage.used.all():
        table, time = table.take(np.flatnonzero(usage.used)), time[usage.used]
    check_history(table.name, time)

    series, roster = read_roster(table, time, settings)
    rows, outcomes = put_in_order(
        read_train_rows(table, time, series, settings),
        read_outcomes(sources.train, usage.used, own or METRICS[settings.metric], settings),
    )
    rows = replace(rows, series=rows.series.astype(np.int64))
    notes = []
    if settings.repeats in ("sum", "mean") and (count := repeated(rows).sum()):
        rows, outcomes = merged(rows, outcomes, settings.repeats)
        notes.append(f"Took the {settings.repeats} where {count:,} row(s) repeat a time.")
    frequency = _frequency(rows, dated=not is_numbered(sources.train, settings.time))
    check_strays([table, *sources.tables[1:]], [time, *later], frequency)
    if settings.fill_absent:
        zeros = absent_rows(rows, frequency, unknown, test_time, settings)
        rows, outcomes = with_zero_rows(rows, outcomes, with_all_weights(zeros, rows))
        frequency = _frequency(rows, dated=frequency.dated)
        notes.append(f"Filled {len(zeros):,} absent rows with zero demand.")
    return History(
        settings=settings,
        sources=sources,
        usage=usage,
        table=table,
        test_time=test_time,
        rows=rows,
        outcomes=outcomes,
        roster=roster,
        frequency=frequency,
        labelling=find_labelling(sources.train, settings.time),
        notes=notes,
        own_metric=own,
    )


def _frequency(rows: Rows, *, dated: bool) -> Frequency:
    """Of a large panel, one group of series shows it."""
    if (count := count_groups(rows.series)) > 1:
        some = rows_in(deal(int(rows.series.max()) + 1, count) == 0, rows)
        rows = Rows.bare(rows.time[some], rows.series[some])
    return find_frequency(rows, dated=dated)


def _own_metric(settings: Settings, folder: Path) -> Metric | None:
    if settings.metric in METRICS:
        return None
    metric = own_metric(settings.metric, folder)
    if settings.weight and not metric.weight_argument:
        raise StackbikeError(
            f"Rows have weights, but {settings.metric} takes none. Add an argument `weights`."
        )
    return metric
