"""The file that `trips` leaves for the report, and its reader."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

from stackbike.files.records import Record, read_record, write_record

if TYPE_CHECKING:
    import pandas as pd

DETAILS_FILE = "trip_details.json"


@dataclass(frozen=True)
class TripDetails:
    """Described column by column in docs/trips.md. A table is empty if the trips lack its data."""

    kept: int
    dropped: dict[str, int]
    route_sampling: int
    zones: pd.DataFrame
    tips: pd.DataFrame
    routes: pd.DataFrame
    shapes: dict[str, Any] | None


class _DetailsFile(TypedDict):
    kept: int
    dropped: dict[str, int]
    route_sampling: int
    zones: list[Record]
    tips: list[Record]
    routes: list[Record]
    shapes: Record | None


def write_details(folder: Path, fields: Record) -> None:
    write_record(folder / DETAILS_FILE, fields, indent=None)


def read_details(folder: Path) -> TripDetails | None:
    """The details beside a train file, or None if `trips` did not make that file."""
    import pandas as pd

    found = read_record(folder / DETAILS_FILE, _DetailsFile, fix="Run `stackbike trips` again.")
    if found is None:
        return None
    fields: Record = dict(found)
    return TripDetails(**fields | {n: pd.DataFrame(fields[n]) for n in ("zones", "tips", "routes")})
