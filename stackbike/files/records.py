"""JSON objects with a format version.

msgspec checks them, since it loads in a tenth of pydantic's time and `status` must stay quick.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from stackbike.errors import StackbikeError
from stackbike.files.atomic import write_text

Record = dict[str, Any]
T = TypeVar("T")


def read_record(
    path: Path,
    kind: type[T],
    *,
    version: int = 1,
    migrate: Callable[[Record], Record] = lambda record: record,
    fix: str = "Restore or delete it.",
) -> T | None:
    """The file as a `kind`, or None if it is absent. `migrate` gets those of earlier formats."""
    if not path.exists():
        return None
    try:
        record = msgspec.convert(json.loads(path.read_bytes()), Record)
        if (found := msgspec.convert(record.pop("format", version), int)) > version:
            raise StackbikeError(
                f"{path} has format {found}, and this stackbike reads up to format {version}. "
                "Upgrade stackbike."
            )
        return msgspec.convert(record if found == version else migrate(record), kind)
    except (ValueError, LookupError, TypeError, msgspec.ValidationError) as error:
        raise StackbikeError(f"{path} is damaged ({error}). {fix}") from None


def write_record(path: Path, record: Record, *, version: int = 1, indent: int | None = 2) -> None:
    separators = None if indent else (",", ":")
    text = json.dumps({"format": version, **record}, indent=indent, separators=separators)
    write_text(path, text + "\n")
