"""The tables that the settings name, opened and made whole: long, with keys, and joined."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.tables import Table, read_table
from stackbike.files.times import date_columns
from stackbike.task.columns import labels
from stackbike.task.ids import dated_ids, id_column, split_ids
from stackbike.task.joins import SideTable
from stackbike.task.levels import AskedLevels, level_column, plain_sample
from stackbike.task.limits import check_table
from stackbike.task.lists import spelled_out
from stackbike.task.matching import find_labels
from stackbike.task.next_step import at_next_step, is_timeless
from stackbike.task.settings import Settings
from stackbike.task.vocabulary import CALENDAR, listed, suggests
from stackbike.task.wide import WideTable

DATA_FOLDER = "data"


@dataclass(frozen=True)
class Sources:
    train: Table
    test: Table | None = None
    sample: Table | None = None
    folder: Path = Path()
    steps_asked: tuple[str, ...] = ()  # a wide sample's column for each step ahead
    sides: tuple[SideTable, ...] = ()
    joined_columns: tuple[str, ...] = ()  # of the train table
    levels: AskedLevels | None = None  # how the sample, as written, asks for quantiles
    unsplit: Table | None = None  # a test file that has its keys only inside its ids
    next_step: bool = False  # whether the test file has no time, and was given the next one

    @property
    def tables(self) -> list[Table]:
        """The train table, then the test table if there is one."""
        return [self.train] if self.test is None else [self.train, self.test]

    @property
    def asks_quantiles(self) -> bool:
        return bool(self.levels or level_column(self.tables[-1], self.train))

    def with_side(self, side: SideTable) -> "Sources":
        train = side.added_to(self.train)
        return replace(
            self,
            train=train,
            test=None if self.test is None else side.added_to(self.test),
            sides=(*self.sides, side),
            joined_columns=(*self.joined_columns, *train.columns[len(self.train.columns) :]),
        )


def open_sources(folder: Path, settings: Settings) -> Sources:
    files = open_files(folder, settings, read_table(folder / settings.train))
    return with_joins(with_sample_as_test(files, settings), settings)


def open_files(folder: Path, settings: Settings, train: Table) -> Sources:
    """The train, test and sample tables. A sample that stands for the test gives none yet."""
    sample = read_table(folder / settings.sample, may_be_empty=True) if settings.sample else None
    own_test = settings.test if settings.test != settings.sample else None
    test = open_table(folder / own_test) if own_test else None
    levels = None
    if sample is not None:
        sample, levels = plain_sample(sample, train, test)
    sources = Sources(train, test, sample, folder, levels=levels)
    if sample and test and _hides_its_keys(test, train, settings):
        sources = replace(sources, test=None, unsplit=test)
    if not settings.wide:
        check_table(train)
        return sources
    calendar = open_table(folder / settings.wide_calendar) if settings.wide_calendar else None
    wide = WideTable.of(train, calendar, settings)
    if sample and test is None and (asked := wide.asked_columns(sample)):
        sources = replace(sources, test=wide.asked_rows(sample), steps_asked=tuple(asked))
    return replace(sources, train=wide.history())


def _hides_its_keys(test: Table, train: Table, settings: Settings) -> bool:
    names = [name for name in test.columns if train.find(name)]
    has_time = any(suggests(name, CALENDAR) or name in settings.time for name in names)
    return not has_time and bool(dated_ids(test) and (settings.wide or date_columns(train)))


def with_sample_as_test(sources: Sources, settings: Settings) -> Sources:
    """Where there is no test file, the sample's ids are the rows to predict. A test file that
    has no time is given one."""
    sample, train = sources.sample, sources.train
    if (
        (test := sources.test)
        and not any(map(test.find, settings.time))
        and is_timeless(test, train)
    ):
        return replace(sources, test=at_next_step(test, train, settings), next_step=True)
    if sample is None or sources.test is not None:
        return sources
    if (test := sources.unsplit) is not None:
        if settings.id_format:
            test = split_ids(test, dated_ids(test) or "", settings.id_format, train)
        return replace(sources, test=test)
    keys = settings.row_keys
    # The last column that is no key is a placeholder, whatever its name.
    last = [name for name in sample.columns if name not in map(sample.find, keys)][-1:]
    predicted = {*last, *map(sample.find, settings.targets)}
    if settings.id_format:
        sample = split_ids(sample, id_column(sample, (), train), settings.id_format, train)
    elif not all(map(sample.find, keys)):
        sample = _with_train_rows(sample, train)
    if lacking := [name for name in keys if not sample.find(name)]:
        raise StackbikeError(
            f"There is no test file, and the ids of {sample.name} do not show {listed(lacking)}. "
            "Add the test file; say how the ids are made, as in --id-format '{shop}_{date}'; or "
            "forecast without the sample by giving the train file: --data FILE"
        )
    names = [name for name in sample.columns if name not in predicted]
    return replace(sources, test=sample.select(names))


def _with_train_rows(sample: Table, train: Table) -> Table:
    """One file may hold the history and the rows to predict, which the sample names by id."""
    name = train.find(sample.columns[0])
    if not name or train.count_distinct(name) < len(train):
        return sample
    rows = find_labels(labels(sample, name), labels(train, name))
    asked = train.find(sample.columns[-1])
    if rows.min() < 0 or not asked or train.text(asked).iloc[rows].notna().any():
        return sample
    own = train.take(rows, [column for column in train.columns if not sample.find(column)])
    return sample.with_columns(own.coded_columns())


def with_joins(sources: Sources, settings: Settings) -> Sources:
    for join in settings.joins:
        parts = tuple(open_table(sources.folder / file) for file in join.files)
        sources = sources.with_side(spelled_out(SideTable(join, parts, sources.train, settings)))
    return sources


def open_table(source: Path | pd.DataFrame, name: str = "") -> Table:
    table = read_table(source, name)
    check_table(table)
    return table


def stem(file: Path | str) -> str:
    """`data/stores.csv.zip` gives `stores`."""
    return Path(file).name.partition(".")[0]
