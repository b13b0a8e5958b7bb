"""`init`: find the files, infer the task, check that it loads, and write the settings."""

import json
from collections.abc import Sequence
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

from stackbike.errors import StackbikeError
from stackbike.files.cells import WORKBOOK_SUFFIXES
from stackbike.task.inference.files import find_files
from stackbike.task.inference.hints import Hints
from stackbike.task.inference.infer import Inference, infer
from stackbike.task.inference.removals import find_removals, record_roles
from stackbike.task.settings import SETTINGS_FILE, Join, Settings
from stackbike.task.settings_file import read_settings, with_flags, write_settings
from stackbike.task.sources import DATA_FOLDER


def initialise(
    folder: Path,
    *,
    data: Path | str | None = None,
    time: Sequence[str] = (),
    targets: Sequence[str] = (),
    series: Sequence[str] = (),
    known: Sequence[str] = (),
    country: str | Sequence[str] | None = None,
    **flags: Any,
) -> Inference:
    """Infer the task and write its settings, keeping earlier ones that nothing here decides."""
    earlier = _earlier_settings(folder)
    files, side_files = _files(folder, data, earlier)
    start = replace(earlier or files, train=files.train, test=files.test, sample=files.sample)
    same_files = earlier is not None and (earlier.train, earlier.test) == (files.train, files.test)
    keep_roles = same_files and data is None
    if not keep_roles:
        id_format = start.id_format if same_files else None
        start = replace(start, joins=(), wide=False, id_format=id_format)
    start = with_flags(start, flags)
    countries = (country,) if isinstance(country, str) else tuple(country or ())
    hints = Hints((*time,), (*targets,), (*series,), (*known,), given_countries=countries)
    chosen = same_files or flags.get("metric") is not None or start.metric != files.metric
    removals = None
    if earlier and earlier.train == files.train:
        removals = find_removals(folder, earlier, known, afresh=not keep_roles)
    inference = infer(
        folder,
        start,
        side_files,
        hints,
        removals=removals,
        keep_roles=keep_roles,
        absent_settled=keep_roles or flags.get("fill_absent") is not None,
        metric_settled=chosen,
    )
    backup = write_settings(folder, inference.settings)
    record_roles(folder, inference.roles, removals)
    remarks = [
        *inference.remarks,
        *_unread_workbooks(folder / files.train),
        f"Wrote {SETTINGS_FILE}. Next: stackbike tune",
    ]
    if backup:
        changes = _changes(earlier, inference.settings)
        remarks.insert(-1, f"The earlier settings are saved as {backup.name}. {changes}")
    return replace(inference, remarks=tuple(remarks))


def _files(
    folder: Path, data: Path | str | None, earlier: Settings | None
) -> tuple[Settings, list[str]]:
    """Without `data`, the files stay as they were; data/ is searched again for new ones."""
    default = folder / DATA_FOLDER
    if data is None and earlier:
        train = folder / earlier.train
        if train.is_file() and (train.parent != default or train.stem.lower() != "train"):
            return earlier, []
    return find_files(folder, default if data is None else Path(data))


def _unread_workbooks(train: Path) -> list[str]:
    beside = (train.with_suffix(suffix) for suffix in WORKBOOK_SUFFIXES)
    return [
        f"{book.name} is not read, since {train.name} is. To read it, give it with --data."
        for book in beside
        if book != train and book.is_file()
    ]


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
    return json.dumps(
        value, ensure_ascii=False, default=lambda x: asdict(x) if isinstance(x, Join) else str(x)
    )
