"""A DuckDB session, and the quoting that keeps users' names and paths out of its syntax."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from stackbike.errors import StackbikeError

Database = duckdb.DuckDBPyConnection
Records = list[dict[str, Any]]

# Files spell one zone as 74 or 74.0, and one station as 5329.1 or 5329.10.
ZONE_PADDING = r"^(\d+)\.0+$|^(\d+\.\d*[1-9])0+$"
_MACROS = rf"""
CREATE MACRO zone_id(raw) AS
    regexp_replace(trim(raw::VARCHAR), '{ZONE_PADDING}', '\1\2');
-- A spreadsheet would run text that starts like a formula.
CREATE MACRO inert(cell) AS CASE
    WHEN regexp_matches(cell, '^[-+=@\t\r]') AND try_cast(cell AS DOUBLE) IS NULL
    THEN '''' || cell ELSE cell END;
"""


@contextmanager
def connect() -> Iterator[Database]:
    """An offline session that spills to a temporary folder rather than outgrow 1 GB."""
    with tempfile.TemporaryDirectory(prefix="stackbike-") as spill:
        config: dict[str, Any] = {
            "memory_limit": "1GB",
            "temp_directory": spill,
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
        }
        with duckdb.connect(config=config) as db:
            db.execute(f"SET enable_progress_bar = false; {_MACROS}")
            try:
                yield db
            except (duckdb.IOException, duckdb.OutOfMemoryException) as error:
                cause = str(error).splitlines()[0]
                raise StackbikeError(f"{cause}. Free some disk space or use fewer files.") from None


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(value: object) -> str:
    """Quote a value as text. Bound parameters would make DuckDB import pandas, which is slow."""
    return "'" + str(value).replace("'", "''") + "'"


def first_row(db: Database, query: str) -> tuple[Any, ...]:
    return db.execute(query).fetchall()[0]


def records(db: Database, query: str) -> Records:
    names = [column[0] for column in db.execute(query).description]
    return [dict(zip(names, row, strict=True)) for row in db.fetchall()]
