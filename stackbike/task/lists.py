"""Lists whose rows hold more widely than their keys say: for some days, or in many places."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from stackbike.files.tables import Table
from stackbike.task.columns import labels, require
from stackbike.task.holidays import country_named
from stackbike.task.joins import SideTable
from stackbike.task.limits import MAX_ROWS, check_size
from stackbike.task.matching import label_key
from stackbike.task.vocabulary import EVERYWHERE, suggests


def spelled_out(side: SideTable) -> SideTable:
    """The side table with a row for each day and place that its join's `until` and `where` give."""
    parts = side.parts
    if side.join.until:
        parts = tuple(_for_each_day(side, part, side.join.until) for part in parts)
    for column, places in side.join.where.items():
        known = side.train.distinct_rows([require(side.train, name) for name in places])
        parts = tuple(_for_each_place(part, column, known) for part in parts)
    return replace(side, parts=parts)


def is_everywhere(label: str) -> bool:
    return not label or suggests(label, EVERYWHERE) or bool(country_named(label, by_code=False))


def _for_each_day(side: SideTable, part: Table, until: str) -> Table:
    time = side.settings.time[0]
    start = require(part, side.join.on.get(time, time))
    first, last = (side.dates_in(part, name).astype("M8[D]") for name in (start, until))
    lengths = (last - first).view(np.int64) + 1
    if (lengths < 1).any():
        raise part.fault(require(part, until), lengths < 1, f"which is before {start}. Correct it.")
    check_size(f"days listed in {part.name}", lengths.sum(), MAX_ROWS, f"Check {until}.")
    rows = np.repeat(np.arange(len(part)), lengths)
    since_first = np.arange(len(rows)) - (np.cumsum(lengths) - lengths)[rows]
    days, codes = np.unique(first[rows] + since_first, return_inverse=True)
    return part.take(rows).with_columns({start: (codes, pa.array(days.astype(str)))})


def _for_each_place(part: Table, column: str, places: Table) -> Table:
    """`places` has a row for each, by several names, such as its town and its county."""
    named = labels(part, column)
    check_size(
        f"rows of {part.name} in all places",
        len(part) * len(places),
        MAX_ROWS,
        "List fewer events.",
    )
    everywhere = np.array([is_everywhere(label) for label in named.cat.categories])[named.cat.codes]
    keys = [label_key(named, labels(places, name)) for name in places.columns]
    local = np.any([theirs[:, None] == ours for theirs, ours in keys], axis=0)
    # Of two rows for one time the first counts, and that should be the local one.
    rows, place = np.hstack([np.nonzero(local), np.nonzero(everywhere[:, None] & ~local)])
    own = places.take(place)
    return part.take(rows).with_columns(own.coded_columns())
