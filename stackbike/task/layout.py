"""The shape of a submission: the sample's where there is one, or else the plainest that fits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.labelling import Labelling
from stackbike.files.tables import Table
from stackbike.task.columns import labels
from stackbike.task.frequency import Frequency
from stackbike.task.ids import FIELD, ROW_NUMBER, SAME_ORDER, count_rows, id_column, split_ids
from stackbike.task.keys import determines, joint_codes
from stackbike.task.levels import with_test_levels
from stackbike.task.matching import label_key, look_up, match_rows, pair_up
from stackbike.task.repeats import repeated
from stackbike.task.rows import take
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources
from stackbike.task.task import Known, Layout, Rows
from stackbike.task.vocabulary import ID, listed, suggests, words


class Unproved(StackbikeError):
    """Nothing shows which test row an id of the sample stands for."""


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
    written = dict(zip(sample.columns, sample.header, strict=True))
    ids = _texts(sample, [name for name in sample.columns if name not in predicted])
    return Layout(
        header=tuple(sample.header),
        ids=ids.rename(columns=written),
        target_columns=tuple(written[name] for name in predicted),
        order=order,
        from_sample=True,
    )


def _layout_without_ids(sources: Sources, position: np.ndarray, settings: Settings) -> Layout:
    """The test file gives the rows. A sample that is only a header still names the columns."""
    test, sample = sources.tables[-1], sources.sample
    added = [name for name in test.columns if suggests(name, ID) and not sources.train.find(name)]
    own = [name for name in [settings.id] if name and test.find(name)] or added[:1]
    plain = file_layout(test, own or [*settings.time, *settings.series], position, settings)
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
        return pd.Series(np.arange(1, len(test) + 1)).astype("str")
    ids = pd.Series("", range(len(test)), "str")
    for place, piece in enumerate(FIELD.split(id_format)):
        ids += labels(test, piece).astype("str") if place % 2 else piece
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
    times = pd.DataFrame({name: frequency.written(future.time)}, dtype="str")
    if labelling:
        times = times.assign(**labelling.written(future.time))
    ids = pd.concat([times, series_keys.iloc[future.series].reset_index(drop=True)], axis=1)
    return Layout((*ids.columns, *settings.targets), ids, settings.targets, np.arange(len(future)))


def _texts(table: Table, names: Sequence[str]) -> pd.DataFrame:
    columns = {name: table.text(name).fillna("") for name in names}
    return pd.DataFrame(columns, pd.RangeIndex(len(table)))


def predicted_columns(sample: Table, test: Table, settings: Settings) -> tuple[str, ...]:
    """The sample's column for each target: by name, or by place if it calls them otherwise."""
    spare = [name for name in sample.columns if not test.find(name) and not suggests(name, ID)]
    named = [found for target in settings.targets if (found := sample.find(target))]
    if len(spare) > len(settings.targets) and spare[0] == sample.columns[0]:
        spare = spare[1:]  # ids under another name
    if len(named) == len(settings.targets) and set(spare) <= {*named, sample.columns[0]}:
        return tuple(named)
    if not named and len(spare) == len(settings.targets):
        return _in_target_order(spare, settings.targets)
    raise StackbikeError(
        f"The columns of {sample.name}, {listed(sample.columns)}, do not fit the targets "
        f"{listed(settings.targets)}. Give one --target for each column to predict."
    )


def _in_target_order(columns: list[str], targets: Sequence[str]) -> tuple[str, ...]:
    """`pred_cases` is for `cases`, wherever it stands."""
    found = [[name for name in columns if words(target) in words(name)] for target in targets]
    own = tuple(min(names, key=len) for names in found if names)
    return own if len(set(own)) == len(columns) else tuple(columns)


def sample_lines(sample: Table, test: Table, settings: Settings) -> np.ndarray:
    """For each row of the sample, the test row that its keys prove it to be."""
    if len(sample) != len(test):
        raise StackbikeError(
            f"{sample.name} has {len(sample):,} rows but {test.name} has {len(test):,}. "
            "One may be cut short: download both again."
        )
    if settings.test == settings.sample:
        return np.arange(len(test))
    predicted = predicted_columns(sample, test, settings)
    ids = [name for name in sample.columns if name not in predicted]
    shared = [name for name in ids if test.find(name)]
    if not ids or settings.id_format == SAME_ORDER:
        return np.arange(len(test))
    if settings.id_format == ROW_NUMBER:
        return count_rows(sample, id_column(sample, predicted, test))
    if settings.id_format:
        sample = split_ids(sample, id_column(sample, predicted, test), settings.id_format, test)
        shared = [name for name in sample.columns if name not in predicted and test.find(name)]
    if shared and _tell_rows_apart(test, shared, settings):
        return match_rows(sample, test, shared, settings)
    for ours in (name for name in ids if name not in shared):
        for theirs in (name for name in test.columns if _is_id(test, name, settings)):
            if (
                lines := pair_up([label_key(labels(sample, ours), labels(test, theirs))])
            ).min() >= 0:
                return lines
    raise Unproved(
        f"Nothing shows which row of {test.name} each row of {sample.name} stands for. "
        f"Add the ids to {test.name}, or tell `stackbike init` how they are made: --id-format "
        f"'{{shop}}_{{date}}'; if they count its rows, give --id-format '{ROW_NUMBER}'; or if "
        f"both files are in one order, --id-format '{SAME_ORDER}'."
    )


def _tell_rows_apart(test: Table, names: Sequence[str], settings: Settings) -> bool:
    """Whether rows that agree in these columns are of one series and time."""
    given, needed = (
        joint_codes([labels(test, name).cat.codes for name in columns])
        for columns in (names, [*settings.time, *settings.series])
    )
    return determines(given, needed)


def _is_id(test: Table, name: str, settings: Settings) -> bool:
    """An amount may have a value of its own on each row too, by chance."""
    is_unique = len(test.distinct(name)[1]) == len(test)
    return is_unique and name not in map(test.find, settings.covariates)


def with_known_values(
    layout: Layout, test: Rows, train: Rows, targets: np.ndarray
) -> tuple[Layout, Rows]:
    """Test rows that the train file answers take its values, and need no forecast."""
    if test.time[0] > train.time[-1] or repeated(train).any():
        return layout, test  # where times repeat, a train row is another row of that time
    times = test.time.view(np.int64), train.time.view(np.int64)
    found = look_up([times, (test.series, train.series)])
    known, unknown = np.flatnonzero(found >= 0), np.flatnonzero(found < 0)
    if not len(known) or not len(unknown):
        return layout, test  # a test of nothing but train rows asks how the fit sees them
    place = np.argsort(np.concatenate([unknown, known]))
    answers = Known(take(test, known), targets[found[known]])
    return replace(layout, order=place[layout.order], known=answers), take(test, unknown)
