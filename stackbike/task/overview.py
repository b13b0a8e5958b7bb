"""What a user should know about the loaded rows: the split, gaps, repeats and shift."""

import numpy as np
import pandas as pd

from stackbike.files.codes import narrow
from stackbike.task.columns import is_numeric, widened
from stackbike.task.frequency import DAY, Frequency
from stackbike.task.groups import deal
from stackbike.task.repeats import repeated
from stackbike.task.task import Rows, Task
from stackbike.text import counted

NOTABLE_SHIFT = 0.5  # standard deviations
NOTABLE_SHARE = 0.05  # of the test rows


def overview(task: Task) -> dict[str, str]:
    lines = {
        "Train": f"{_extent(task.train, task.frequency)}, every {task.frequency}",
        "Test" if task.settings.test else "Forecast": _extent(task.test, task.frequency),
        "Split": _split(task),
        "Series": _series(task),
        "Gaps": _gaps(task),
        "Repeats": _repeats(task.train),
    }
    return lines | ({"Shift": _shift(task)} if task.settings.test else {})


def _extent(rows: Rows, frequency: Frequency) -> str:
    periods = counted(len(pd.unique(frequency.periods(rows.time))), frequency.period_name)
    unit = "datetime64[D]" if frequency.cycle == DAY else "datetime64[s]"
    first, last = frequency.written(rows.time[[0, -1]].astype(unit).astype("datetime64[s]"))
    return f"{len(rows):,} rows on {periods}, {first} to {last}"


def _split(task: Task) -> str:
    train, test, name = task.train_periods, task.test_periods, task.frequency.period_name
    ends = pd.Series(task.train.time).groupby(task.train.series).max()
    ends = ends.reindex(task.test.series, fill_value=task.train.time[0]).to_numpy()
    if (task.test.time > ends).all():
        reach = pd.Series(test - task.frequency.periods(ends)).groupby(task.test.series).max()
        # Most series, since a few may have been silent for long before the history ends.
        if ahead := reach.quantile(0.5, interpolation="higher"):
            return f"forward: the rows to predict reach {counted(ahead, name)} past the history"
        return f"forward: the rows to predict complete the history's last {name}"
    if task.test.time[-1] < task.train.time[0]:
        return "backward: the rows to predict come before the history"
    periods = np.unique(test)
    if shared := int(np.isin(periods, train).sum()):
        return f"mixed: {shared:,} of the {len(periods):,} test {name}s also have train rows"
    blocks = len(np.unique(np.searchsorted(train, periods)))
    return f"interleaved: {blocks} block(s) of test {name}s among the train {name}s"


def _series(task: Task) -> str:
    new = len(task.series_names) - int(task.train.series.max()) - 1
    return f"{len(task.series_names):,}" + (f", of which {new:,} new in the test file" * bool(new))


def _gaps(task: Task) -> str:
    """Steps that neither file has, between each series' first row and its last."""
    group = narrow(deal(len(task.static), task.group_count), task.group_count)
    by_group = zip(*(_by_group(rows, group) for rows in (task.train, task.test)), strict=True)
    each = [_absent(task, train, test) for train, test in by_group]
    missing, after = map(np.concatenate, zip(*each, strict=True))
    if not len(missing):
        return "none"
    (start,) = task.frequency.written(after[[missing.argmax()]])
    return (
        f"{missing.sum():,} absent rows; the longest run is {missing.max():,}, after "
        f"{start} (see fill_absent and exclude)"
    )


def _by_group(rows: Rows, group: np.ndarray) -> list[np.ndarray]:
    """The positions of each group's rows. One group at a time takes little memory."""
    own = group[rows.series]
    return [np.flatnonzero(own == number) for number in range(group.max() + 1)]


def _absent(task: Task, train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The length of each gap between the rows at these positions, and the time before it."""
    own = [(task.train, train), (task.test, test)]
    time = np.concatenate([rows.time[at] for rows, at in own])
    series = np.concatenate([rows.series[at] for rows, at in own])
    order = np.lexsort((time, series))
    missing = np.diff(task.frequency.steps(time[order])) - 1
    gaps = (missing > 0) & (np.diff(series[order]) == 0)
    return missing[gaps], time[order[:-1][gaps]]


def _repeats(rows: Rows) -> str:
    repeats = repeated(rows).sum()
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
        before = widened(before)
        moved = abs(after.mean() - before.mean()) > NOTABLE_SHIFT * before.std()
        return f"averages {before.mean():.4g} then {after.mean():.4g}" if moved else ""
    unseen = (after.notna() & ~after.isin(list(before.unique()))).mean()
    return f"has new values in {unseen:.0%} of test rows" if unseen > NOTABLE_SHARE else ""
