"""`init`: find the files, infer the task, check that it loads, and write the settings."""

import json
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.task.inference.hints import Hints
from stackbike.task.inference.infer import Inference, infer
from stackbike.task.settings import SETTINGS_FILE, Settings
from stackbike.task.settings_file import read_settings, with_flags, write_settings
from stackbike.task.sources import DATA_FOLDER, find_files, side_tables
from stackbike.task.vocabulary import listed


def initialise(
    folder: Path,
    *,
    data: Path | str | None = None,
    time: Sequence[str] = (),
    targets: Sequence[str] = (),
    series: Sequence[str] = (),
    known: Sequence[str] = (),
    country: str | None = None,
    **flags: Any,
) -> Inference:
    """Infer the task and write its settings, keeping earlier ones that nothing here decides."""
    earlier = _earlier_settings(folder)
    files = _files(folder, data, earlier)
    start = replace(earlier or files, train=files.train, test=files.test, sample=files.sample)
    start = with_flags(start, flags)
    hints = Hints(tuple(time), tuple(targets), tuple(series), tuple(known), country=country)
    same_files = earlier and (earlier.train, earlier.test) == (files.train, files.test)
    keep_roles, settled = bool(same_files) and data is None, flags.get("fill_absent") is not None
    inference = infer(folder, start, hints, keep_roles=keep_roles, absent_settled=settled)
    backup = write_settings(folder, inference.settings)
    remarks = [f"Wrote {SETTINGS_FILE}. Next: stackbike tune"]
    if unused := side_tables(folder, inference.settings):
        advice = "To use their columns, join them to the train and test files."
        remarks.insert(0, f"Not read: {listed(unused)}. {advice}")
    if backup:
        changes = _changes(earlier, inference.settings)
        remarks.insert(-1, f"The earlier settings are saved as {backup.name}. {changes}")
    return replace(inference, remarks=tuple(remarks))


def _files(folder: Path, data: Path | str | None, earlier: Settings | None) -> Settings:
    """Without `data`, the files stay as they were; data/ is searched again for new ones."""
    default = folder / DATA_FOLDER
    if data is None and earlier:
        train = folder / earlier.train
        if train.is_file() and (train.parent != default or train.stem.lower() != "train"):
            return earlier
    return find_files(folder, default if data is None else Path(data))


def _earlier_settings(folder: Path) -> Settings | None:
    try:
        return read_settings(folder)
    except StackbikeError:
        return None  # absent, or broken: then it is backed up, and `_changes` says so


def _changes(earlier: Settings | None, settings: Settings) -> str:
    if earlier is None:
        return "They could not be read, so none was kept."
    names = [field.name for field in fields(Settings)]
    changed = [
        f"{name} ({_shown(before)} to {_shown(after)})"
        for name in names
        if (before := getattr(earlier, name)) != (after := getattr(settings, name))
    ]
    return f"Changed: {', '.join(changed)}; the rest are kept." if changed else "All are kept."


def _shown(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=str)
