"""Conformal quantiles: a forecast plus the held-out errors of forecasts like it."""

from collections.abc import Sequence

import numpy as np

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import Folds
from stackbike.task.calendar import events_on
from stackbike.task.task import Rows, Task
from stackbike.text import counted

MOST_KEPT = 200_000
LEAST_IN_BIN = 150
MOST_LEVELS, MOST_HORIZONS = 10, 3


def held_out_errors(task: Task, folds: Folds, blended: np.ndarray) -> dict[str, np.ndarray]:
    """What `quantiles` needs to know of each out-of-fold row."""
    period = task.train_periods
    ahead = np.concatenate([_from_known(period[f.past], period[f.held]) for f in folds.folds])
    predicted = task.link(task.to_raw(blended))
    residual = task.link(task.targets[folds.rows]) - predicted
    kept = np.random.default_rng(0).random(len(ahead)) < MOST_KEPT / len(ahead)
    festive = _festive(task, task.train)[folds.rows]
    errors = {"predicted": predicted, "residual": residual, "ahead": ahead, "festive": festive}
    return {name: values[kept].astype(np.float32) for name, values in errors.items()}


def quantile_array(
    task: Task, values: np.ndarray, errors: dict[str, np.ndarray], shares: np.ndarray
) -> np.ndarray:
    """Shares by rows by targets. They never cross, nor fall below the task's floor."""
    ahead = _from_known(task.train_periods, task.test_periods)
    festive, was_festive = _festive(task, task.test), errors["festive"] > 0
    linked = np.empty((len(shares), *values.shape))
    for target, bounds in enumerate(np.moveaxis(linked, 2, 0)):
        predicted, residual = task.link(values[:, target]), errors["residual"][:, target]
        widening = _widening(residual, was_festive)
        residual, spread = residual / widening**was_festive, widening**festive
        for old, new in _bins(errors["predicted"][:, target], predicted, MOST_LEVELS):
            for near, rows in _bins(errors["ahead"][old], ahead[new], MOST_HORIZONS):
                offsets = np.quantile(residual[old[near]], shares, method="weibull")
                bounds[:, new[rows]] = predicted[new[rows]] + offsets[:, None] * spread[new[rows]]
    return task.link.inverse(linked)


def quantiles_by_name(
    task: Task, shares: np.ndarray, quantiles: np.ndarray
) -> dict[str, np.ndarray]:
    """Columns named like `count_q10`."""
    return {
        f"{name}_q{100 * share:g}": bounds[:, target]
        for target, name in enumerate(task.layout.target_columns)
        for share, bounds in zip(shares, quantiles, strict=True)
    }


def caveats(task: Task, errors: dict[str, np.ndarray]) -> list[str]:
    """Where the held-out errors cannot vouch for these rows' quantiles."""
    tested = int(errors["ahead"].max())
    lines = []
    if _from_known(task.train_periods, task.test_periods).max() > 2 * tested:
        lines.append(
            f"Quantiles come from errors up to {counted(tested, task.frequency.period_name)} "
            "ahead, and are likely too narrow further out. For a longer reach, run init --horizon "
            "without a test file, and tune."
        )
    if task.settings.past_only and task.train.time[-1] > task.test.time[0]:
        lines.append("Quantiles, unlike the predictions, draw on the whole train period.")
    return lines


def check_levels(levels: Sequence[float]) -> None:
    for level in levels:
        if not 0 < level < 1:
            raise StackbikeError(
                f"A quantile must lie between 0 and 1, as in 0.1,0.9; not {level}."
            )


def _widening(residual: np.ndarray, festive: np.ndarray) -> float:
    """How much larger errors are around holidays and events."""
    if festive.all() or not festive.any():
        return 1.0
    return max(1.0, np.std(residual[festive]) / (np.std(residual[~festive]) + 1e-9))


def _festive(task: Task, rows: Rows) -> np.ndarray:
    if not task.frequency.has_weekdays:
        return np.zeros(len(rows), bool)
    return events_on(task, rows) >= 0


def _from_known(known: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """How far each period lies from the nearest known one."""
    edges = np.concatenate([[-np.inf], np.unique(known), [np.inf]])
    after = np.searchsorted(edges, periods)
    return np.minimum(edges[after] - periods, periods - edges[after - 1])


def _bins(old: np.ndarray, new: np.ndarray, most: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """Cut the old values into bins of equal size, and pair each with the new values in it."""
    count = int(np.clip(len(old) // LEAST_IN_BIN, 1, most))
    edges = np.unique(np.quantile(old, np.arange(1, count) / count, method="lower"))
    edges = edges[edges < old.max()]
    old_bin, new_bin = np.searchsorted(edges, old), np.searchsorted(edges, new)
    return [
        (np.flatnonzero(old_bin == i), np.flatnonzero(new_bin == i)) for i in range(len(edges) + 1)
    ]
