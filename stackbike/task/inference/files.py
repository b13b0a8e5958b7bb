"""Which file is which: by its name where that tells, and otherwise by what it holds."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from stackbike.errors import StackbikeError
from stackbike.files.cells import WORKBOOK_SUFFIXES
from stackbike.files.folders import unpack
from stackbike.files.tables import TABLE_SUFFIXES, Table, read_table
from stackbike.files.times import date_columns
from stackbike.task.ids import dated_ids
from stackbike.task.inference.hints import Hints
from stackbike.task.settings import Settings
from stackbike.task.sources import DATA_FOLDER, stem
from stackbike.task.vocabulary import ID, SUMMARY, TARGET, listed, suggests, words
from stackbike.task.wide import PERIOD, Cycle, dates_from, find_cycle, time_columns

FORECAST_METRIC = "rmse"  # with no competition to name one: it aims at the mean, so totals add up
ROLES = {
    "sample": r"submission|^sample$|\b(solution|submit) (example|sample)|\b(example|sample) sol",
    "train": r"\btrain",
    "test": r"\btest",
}


def find_files(folder: Path, data: Path) -> tuple[Settings, list[str]]:
    """Settings that name the files in `data`, and the other tables there.

    `data` is a folder, a zip, or the train file itself.
    """
    if not data.exists():
        raise StackbikeError(
            f"{data} does not exist. Put the competition's files in {DATA_FOLDER}/, "
            "or name their folder: stackbike init --data DIR"
        )
    if data.is_file() and data.suffix.lower() != ".zip":
        return Settings(_relative(data, folder), metric=FORECAST_METRIC), []
    files = _tables_in(data, folder)
    download = _Download(files, data)
    train, test, sample = download.roles()
    sides = [f for f in files if f not in (train, test, sample) and _role(f) != "sample"]
    if sample and not test:  # then its ids are the test, if it has any
        test = sample = sample if len(download.table(sample) or ()) else None
    test_name, sample_name = (_relative(file, folder) if file else None for file in (test, sample))
    settings = Settings(_relative(train, folder), test_name, sample_name)
    sides = [file for file in sides if file not in download.superseded]
    return (
        settings if test else replace(settings, metric=FORECAST_METRIC),
        [_relative(file, folder) for file in sides],
    )


def find_wide(
    folder: Path, train: Table, settings: Settings, hints: Hints, side_files: Sequence[str]
) -> tuple[Settings, Hints]:
    """If the table has a column for each time, name its time and target, and find its dates."""
    if cycle := _cycle_of_demand(train, settings, hints):
        target = hints.targets[:1] or (settings.targets if settings.wide else ("value",))
        settings = replace(settings, wide=True, wide_calendar=None, time=cycle.time, targets=target)
        return settings, replace(hints, time=cycle.time, targets=target)
    headings = time_columns(train)
    if not headings or any(map(train.find, [*hints.time, *hints.targets])):
        return replace(settings, wide=False, wide_calendar=None), hints
    if not settings.wide:
        settings = _named_wide(folder, headings, settings, side_files)
    time_name, target = hints.time or settings.time, hints.targets or settings.targets
    settings = replace(settings, time=time_name[:1], targets=target[:1])
    return settings, replace(hints, time=settings.time, targets=settings.targets)


def _named_wide(
    folder: Path, headings: list[str], settings: Settings, side_files: Sequence[str]
) -> Settings:
    """With the calendar that dates numbered headings, and names for the time and the target."""
    is_numbered = PERIOD.fullmatch(headings[0])
    tables = ((file, _readable(folder / file)) for file in side_files if is_numbered)
    calendar = next((file for file, table in tables if table and dates_from(table, headings)), None)
    sample = _readable(folder / settings.sample) if settings.sample else None
    asked = sample.columns[1:] if sample else []
    target = next((name for name in asked if suggests(name, TARGET)), "value")
    time = "period" if is_numbered and not calendar else "date"
    if all(re.fullmatch(r"(19|20)\d\d", name) for name in headings):
        time = "year"
    return replace(settings, wide=True, wide_calendar=calendar, time=(time,), targets=(target,))


def _cycle_of_demand(train: Table, settings: Settings, hints: Hints) -> Cycle | None:
    """Beside a target, or as flags, columns for hours or months are covariates."""
    if settings.test or not (cycle := find_cycle(train)) or train.find(cycle.time[1]):
        return None
    others = [name for name in train.columns if name not in cycle.parts and train.is_numeric(name)]
    named = [name for name in others if suggests(name, TARGET) and not suggests(name, SUMMARY)]
    if any(map(train.find, [*named, *hints.targets, *settings.targets])):
        return None
    are_flags = all(train.distinct_values(name).isin([0, 1]).all() for name in cycle.parts)
    return None if are_flags else cycle


class _Download:
    """A file is read only if its name leaves a doubt."""

    def __init__(self, files: list[Path], place: Path) -> None:
        self.files, self.place = files, place
        self.superseded: list[Path] = []
        self.table = cache(_readable)

    def roles(self) -> tuple[Path, Path | None, Path | None]:
        unnamed = [file for file in self.files if _role(file) is None]
        samples = self._named("sample")
        if not samples and len(self.files) > 1:
            samples = [file for file in unnamed if self._looks_like_sample(file)]
        sample = self._only(samples, "sample")
        unnamed = [file for file in unnamed if file != sample]
        tests = self._named("test")
        if sample and len(tests) > 1:
            tests = [file for file in tests if self._rows(file) == self._rows(sample)] or tests
        named = self._named("train")
        if len(tests) > 1:
            tests = [file for file in tests if self._is_dated(file)] or tests
        trains = self._trains(named or unnamed, tests, sample)
        if not trains or (len(trains) > 1 and not named):
            found = listed(file.name for file in self.files) or "no table"
            raise StackbikeError(
                f"Cannot tell which file in {self.place} is the train file. It holds {found}. "
                "Name it train.csv or train.parquet, or give it directly: --data FILE"
            )
        train = self._only(trains, "train") or trains[0]
        if not tests and sample:
            tests = [file for file in unnamed if self._is_test(file, train, sample)]
        elif len(tests) > 1:
            tests = [file for file in tests if _are_twins(file, train)] or tests
        test = self._only(tests, "test")
        # Such as test_weights.csv, beside a sample that is the test.
        is_side = test and sample and stem(test).lower() != "test" and not self._is_dated(test)
        return train, None if is_side and self._rows(test) != self._rows(sample) else test, sample

    def _named(self, role: str) -> list[Path]:
        named = [file for file in self.files if _role(file) == role]
        exact = [file for file in named if stem(file).lower() == role]
        if role == "sample":
            return exact or [file for file in named if stem(file).lower().startswith(role)] or named
        return exact or named

    def _trains(self, files: list[Path], tests: list[Path], sample: Path | None) -> list[Path]:
        """Narrow the candidates by one sign after another, as long as some have that sign."""
        asked = self._columns(sample)[-1:]
        signs = (
            self._is_dated,
            lambda file: any(_are_twins(test, file) for test in tests),
            lambda file: any(table.find(name) for name in asked if (table := self.table(file))),
            lambda file: bool((table := self.table(file)) and time_columns(table)),
            lambda file: any(suggests(name, TARGET) for name in self._columns(file)),
            lambda file: any(self._continues(file, other) for other in files),
            lambda file: stem(file).lower().startswith("train"),
            lambda file: file.suffix.lower() not in WORKBOOK_SUFFIXES,
        )
        for sign in signs:
            if len(files) > 1:
                files = list(filter(sign, files)) or files
        return files

    def _continues(self, file: Path, other: Path) -> bool:
        """Whether a wide table is another one with further days."""
        ours, theirs, table = self._columns(file), self._columns(other), self.table(other)
        longer = len(ours) > len(theirs) and ours[: len(theirs)] == theirs
        if longer and table and time_columns(table):
            self.superseded.append(other)
            return True
        return False

    def _looks_like_sample(self, file: Path) -> bool:
        """Ids, beside a placeholder where the other files have something to predict."""
        if (table := self.table(file)) is None or len(table.columns) < 2:
            return False
        last = table.columns[-1]
        others = [t for other in self.files if other != file and (t := self.table(other))]
        varies = any((name := t.find(last)) and t.count_distinct(name) > 2 for t in others)
        is_asked = varies or (suggests(table.columns[0], ID) and len(table.columns) == 2)
        if not len(table) or table.count_distinct(last) > 1:
            return is_asked and not len(table)
        return is_asked and (suggests(last, TARGET) or suggests(table.columns[0], ID))

    def _is_test(self, file: Path, train: Path, sample: Path) -> bool:
        """Rows like the train file's, and as many as the sample has."""
        table = self.table(train)
        if file == train or table is None or not (own := self.table(file)):
            return False
        if not self._is_dated(file):  # it may spell out what the sample's ids stand for
            is_key = own.find(self._columns(sample)[0]) and len(own) == self._rows(sample)
            return bool(is_key and dated_ids(own))
        alike = all(table.find(name) or suggests(name, ID) for name in self._columns(file))
        return alike and self._rows(sample) in (0, self._rows(file))

    def _is_dated(self, file: Path) -> bool:
        table = self.table(file)
        return bool(table and (time_columns(table) or date_columns(table)))

    def _rows(self, file: Path | None) -> int:
        return len((file and self.table(file)) or ())

    def _columns(self, file: Path | None) -> list[str]:
        table = self.table(file) if file else None
        return [] if table is None else table.columns

    def _only(self, files: list[Path], role: str) -> Path | None:
        if len(files) > 1:
            raise StackbikeError(
                f"{self.place} holds several {role} files: {listed(file.name for file in files)}. "
                "Move all but one elsewhere."
            )
        return files[0] if files else None


def _readable(file: Path) -> Table | None:
    """A file that cannot be read shows no sign. Its fault is named when it is opened for use."""
    try:
        return read_table(file, may_be_empty=True)
    except StackbikeError:
        return None


def _are_twins(test: Path, train: Path) -> bool:
    return stem(test).lower().replace("test", "train") == stem(train).lower()


def _tables_in(place: Path, folder: Path) -> list[Path]:
    """The tables in a zip or a folder; failing those, the ones in its zips or only subfolder."""
    if place.is_file():
        place = unpack(place, folder / DATA_FOLDER / place.stem)
    entries = sorted(path for path in place.iterdir() if not path.name.startswith((".", "~", "__")))
    tables = [path for path in entries if path.name.lower().endswith(TABLE_SUFFIXES)]
    plain = {stem(table) for table in tables if table.suffix.lower() not in WORKBOOK_SUFFIXES}
    # A workbook beside a file of the same name is what that file was saved from.
    tables = [
        t for t in tables if t.suffix.lower() not in WORKBOOK_SUFFIXES or stem(t) not in plain
    ]
    if any(_role(table) == "train" for table in tables):
        return tables
    zips = [path for path in entries if path.suffix.lower() == ".zip" and path not in tables]
    subfolders = [path for path in entries if path.is_dir() and not path.is_symlink()]
    inner = zips or (subfolders if len(subfolders) == 1 and not tables else [])
    return tables + [table for path in inner for table in _tables_in(path, folder)]


def _role(file: Path) -> str | None:
    name = words(stem(file))
    return next((role for role, pattern in ROLES.items() if re.search(pattern, name)), None)


def _relative(file: Path, folder: Path) -> str:
    file, folder = Path(os.path.normpath(file.absolute())), folder.absolute()
    return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()
