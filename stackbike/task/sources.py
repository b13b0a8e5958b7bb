"""Find a competition's files by their names, and open them."""

import os
import re
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.folders import unpack
from stackbike.files.tables import TABLE_SUFFIXES, Table, read_table
from stackbike.task.limits import check_table
from stackbike.task.settings import Settings
from stackbike.task.vocabulary import listed, words

DATA_FOLDER = "data"
FORECAST_METRIC = "rmse"  # with no competition to name one: it aims at the mean, so totals add up
ROLES = {"sample": r"submission|^sample$", "train": r"\btrain", "test": r"\btest"}


@dataclass(frozen=True)
class Sources:
    train: Table
    test: Table | None = None
    sample: Table | None = None

    @property
    def tables(self) -> list[Table]:
        """The train table, then the test table if there is one."""
        return [self.train] if self.test is None else [self.train, self.test]


def open_sources(folder: Path, settings: Settings) -> Sources:
    names = [settings.train, settings.test, settings.sample]
    return Sources(*(open_table(folder / name) for name in names if name))


def open_table(source: Path | pd.DataFrame, name: str = "") -> Table:
    table = read_table(source, name)
    check_table(table)
    return table


def find_files(folder: Path, data: Path) -> Settings:
    """Settings that name the files in `data`: a folder, a zip, or the train file itself."""
    if not data.exists():
        raise StackbikeError(
            f"{data} does not exist. Put the competition's files in {DATA_FOLDER}/, "
            "or name their folder: stackbike init --data DIR"
        )
    if data.is_file() and data.suffix.lower() != ".zip":
        return Settings(_relative(data, folder), metric=FORECAST_METRIC)
    files = _tables_in(data, folder)
    train, test, sample = (_pick(files, role, data) for role in ("train", "test", "sample"))
    others = [file for file in files if _role(file) is None]
    if train is None and len(others) != 1:
        found = f"It holds {listed(file.name for file in files)}" if files else "It has no table"
        raise StackbikeError(
            f"Cannot tell which file in {data} is the train file. {found}. "
            "Name it train.csv or train.parquet, or give it directly: --data FILE"
        )
    if sample and not test:
        raise StackbikeError(
            f"{data} holds {sample.name} but no test file. "
            "Add test.csv, or forecast without one by giving the train file: --data FILE"
        )
    test_name, sample_name = (_relative(file, folder) if file else None for file in (test, sample))
    named = Settings(_relative(train or others[0], folder), test_name, sample_name)
    return named if test else replace(named, metric=FORECAST_METRIC)


def side_tables(folder: Path, settings: Settings) -> list[str]:
    """The other tables that came with a competition's files, such as one of shops or prices."""
    if settings.test is None:
        return []
    files = sorted((folder / settings.train).parent.iterdir())
    tables = [file for file in files if file.name.lower().endswith(TABLE_SUFFIXES)]
    return [file.name for file in tables if _role(file) is None and not file.name.startswith(".")]


def _tables_in(place: Path, folder: Path) -> list[Path]:
    """The tables in a zip or a folder; failing those, the ones in its zips or only subfolder."""
    if place.is_file():
        place = unpack(place, folder / DATA_FOLDER / place.stem)
    entries = sorted(path for path in place.iterdir() if not path.name.startswith((".", "~", "__")))
    tables = [path for path in entries if path.name.lower().endswith(tuple(TABLE_SUFFIXES))]
    if any(_role(table) == "train" for table in tables):
        return tables
    zips = [path for path in entries if path.suffix.lower() == ".zip" and path not in tables]
    subfolders = [path for path in entries if path.is_dir() and not path.is_symlink()]
    inner = zips or (subfolders if len(subfolders) == 1 and not tables else [])
    return tables + [table for path in inner for table in _tables_in(path, folder)]


def _role(file: Path) -> str | None:
    name = words(file.name.partition(".")[0])
    return next((role for role, pattern in ROLES.items() if re.search(pattern, name)), None)


def _pick(files: list[Path], role: str, data: Path) -> Path | None:
    named = [file for file in files if _role(file) == role]
    plain = [file for file in named if file.stem.lower().startswith(role)] or named
    best = [file for file in plain if file.stem.lower() == role] or plain
    if len(best) > 1:
        raise StackbikeError(
            f"{data} holds several {role} files: {listed(file.name for file in best)}. "
            "Move all but one elsewhere."
        )
    return best[0] if best else None


def _relative(file: Path, folder: Path) -> str:
    file, folder = Path(os.path.normpath(file.absolute())), folder.absolute()
    return (file.relative_to(folder) if file.is_relative_to(folder) else file).as_posix()
