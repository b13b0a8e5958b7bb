"""A blend's quantiles: from each series' noise, its held-out errors, and its members' own."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from stackbike.ensemble.quantiles import INTERVAL, Errors, Situation, around, offsets
from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import Fold, Folds, final_blocks, tuned_part
from stackbike.metrics.measures import pinball
from stackbike.stacking.final_fits import Blended
from stackbike.stacking.situations import (
    Opinion,
    multiplies,
    situations,
    steps_from_known,
    weight_shares,
)
from stackbike.store.forecasts import Forecast
from stackbike.store.stack import Stack
from stackbike.task.submission import bounded
from stackbike.task.task import Task

MOST_KEPT = 200_000  # held-out rows, which are stored with every blend
KNOWN = [field.name for field in fields(Situation)]
Stored = dict[str, np.ndarray]  # held-out rows by targets: their `error`, and what was KNOWN


def held_out_errors(
    task: Task, folds: Folds, blended: np.ndarray, stack: Stack, oof: np.ndarray
) -> Stored:
    """`blended`, and the stack's members in `oof`, are in the metric's scale."""
    task, folds = tuned_part(task, folds)
    weights = stack.weights_of(task, folds)
    opinion = Opinion.among(task.to_raw(blended), map(task.to_raw, oof), weights)
    sizes = {"fold_sizes": np.bincount(folds.numbers), "in_order": np.array(folds.in_order)}
    return errors_of(task, folds.folds, opinion) | sizes  # totals cut the folds again


def errors_of(task: Task, folds: Sequence[Fold], opinion: Opinion) -> Stored:
    """Each held-out error, with what was known when its forecast was made."""
    rows = np.concatenate([fold.held for fold in folds])
    number = np.repeat(np.arange(len(folds)), [len(fold.held) for fold in folds])
    kept = np.random.default_rng(0).random(len(rows)) < MOST_KEPT / len(rows)
    known = [
        situations(task, Fold(fold.past, rows[own]), task.train, opinion[own])
        for at, fold in enumerate(folds)
        if (own := kept & (number == at)).any()
    ]
    columns = {
        name: np.hstack([[getattr(target, name) for target in fold] for fold in known]).T
        for name in KNOWN
    }
    columns["error"] = (task.targets[rows] - opinion.values)[kept]
    stored = {name: values.astype(np.float32) for name, values in columns.items()}
    return stored | {"time": task.train.time[rows[kept]]}


def blend_quantiles(task: Task, stack: Stack, blended: Blended, levels: np.ndarray) -> np.ndarray:
    """Levels by rows by targets. A member with quantiles of its own has its weight in them."""
    values, weights = blended.values, stack.weights_of(task)
    members = (task.to_raw(member.values) for member in blended.members)
    away = _offsets(task, Opinion.among(values, members, weights), stack.errors, levels)
    mixed = away.copy()
    for member, share in zip(blended.members, weight_shares(weights).swapaxes(0, 1), strict=True):
        if len(member.levels):
            own = member.quantiles_at(levels) - member.values
            own = task.to_raw(task.metric.to_scale(values) + own) - values
            mixed += np.nan_to_num(share * (own - away))
    return _placed(task, values, mixed, levels)


def forecast_of(
    task: Task, stack: Stack, blended: Blended, asked: Sequence[float] = ()
) -> Forecast:
    """As a file has it. With under two quantiles asked for, it gets the usual interval too."""
    levels = np.unique(asked) if len(set(asked)) > 1 else np.union1d(asked, INTERVAL)
    quantiles = bounded(blend_quantiles(task, stack, blended, levels), task.settings)
    forecast = Forecast.of(task, task.test, bounded(blended.values, task.settings))
    return replace(forecast, levels=levels, quantiles=quantiles)


def quantiles_without_members(
    task: Task, values: np.ndarray, errors: Stored, levels: np.ndarray
) -> np.ndarray:
    """Levels by rows by targets, for a forecast such as a total."""
    if not len(levels):
        return np.empty((0, *values.shape))
    return _placed(task, values, _offsets(task, Opinion.alone(values), errors, levels), levels)


def _offsets(task: Task, opinion: Opinion, stored: Stored, levels: np.ndarray) -> np.ndarray:
    away = np.empty((len(levels), *opinion.values.shape))
    for block in final_blocks(task):
        start = task.test.time[block.held[0]]
        for target, rows in enumerate(situations(task, block, task.test, opinion[block.held])):
            errors = _errors(task, stored, target, start)
            away[:, block.held, target] = offsets(rows, errors, levels)
    return away


def _errors(task: Task, stored: Stored, target: int, start: np.datetime64) -> Errors:
    """Those that may be drawn on for rows from `start`."""
    if not _usable(stored):
        return Errors.none()
    time = stored["time"]
    known = Situation(*(stored[name][:, target].astype(float) for name in KNOWN))
    errors = Errors(known, stored["error"][:, target], task.frequency.periods(time))
    return errors[time < start] if task.settings.past_only else errors


def _usable(stored: Stored) -> bool:
    """0.1.0 kept errors without the series that they belong to."""
    return "jitter" in stored


def _placed(task: Task, values: np.ndarray, away: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """A series of whole numbers has whole quantiles, and one never below zero stays so."""
    placed = np.empty_like(away)
    for block in final_blocks(task):
        known, series = task.train.series[block.past], task.test.series[block.held]
        for target, history in enumerate(task.targets[block.past].T):
            whole = ~np.isin(series, known[history % 1 != 0]) & np.isin(series, known)
            signed = np.isin(series, known[history < 0]) | (not multiplies(history))
            cells = np.s_[:, block.held, target]
            forecast, floor = values[block.held, target], np.where(signed, task.floor, 0)
            placed[cells] = around(forecast, away[cells], levels, task.metric.point, whole, floor)
    return placed


def held_out_pinball(task: Task, stored: Stored, levels: np.ndarray) -> float | None:
    """The loss of the quantiles on the rows that they were calibrated on."""
    if not _usable(stored):
        return None
    losses = []
    for target in range(len(task.settings.targets)):
        errors = _errors(task, stored, target, stored["time"].max() + 1)
        miss = errors.error - offsets(errors.known, errors, levels)
        losses.append(pinball(miss, levels[:, None]).mean())
    return float(np.mean(losses))


def quantiles_by_name(
    task: Task, levels: np.ndarray, quantiles: np.ndarray
) -> dict[str, np.ndarray]:
    """Columns named like `count_q10`."""
    return {
        f"{name}_q{100 * level:g}": bounds[:, target]
        for target, name in enumerate(task.layout.target_columns)
        for level, bounds in zip(levels, quantiles, strict=True)
    }


def caveats(task: Task, stored: Stored) -> list[str]:
    """Where the held-out errors cannot vouch for these rows' quantiles."""
    if not _usable(stored):
        return [
            "Quantiles follow the history's noise alone, since this blend is from an earlier "
            "version. To check them against its errors, run tune and blend."
        ]
    tested = int(stored["ahead"].max())
    reach = max(steps_from_known(task, block, task.test).max() for block in final_blocks(task))
    if reach <= 2 * tested:
        return []
    return [
        f"Quantiles were checked against errors up to {task.frequency.span(tested)} ahead, and "
        "further out follow how far each series has drifted. For a longer reach, run "
        "init --horizon without a test file, and tune."
    ]


def check_levels(levels: Sequence[float]) -> None:
    for level in levels:
        if not 0 < level < 1:
            raise StackbikeError(
                f"A quantile must lie between 0 and 1, as in 0.1,0.9; not {level}."
            )
