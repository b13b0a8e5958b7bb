"""JSON objects with a format version."""

import json
from pathlib import Path
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.files.atomic import write_text

FORMAT = 1


def read_record(path: Path) -> dict[str, Any]:
    """A JSON object of a known format; empty if the file does not exist."""
    if not path.exists():
        return {}
    try:
        record = json.loads(path.read_bytes())
    except ValueError:
        record = None
    if not isinstance(record, dict):
        raise StackbikeError(f"{path} is damaged: it is no JSON object. Restore or delete it.")
    if record.get("format", FORMAT) != FORMAT:
        raise StackbikeError(
            f"{path} has format {record['format']}, and this stackbike reads format {FORMAT}. "
            "Upgrade stackbike."
        )
    return record


def write_record(path: Path, record: dict[str, Any]) -> None:
    write_text(path, json.dumps({"format": FORMAT, **record}, indent=2) + "\n")
