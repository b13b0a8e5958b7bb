"""A test file that names series but no time asks for the step after the history."""

import numpy as np
import pyarrow as pa

from stackbike.errors import StackbikeError
from stackbike.files.labelling import find_labelling
from stackbike.files.tables import Table
from stackbike.files.times import date_columns, is_numbered
from stackbike.task.columns import require, times_of
from stackbike.task.frequency import Frequency
from stackbike.task.limits import check_history
from stackbike.task.repeats import repeated
from stackbike.task.schedule import Schedule
from stackbike.task.settings import Settings
from stackbike.task.spacing import find_frequency
from stackbike.task.task import Rows
from stackbike.task.vocabulary import CALENDAR, ID, SERIES, TIMELY, suggests


def is_timeless(test: Table, train: Table) -> bool:
    has_keys = any(
        train.find(n) and suggests(n, SERIES) and not suggests(n, ID) for n in test.columns
    )
    hints_at_time = any(suggests(name, CALENDAR) or suggests(name, TIMELY) for name in test.columns)
    return has_keys and not hints_at_time and not date_columns(test)


def later_times(
    time: np.ndarray, count: int, *, dated: bool = True
) -> tuple[np.ndarray, Frequency]:
    """The times that follow these, and their step."""
    distinct = np.unique(time)
    rows = Rows.bare(distinct, np.zeros(len(distinct), int))
    schedule = Schedule(rows, frequency := find_frequency(rows, dated=dated))
    return schedule.times(np.array(0), schedule.last_steps[0] + 1 + np.arange(count)), frequency


def at_next_step(test: Table, train: Table, settings: Settings) -> Table:
    """The test table with the time columns of the train table."""
    names = [require(train, name) for name in settings.time]
    (time,) = times_of([train.distinct_rows(names)], settings)
    check_history(train.name, time)
    later, frequency = later_times(time, 1, dated=not is_numbered(train, names))
    labelling = find_labelling(train, names)
    cells = labelling.written(later) if labelling else {names[0]: frequency.written(later)}
    if len(list(cells)) < len(names):
        raise _no_time(test)
    first = np.zeros(len(test), int)
    return test.with_columns({name: (first, pa.array(list(cells[name]))) for name in names})


def next_step_note(table: Table, test: Rows, frequency: Frequency) -> str:
    """Several rows for one series would ask for several steps."""
    if repeated(test).any():
        raise _no_time(table)
    return (
        f"{table.name} has no time, so it is taken to ask for the next {frequency}, "
        f"{frequency.written(test.time[:1])[0]}. For another span, name a coarser column with "
        "--time, and add --repeats sum."
    )


def _no_time(test: Table) -> StackbikeError:
    return StackbikeError(
        f"Nothing in {test.name} shows which time each of its rows asks for. "
        "Add the train file's time columns to it."
    )
