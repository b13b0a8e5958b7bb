"""The rows of a split, gathered into the cells over which a profile is constant."""

import numpy as np

from stackbike.features.cache import shared
from stackbike.features.split import Split


class Cells:
    """A cell is a series' slot on one kind of period, at work or off. Only those with rows count.

    A period's kind is a holiday, or else its place in a `cycle`, which for dates is the week.
    """

    def __init__(self, split: Split, cycle: int) -> None:
        timeline, rows = split.timeline, split.rows
        place = (
            timeline.weekday[rows] if timeline.frequency.dated else timeline.period[rows] % cycle
        )
        self.kinds = cycle + 1
        kind = np.where(timeline.holiday[rows], cycle, place)
        shape = (timeline.series_count, 2, self.kinds, timeline.frequency.slots)
        at = (timeline.series[rows], timeline.off[rows], kind, timeline.slot[rows])
        position = np.ravel_multi_index(at, shape)
        used = np.bincount(position) > 0
        self.of_row = (used.cumsum() - 1)[position]
        self.series, self.off, self.kind, self.slot = np.unravel_index(np.flatnonzero(used), shape)

    def totals(self, values: np.ndarray) -> np.ndarray:
        """Of values for the past rows."""
        return np.bincount(self.of_row[: len(values)], values, len(self.series))


@shared
def cells_of(split: Split, cycle: int) -> Cells:
    return Cells(split, cycle)


@shared
def previous_rows(split: Split, slots: int) -> np.ndarray:
    """For each past row, the one before it in its series and slot, or itself if it is the first.

    With `slots` of 1, it is the one before in its series.
    """
    timeline, past = split.timeline, split.past
    group = timeline.series[past] * slots + timeline.slot[past] % slots
    # NumPy sorts small integers by radix, which is several times quicker.
    order = np.argsort(group.astype(np.min_scalar_type(group.max())), kind="stable")
    previous = np.empty(len(past), np.int32)
    previous[order] = np.where(np.diff(group[order], prepend=-1), order, np.roll(order, 1))
    return previous
