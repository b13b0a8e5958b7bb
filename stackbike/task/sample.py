"""What a sample submission asks for: a target for each column, and a test row for each line."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.files.codes import determines
from stackbike.files.tables import Table
from stackbike.task.columns import groups, labels
from stackbike.task.ids import ROW_NUMBER, SAME_ORDER, count_rows, id_column, split_ids
from stackbike.task.matching import label_key, match_rows, pair_up
from stackbike.task.settings import Settings
from stackbike.task.vocabulary import ID, listed, suggests, words


class Unproved(StackbikeError):
    """Nothing shows which test row an id of the sample stands for."""


def predicted_columns(sample: Table, test: Table, settings: Settings) -> tuple[str, ...]:
    """The sample's column for each target: by name, or by place if it calls them otherwise."""
    spare = [name for name in sample.columns if not test.find(name) and not suggests(name, ID)]
    named = [found for target in settings.targets if (found := sample.find(target))]
    if len(spare) > len(settings.targets) and spare[0] == sample.columns[0]:
        spare = spare[1:]  # ids under another name
    numbers = {name for name in spare if sample.is_numeric(name)}  # text, such as a note, is copied
    if len(named) == len(settings.targets) and numbers <= {*named, sample.columns[0]}:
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
    if settings.id_format and not test.find(id_column(sample, predicted, test)):
        sample = split_ids(sample, id_column(sample, predicted, test), settings.id_format, test)
        shared = [name for name in sample.columns if name not in predicted and test.find(name)]
    cells = groups(test, *settings.row_keys)
    if shared and determines(groups(test, *shared), cells):
        return match_rows(sample, test, shared, settings)
    renamed = (name for name in test.columns if _is_id(test, name, settings))
    for ours, theirs in product([name for name in ids if name not in shared], renamed):
        lines = pair_up([label_key(labels(sample, ours), labels(test, theirs))])
        if lines.min() >= 0:
            return lines
    raise Unproved(
        f"Nothing shows which row of {test.name} each row of {sample.name} stands for. "
        f"Add the ids to {test.name}, or tell `stackbike init` how they are made: --id-format "
        f"'{{shop}}_{{date}}'; if they count its rows, give --id-format '{ROW_NUMBER}'; or if "
        f"both files are in one order, --id-format '{SAME_ORDER}'."
    )


def _is_id(test: Table, name: str, settings: Settings) -> bool:
    """An amount may have a value of its own on each row too, by chance."""
    is_unique = test.count_distinct(name) == len(test)
    return is_unique and name not in map(test.find, settings.covariates)
