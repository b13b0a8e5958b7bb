"""Digests that tell changed data from a changed stackbike.

A run is known by either of two. That of the `content` outlasts saving a file differently, and that
of the `files` outlasts any change in how stackbike reads them. Folds are part of neither: each
trial and blend records what it was scored on.
"""

import hashlib
import os
import tomllib
from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from stackbike.metrics.own import OwnScore
from stackbike.store.uploads import content_hash
from stackbike.task.settings import SETTINGS_FILE
from stackbike.task.task import Task

# These settings act through the loaded rows alone, so a file or a column may be renamed freely.
READING = (
    *("train", "test", "sample", "time", "date_order", "id", "holiday_flag", "horizon"),
    *("targets", "parts", "series", "covariates", "exclude", "fill_absent"),
    *("id_format", "wide", "wide_calendar", "joins", "repeats"),
    *("decimals", "minimum", "maximum"),  # these act after the fits
)
PRESENTATION = ("layout", "notes")
CHUNK = 2**15  # numbers converted at a time


def digest(*values: object) -> str:
    found = hashlib.sha256()
    for piece in _pieces(values):
        found.update(piece)
    return found.hexdigest()[:12]


def content_digest(task: Task) -> str:
    """Covers all that a task's predictions depend on."""
    settings = _fields(task.settings, READING) | {"targets": len(task.settings.targets)}
    unsaid = ("group_count",) * (task.group_count == 1)  # stored digests have none
    return digest(settings, _fields(task, ("settings", *PRESENTATION, *unsaid)))


def files_digest(folder: Path) -> str:
    """Covers the settings as they are written, and the bytes of each file that they name."""
    path = folder / SETTINGS_FILE
    written = tomllib.loads(path.read_text("utf-8-sig")) if path.exists() else {}
    return digest(written, [content_hash(file) for file in _named_files(folder, written)])


def _named_files(folder: Path, setting: object) -> Iterator[Path]:
    if isinstance(setting, dict):
        setting = [*setting, *setting.values()]
    if isinstance(setting, list):
        for each in setting:
            yield from _named_files(folder, each)
    elif isinstance(setting, str):
        # A metric is FILE.py:FUNCTION. Unlike Path.is_file, this takes text too long for a name.
        yield from filter(os.path.isfile, [folder / setting, folder / setting.rpartition(":")[0]])


def _fields(value: Any, without: tuple[str, ...] = ()) -> dict[str, Any]:
    return {f.name: getattr(value, f.name) for f in fields(value) if f.name not in without}


def _pieces(value: Any) -> Iterator[Any]:
    if isinstance(value, OwnScore):
        value = value.source
    if is_dataclass(value):
        value = _fields(value)
    if isinstance(value, dict):
        value = sorted(value.items())
    elif isinstance(value, set | frozenset):
        value = sorted(value)
    elif isinstance(value, pd.DataFrame):
        value = [column for _, column in value.items()]
    elif isinstance(value, pd.Series) and not pd.api.types.is_numeric_dtype(value):
        codes, words = pd.factorize(value)
        value = [codes, "\n".join(map(str, words))]

    if isinstance(value, list | tuple):
        yield f"[{len(value)}]".encode()
        for each in value:
            yield from _pieces(each)
    elif isinstance(value, np.ndarray | pd.Series):
        yield f"{value.shape}".encode()
        flat = np.ravel(value)
        for start in range(0, len(flat), CHUNK):
            chunk = flat[start : start + CHUNK].astype("<f8")
            # NaN has many bit patterns.
            yield chunk if np.isfinite(chunk).all() else np.nan_to_num(chunk, nan=np.inf)
    elif value is None or isinstance(value, str | int | float | date | np.generic):
        yield f"{value};".encode()
    else:  # its text might differ from one process to the next
        raise TypeError(f"cannot digest a {type(value).__name__}")
