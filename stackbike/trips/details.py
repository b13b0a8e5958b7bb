"""The file that `trips` leaves for the report, and its reader."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from stackbike.errors import StackbikeError
from stackbike.files.atomic import write_text

if TYPE_CHECKING:
    import pandas as pd

DETAILS_FILE = "trip_details.json"
FORMAT = 1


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


def write_details(folder: Path, fields: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, **fields}, separators=(",", ":"))
    write_text(folder / DETAILS_FILE, text)


def read_details(folder: Path) -> TripDetails | None:
    """The details beside a train file, or None if `trips` did not make that file."""
    import pandas as pd

    path = folder / DETAILS_FILE
    if not path.is_file():
        return None
    try:
        fields = json.loads(path.read_bytes())
        if fields.pop("format") == FORMAT:
            tables = {name: pd.DataFrame(fields[name]) for name in ("zones", "tips", "routes")}
            return TripDetails(**fields | tables)
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise StackbikeError(f"{path} is damaged or from another version. Run `stackbike trips` again.")
