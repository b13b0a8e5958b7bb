"""Work out how a sample's ids are made of key columns, and accept only what can be proved."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table
from stackbike.task.columns import labels, times_of
from stackbike.task.ids import FIELD, dated_ids, field_pattern, id_column, split_ids
from stackbike.task.matching import column_keys, look_up, pair_up
from stackbike.task.sample import Unproved, predicted_columns, sample_lines
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources
from stackbike.task.vocabulary import CALENDAR, suggests, words

IDS_PARSED, IDS_TRIED = 20, 300  # to propose formats, and to weed them out cheaply
MOST_FIELDS = 6
# What stands between fields: punctuation, perhaps around a word such as `store`.
BETWEEN = r"([\W_]*?(?:[^\W\d_]+[\W_]*?)??)"


def with_id_format(sources: Sources, settings: Settings) -> Settings:
    """The settings with the format of the sample's ids, if they need one and it can be found."""
    sample, keys = sources.sample, sources.tables[-1]
    if not sample or settings.id_format or sources.steps_asked:
        return settings
    if test := sources.unsplit:
        return _find_format(test, dated_ids(test) or "", sources.train, settings, is_test=True)
    if sources.test is None:
        if all(map(sample.find, settings.row_keys)):
            return settings
        return _find_format(sample, id_column(sample, (), keys), keys, settings, is_test=True)
    try:
        sample_lines(sample, keys, settings)
    except Unproved:
        if len(predicted := predicted_columns(sample, keys, settings)) < len(sample.columns):
            return _find_format(sample, id_column(sample, predicted, keys), keys, settings)
    return settings


def _find_format(
    sample: Table, column: str, keys: Table, settings: Settings, *, is_test: bool = False
) -> Settings:
    """The settings with the one format that fits, if any.

    `keys` is the test table, or the train table where the ids themselves are the test.
    """
    some = sample.take(np.unique(np.linspace(0, len(sample) - 1, IDS_TRIED).astype(int)))
    fields = [[*settings.series, *settings.time]]
    parts = [name for name in keys.columns if suggests(name, CALENDAR) or "week" in words(name)]
    if not is_test and (parts := [name for name in parts if name not in settings.time]):
        fields.append([*settings.series, *parts])
    proposed = dict.fromkeys(x for names in fields for x in _formats(some, column, keys, names))
    options = [replace(settings, id_format=id_format) for id_format in proposed]
    if is_test:
        shares = {each.id_format: _share_known(sample, column, keys, each) for each in options}
        best = max([0.5, *shares.values()])
        fitting = [each for each in options if shares[each.id_format] == best]
    else:
        pairings = {
            found.tobytes(): each
            for each in reversed(options)
            if _pairing(some, column, keys, each) is not None
            and (found := _pairing(sample, column, keys, each)) is not None
        }
        fitting = list(pairings.values())
    if len(fitting) > 1:
        formats = " or ".join(sorted(f"'{each.id_format}'" for each in fitting))
        raise StackbikeError(
            f"{sample.name}: ids such as '{labels(sample, column).iloc[0]}' can be read in more "
            f"than one way. Say which: stackbike init --id-format {formats}"
        )
    return fitting[0] if fitting else settings


def _formats(sample: Table, column: str, keys: Table, names: Sequence[str]) -> Iterator[str]:
    """For each order of the fields, the formats that several ids have."""
    ids = labels(sample, column).iloc[:: max(1, len(sample) // IDS_PARSED)].tolist()
    patterns = {name: field_pattern(keys, name) for name in names[:MOST_FIELDS]}
    for order in permutations(patterns):
        # A field never starts or ends inside a number.
        fields = "".join(
            rf"(?<!\d(?=\d))(?:{patterns[name]})(?!(?<=\d)\d){BETWEEN}" for name in order
        )
        matches = map(re.compile(BETWEEN + fields, re.IGNORECASE).fullmatch, ids)
        for (first, *rest), _ in Counter(m.groups() for m in matches if m).most_common(2):
            yield first + "".join(
                f"{{{name}}}{text}" for name, text in zip(order, rest, strict=True)
            )


def _pairing(sample: Table, column: str, test: Table, settings: Settings) -> np.ndarray | None:
    """The test row of each id, if every id has one."""
    id_format = settings.id_format or ""
    try:
        split = split_ids(sample, column, id_format, test)
        found = pair_up(column_keys(split, test, FIELD.findall(id_format), settings))
    except StackbikeError:
        return None
    return found if (found >= 0).all() else None


def _share_known(sample: Table, column: str, train: Table, settings: Settings) -> float:
    """The share of the ids that hold a time and a series of the train file."""
    try:
        split = split_ids(sample, column, settings.id_format or "", train)
        times_of([train, split], settings)
    except StackbikeError:
        return 0
    keys = column_keys(split, train, settings.series, settings)
    return float((look_up(keys) >= 0).mean()) if keys else 1
