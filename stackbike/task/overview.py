"""What a user should know about the loaded rows: the split, gaps, repeats and shift."""

import numpy as np
import pandas as pd

from stackbike.task.columns import is_numeric
from stackbike.task.keys import joint_codes
from stackbike.task.rows import DAY, months_apart
from stackbike.task.task import Rows, Task
from stackbike.text import duration

NOTABLE_SHIFT = 0.5  # standard deviations
NOTABLE_SHARE = 0.05


def overview(task: Task) -> dict[str, str]:
    lines = {
        "Train": f"{_extent(task.train)}, {_pace(task)}",
        "Test" if task.settings.test else "Forecast": _extent(task.test),
        "Split": _split(task),
        "Series": _series(task),
        "Gaps": _gaps(task),
        "Repeats": _repeats(task.train),
    }
    return lines | ({"Shift": _shift(task)} if task.settings.test else {})


def _extent(rows: Rows) -> str:
    first, last = rows.time[[0, -1]].astype("datetime64[D]")
    return f"{len(rows):,} rows on {len(np.unique(rows.day)):,} days, {first} to {last}"


def _pace(task: Task) -> str:
    if months := months_apart(task.train, task.step):
        return "every month" if months == 1 else f"every {months} months"
    return f"every {duration(task.step).removeprefix('1 ')}"


def _split(task: Task) -> str:
    train, test = task.train, task.test
    if test.time[0] > train.time[-1]:
        reach = (test.time[-1] - train.time[-1]) / DAY
        return f"forward: the rows to predict reach {reach:.4g} days past the history"
    if test.time[-1] < train.time[0]:
        return "backward: the rows to predict come before the history"
    days = np.unique(test.day)
    if shared := int(np.isin(days, train.day).sum()):
        return f"mixed: {shared:,} of the {len(days):,} test days also have train rows"
    blocks = len(np.unique(np.searchsorted(train.day, days)))
    return f"interleaved: {blocks} block(s) of test days among the train days"


def _series(task: Task) -> str:
    new = len(task.series_names) - int(task.train.series.max()) - 1
    return f"{len(task.series_names):,}" + (f", of which {new:,} new in the test file" * bool(new))


def _gaps(task: Task) -> str:
    """Steps that neither file has, between each series' first row and its last."""
    time = np.concatenate([task.train.time, task.test.time])
    series = np.concatenate([task.train.series, task.test.series])
    order = np.lexsort((time, series))
    missing = np.diff(time[order]) // task.step - 1
    missing[(missing < 0) | (np.diff(series[order]) != 0)] = 0
    if not missing.any():
        return "none"
    return (
        f"{missing.sum():,} absent rows; the longest run is {missing.max():,}, after "
        f"{time[order][missing.argmax()].item()} (see fill_absent and exclude)"
    )


def _repeats(rows: Rows) -> str:
    repeats = len(rows) - joint_codes([rows.time, rows.series]).max() - 1
    return (
        f"{repeats:,} train rows repeat a time of their series; all are kept" if repeats else "none"
    )


def _shift(task: Task) -> str:
    found = [
        f"{name} {change}"
        for name, before in task.train.covariates.items()
        if (change := _change(before, task.test.covariates[name]))
    ]
    return "; ".join(found) or "no covariate differs much between train and test"


def _change(before: pd.Series, after: pd.Series) -> str:
    if after.isna().mean() > before.isna().mean() + NOTABLE_SHARE:
        return f"is missing in {after.isna().mean():.0%} of test rows"
    if is_numeric(before):
        moved = abs(after.mean() - before.mean()) > NOTABLE_SHIFT * before.std()
        return f"averages {before.mean():.4g} then {after.mean():.4g}" if moved else ""
    unseen = (after.notna() & ~after.isin(before.unique())).mean()
    return f"has new values in {unseen:.0%} of test rows" if unseen > NOTABLE_SHARE else ""
