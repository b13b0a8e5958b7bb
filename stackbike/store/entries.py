"""The entries of a workspace: each a submission with its weights file beside it."""

import time
from pathlib import Path
from typing import Any, TypedDict

from stackbike.files.records import read_record, write_record

INDEX = Path("runs", "entries.json")


class _Index(TypedDict):
    written: dict[str, float]


def weights_path(csv: Path) -> Path:
    return csv.with_suffix(".weights.json")


def entry_facts(csv: Path) -> dict[str, Any]:
    """What the weights file says of an entry; nothing for a file that `blend` did not write."""
    return read_record(weights_path(csv), dict[str, Any]) or {}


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
    found = folder.glob("submissions/*.csv")
    written = {entry_name(folder, csv): csv.stat().st_mtime for csv in found} | _recorded(folder)
    paths = [folder / name for name in sorted(written, key=lambda name: (written[name], name))]
    return [csv for csv in paths if csv.is_file() and weights_path(csv).is_file()]


def latest_entry(folder: Path) -> Path | None:
    return next(reversed(entries(folder)), None)


def _recorded(folder: Path) -> dict[str, float]:
    index = read_record(folder / INDEX, _Index)
    return index["written"] if index else {}
