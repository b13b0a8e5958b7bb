"""One trip file as SQL: where its rows come from, and which column plays which role."""

import glob
import re
import zoneinfo
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import duckdb

from stackbike.errors import StackbikeError
from stackbike.trips.schemas import AMERICAN_COLUMNS, ROLES, match_schema, plain
from stackbike.trips.sql import Database, first_row, identifier, literal

SMALL_FILE_BYTES = 4_000_000
BYTES_PER_LINE = 100  # only sets how thinly routes are sampled
PREVIEW_ROWS = 2000
ASK_FOR_TIMEZONE = "Name the city's time zone, such as --timezone America/Chicago."


@dataclass(frozen=True)
class Reading:
    """What the user says about the trip files, beyond what their schema says."""

    columns: Mapping[str, str] = field(default_factory=dict)  # role to column
    time_format: str | None = None
    timezone: str | None = None
    airports: tuple[str, ...] = ()
    cards: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if unknown := sorted(self.columns.keys() - set(ROLES)):
            raise StackbikeError(f"{unknown[0]!r} is not a role. Use one of: {', '.join(ROLES)}.")
        if self.timezone and self.timezone not in zoneinfo.available_timezones():
            raise StackbikeError(f"{self.timezone!r} is no time zone. Write it like Europe/Paris.")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Turn DuckDB's complaint about a file into a message for its owner."""
    try:
        yield
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        cause = " ".join(re.split(r"Possible|The search space|LINE \d", str(error))[0].split())
        raise StackbikeError(
            f"{path} cannot be read as trips. Give whole Parquet files, or UTF-8 CSV files with "
            f"one header line. The reader says: {cause[:400]}"
        ) from None


class Source:
    def __init__(
        self, db: Database, path: Path, number: int, reading: Reading, strict: bool
    ) -> None:
        self.strict = strict  # count the rides with a distance and a fare, all those and no others
        self.path, self.number, self.db, self.reading = path, number, db, reading
        self.view = f"file_{number}"
        with blaming(path):
            self.approximate_rows = self._open()
            self._types = {row[0]: row[1] for row in db.execute(f"DESCRIBE {self.view}").fetchall()}
        self.schema, self.columns = match_schema(str(path), list(self._types), reading.columns)
        self.airports = reading.airports or self.schema.airports
        self.cards = reading.cards or self.schema.cards
        names = set(map(plain, self._types))
        self.is_american = bool(self.schema.timezone or names & AMERICAN_COLUMNS)
        if {"tip", "payment"} <= self.columns.keys() and not self.cards:
            raise StackbikeError("--payment needs --card VALUE: the value that means a card.")

    def _open(self) -> int:
        """Make the file a view, and return about how many rows it has."""
        size = self.path.stat().st_size
        # DuckDB takes a path for a pattern, and a relative one might pass for a URL.
        quoted = literal(glob.escape(str(self.path.absolute())))
        with self.path.open("rb") as file:
            is_parquet = file.read(4) == b"PAR1"
        if is_parquet:
            self.db.execute(
                f"CREATE VIEW {self.view} AS FROM read_parquet({quoted}, hive_partitioning = false)"
            )
            return first_row(self.db, f"SELECT count(*) FROM {self.view}")[0]
        if size <= SMALL_FILE_BYTES:
            return self._load_small_file()
        if self.path.suffix.lower() == ".zip":
            raise StackbikeError(f"{self.path} is a large archive. Unzip it and give its files.")
        self.db.execute(
            f"CREATE VIEW {self.view} AS FROM read_csv({quoted}, header = true, "
            "all_varchar = true, quote = '\"', escape = '\"', hive_partitioning = false)"
        )
        return size * (5 if self.path.suffix == ".gz" else 1) // BYTES_PER_LINE

    def _load_small_file(self) -> int:
        """Small files are the ones people edit and save again, so they get the forgiving reader."""
        import pyarrow as pa

        from stackbike.files.tables import read_table

        table = read_table(self.path)
        self.db.register("cells", pa.table({c: pa.array(table.text(c)) for c in table.columns}))
        self.db.execute(f"CREATE TABLE {self.view} AS SELECT COLUMNS(*)::VARCHAR FROM cells")
        self.db.unregister("cells")
        return len(table)

    def raw(self, role: str) -> str:
        return f"{self.view}.{identifier(self.columns[role])}"

    def type_of(self, role: str) -> str:
        return self._types[self.columns[role]]

    def preview(self, role: str) -> str:
        raw = self.raw(role)
        first = f"SELECT {raw} FROM {self.view} WHERE {raw} IS NOT NULL LIMIT {PREVIEW_ROWS}"
        return f"({first}) AS {self.view}"

    def unreadable(self, role: str, parsed: str) -> str:
        """True where the cell holds something that gave no value."""
        if self.type_of(role).startswith(("TIMESTAMP", "DATE", "DOUBLE")):
            return "false"
        text = f"lower(trim({self.raw(role)}::VARCHAR))"
        return f"({parsed} IS NULL AND {text} NOT IN ('', 'na', 'n/a', 'nan', 'null', 'none'))"

    def is_one_of(self, role: str, values: tuple[str, ...]) -> str:
        if role not in self.columns or not values:
            return "false"
        if self.type_of(role) != "VARCHAR" and all(value.isdecimal() for value in values):
            return f"{self.raw(role)} IN ({', '.join(str(int(value)) for value in values)})"
        spellings = [literal(value.lower() + end) for value in values for end in ("", ".0")]
        return f"lower(trim({self.raw(role)}::VARCHAR)) IN ({', '.join(spellings)})"
