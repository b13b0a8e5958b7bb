"""The shape of a submission: the sample's where there is one, or else the plainest that fits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.files.cells import TEXT
from stackbike.files.labelling import Labelling
from stackbike.files.tables import Table
from stackbike.task.columns import labels
from stackbike.task.frequency import Frequency
from stackbike.task.ids import FIELD, ROW_NUMBER, SAME_ORDER
from stackbike.task.levels import with_test_levels
from stackbike.task.matching import look_up
from stackbike.task.repeats import repeated
from stackbike.task.rows import take
from stackbike.task.sample import Unproved, predicted_columns, sample_lines
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources
from stackbike.task.task import Known, Layout, Rows
from stackbike.task.vocabulary import ID, suggests


def submission_layout(sources: Sources, position: np.ndarray, settings: Settings) -> Layout:
    """`position` gives the place in Task.test of each line of the test table."""
    plain = _plain_layout(sources, position, settings)
    if sources.levels:
        return sources.levels.spread(plain)
    return with_test_levels(plain, position, sources.train, sources.tables[-1])


def _plain_layout(sources: Sources, position: np.ndarray, settings: Settings) -> Layout:
    test, sample = sources.tables[-1], sources.sample
    if sample is None or not len(sample):
        return _layout_without_ids(sources, position, settings)
    if sources.steps_asked:
        return _copied(sample, sources.steps_asked, position.reshape(len(sample), -1))
    predicted = predicted_columns(sample, test, settings)
    try:
        return _copied(sample, predicted, position[sample_lines(sample, test, settings)])
    except Unproved as error:  # only a submission needs the match
        return replace(_copied(sample, predicted, position), unproved=str(error))


def _copied(sample: Table, predicted: Sequence[str], order: np.ndarray) -> Layout:
    ids = _texts(sample, [name for name in sample.columns if name not in predicted])
    return Layout(
        header=tuple(sample.header),
        ids=ids.rename(columns=sample.headings),
        target_columns=tuple(sample.headings[name] for name in predicted),
        order=order,
        from_sample=True,
    )


def _layout_without_ids(sources: Sources, position: np.ndarray, settings: Settings) -> Layout:
    """The test file gives the rows. A sample that is only a header still names the columns."""
    test, sample = sources.tables[-1], sources.sample
    added = [name for name in test.columns if suggests(name, ID) and not sources.train.find(name)]
    own = [name for name in [settings.id] if name and test.find(name)] or added[:1]
    plain = file_layout(test, own or settings.row_keys, position, settings)
    if sample is None:
        return plain
    predicted = predicted_columns(sample, test, settings)
    names = [name for name in sample.columns if name not in predicted]
    found = [test.find(name) for name in names]
    if all(found):
        ids = _texts(test, list(filter(None, found)))
    elif len(names) == 1 and own:
        ids = plain.ids
    elif len(names) == 1 and settings.id_format:
        ids = pd.DataFrame({names[0]: _made_ids(test, settings.id_format)})
    else:
        return plain
    layout = _copied(sample, predicted, position)
    return replace(layout, ids=ids.set_axis(layout.ids.columns, axis=1))


def _made_ids(test: Table, id_format: str) -> pd.Series:
    if id_format in (ROW_NUMBER, SAME_ORDER):
        return pd.Series(np.arange(1, len(test) + 1)).astype(TEXT)
    ids = pd.Series("", range(len(test)), TEXT)
    for place, piece in enumerate(FIELD.split(id_format)):
        ids += labels(test, piece).astype(TEXT) if place % 2 else piece
    return ids


def file_layout(
    rows: Table, ids: Sequence[str], position: np.ndarray, settings: Settings
) -> Layout:
    names = [found for name in ids if (found := rows.find(name))]
    return Layout((*names, *settings.targets), _texts(rows, names), settings.targets, position)


def future_layout(
    future: Rows,
    series_keys: pd.DataFrame,
    frequency: Frequency,
    settings: Settings,
    labelling: Labelling | None = None,
) -> Layout:
    """A time of several columns gets one of its own, before their labels."""
    name = settings.time[0] if len(settings.time) == 1 else "time"
    times = pd.DataFrame({name: frequency.written(future.time)}, dtype=TEXT)
    if labelling:
        times = times.assign(**labelling.written(future.time))
    ids = pd.concat([times, series_keys.iloc[future.series].reset_index(drop=True)], axis=1)
    return Layout((*ids.columns, *settings.targets), ids, settings.targets, np.arange(len(future)))


def _texts(table: Table, names: Sequence[str]) -> pd.DataFrame:
    columns = {name: table.text(name).fillna("") for name in names}
    return pd.DataFrame(columns, pd.RangeIndex(len(table)))


def with_known_values(
    layout: Layout, test: Rows, train: Rows, targets: np.ndarray
) -> tuple[Layout, Rows]:
    """Test rows that the train file answers take its values, and need no forecast."""
    if test.time[0] > train.time[-1] or repeated(train).any():
        return layout, test  # where times repeat, a train row is another row of that time
    since = np.s_[np.searchsorted(train.time, test.time[0]) :]
    times = test.time.view(np.int64), train.time[since].view(np.int64)
    found = look_up([times, (test.series, train.series[since])])
    known, unknown = np.flatnonzero(found >= 0), np.flatnonzero(found < 0)
    if not len(known) or not len(unknown):
        return layout, test  # a test of nothing but train rows asks how the fit sees them
    place = np.argsort(np.concatenate([unknown, known]))
    answers = Known(take(test, known), targets[since][found[known]])
    return replace(layout, order=place[layout.order], known=answers), take(test, unknown)
