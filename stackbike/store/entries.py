"""The entries of a workspace: each a submission with its weights file beside it."""

import json
import time
from pathlib import Path
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.files.atomic import write_text

FORMAT = 1
INDEX = Path("runs", "entries.json")


def weights_path(csv: Path) -> Path:
    return csv.with_suffix(".weights.json")


def entry_facts(csv: Path) -> dict[str, Any]:
    """What the weights file says of an entry; nothing for a file that `blend` did not write."""
    return read_record(weights_path(csv))


def entry_name(folder: Path, csv: Path) -> str:
    """Relative inside the workspace, so that it survives a move."""
    folder, csv = folder.resolve(), csv.resolve()
    return (csv.relative_to(folder) if csv.is_relative_to(folder) else csv).as_posix()


def record_entry(folder: Path, csv: Path) -> None:
    """Note that `csv` was just written, wherever it lies."""
    written = _recorded(folder) | {entry_name(folder, csv): time.time()}
    write_record(folder / INDEX, {"written": written})


def entries(folder: Path) -> list[Path]:
    """Every entry that still exists, oldest first."""
    found = {
        entry_name(folder, csv): csv.stat().st_mtime for csv in folder.glob("submissions/*.csv")
    }
    written = found | _recorded(folder)
    paths = [folder / name for name in sorted(written, key=lambda name: (written[name], name))]
    return [csv for csv in paths if csv.is_file() and weights_path(csv).is_file()]


def latest_entry(folder: Path) -> Path | None:
    return next(reversed(entries(folder)), None)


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


def _recorded(folder: Path) -> dict[str, float]:
    return read_record(folder / INDEX).get("written", {})
