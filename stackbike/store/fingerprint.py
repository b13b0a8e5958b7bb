"""The name of a run: a hash of all that its trials depend on.

Stored workspaces are found by this hash, so what goes into it is part of the store's format. It
covers content, not bytes: a file that is only saved differently keeps its trials.
"""

import hashlib
import json
from collections.abc import Iterator

import numpy as np
import pandas as pd

from stackbike.evaluation.folds import Folds
from stackbike.task.task import Rows, Task

SETTINGS = (
    *("country", "events", "days_off", "metric", "peak_hours", "peak_weight"),
    *("past_only", "priors", "one_step"),
)


def fingerprint(task: Task, folds: Folds) -> str:
    settings = {name: getattr(task.settings, name) for name in SETTINGS}
    settings["targets"] = len(task.settings.targets)
    digest = hashlib.sha256(json.dumps(settings, default=str, sort_keys=True).encode())
    fold_rows = (rows for fold in folds.folds for rows in (fold.past, fold.held))
    for array in (
        *_content(task.train),
        *_content(task.test),
        *_columns(task.static[list(task.settings.static)]),
        task.outcomes.to_numpy(),
        *fold_rows,
    ):
        numbers = np.nan_to_num(array.astype("<f8", order="C"), copy=False, nan=np.inf)
        digest.update(f"{numbers.shape}".encode())
        digest.update(numbers)
    return digest.hexdigest()[:12]


def _content(rows: Rows) -> Iterator[np.ndarray]:
    yield from (rows.time.view(np.int64), rows.series, rows.holiday)
    yield from _columns(rows.covariates)


def _columns(frame: pd.DataFrame) -> Iterator[np.ndarray]:
    for _, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            yield column.to_numpy()
        else:
            codes, words = pd.factorize(column)
            yield from (codes, np.frombuffer("\n".join(words).encode(), np.uint8))
