"""What a pretrained model reads: each series up to its own end, cut to a budget for the panel.

A stretch is the rows of a series that follow one observed step. A channel is its target, or one
covariate. The model's cost grows with the patches in all channels.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from stackbike.features.arithmetic import cell_means, divide
from stackbike.features.covariates import Columns, category_flags
from stackbike.models.problem import Problem
from stackbike.models.seasons import season_lengths

PATCH = 16  # steps
BUDGET = 12_000  # patches for one fit: at most a minute on one core
LEAST_CONTEXT = 128  # steps, or two of a short season: this much is read whatever it costs
AMPLE_CONTEXT = 512  # steps: covariates give way before the context falls below this
SLACK = 1.15  # over the least cost, so that a panel beyond the budget keeps a few shared covariates
MOST_COVARIATES = 12
CHANCE = 2  # standard errors: a covariate with a weaker correlation only distracts
PAST_WORTH = 0.3  # of a covariate that is known in advance


@dataclass(frozen=True, eq=False)
class Prompts:
    """Groups of stretches that are read together. Steps are the context, then those to forecast."""

    context: int
    targets: np.ndarray  # groups by stretches by steps, NaN where unknown
    known: Columns  # groups by steps
    past: Columns  # the same, of which only the context may be read
    rows: np.ndarray  # positions in the split's future
    cells: tuple[np.ndarray, ...]  # their groups, stretches, and steps after the context


def make_prompts(problem: Problem, context: int, covariates: str, group: int) -> Iterator[Prompts]:
    """Up to `group` series inform each other, unless a covariate such as price sets them apart."""
    cells, known_rows = _Cells(problem), len(problem.demand)
    target = cells.means(problem.values)
    seen, wanted = cells.keys[np.isfinite(target)], cells.of_row[known_rows:]
    origin = seen[np.maximum(np.searchsorted(seen, cells.keys[wanted]) - 1, 0)]
    ahead = cells.keys[wanted] - origin
    same_series = origin // cells.stride == cells.keys[wanted] // cells.stride
    rows = np.flatnonzero((ahead > 0) & same_series)
    if not len(rows):
        return
    origins, stretch = np.unique(origin[rows], return_inverse=True)
    horizon = pd.Series(ahead[rows]).groupby(stretch).max().to_numpy()
    history = origins - seen[np.searchsorted(seen, origins // cells.stride * cells.stride)] + 1

    offered = _covariates(problem, cells, target, covariates)
    context, chosen = _afforded(problem, offered, np.minimum(history, context), horizon, group)
    table = pd.DataFrame({"patches": -(-horizon // PATCH)})
    table["step"] = origins % cells.stride if chosen else 0  # a group shares its covariates
    size = group if all(each.shared for each in chosen) else 1
    table["group"] = _groups(table.groupby(["patches", "step"]).ngroup(), size)
    table["size"] = table.groupby("group")["group"].transform("size")
    for _, alike in table.sort_values("group", kind="stable").groupby(["patches", "size"]):
        members = alike.index.to_numpy().reshape(-1, alike["size"].iloc[0])
        length = int(min(context, history[members].max()))
        offsets = np.arange(1 - length, horizon[members].max() + 1)
        targets = cells.window(target, origins[members], offsets)
        targets[:, :, length:] = np.nan  # in an interleaved fold, later values are in the past too
        known: Columns = {}
        past: Columns = {}
        for number, each in enumerate(chosen):
            values = np.fmax.reduce(cells.window(each.values, origins[members], offsets), axis=1)
            if not each.known:
                values[:, length:] = np.nan
            (known if each.known else past)[str(number)] = values
        place = np.full(len(origins), -1)
        place[members.ravel()] = np.arange(members.size)
        own = place[stretch] >= 0
        at = (*np.divmod(place[stretch[own]], members.shape[1]), ahead[rows[own]] - 1)
        yield Prompts(length, targets, known, past, rows[own], at)


class _Cells:
    """The steps of each series that have a row, under keys that count up along a series."""

    def __init__(self, problem: Problem) -> None:
        timeline, rows = problem.timeline, problem.split.rows
        step = timeline.step[rows] - timeline.step[rows].min()
        self.stride = step.max() + np.int64(1)
        keys = timeline.series[rows] * self.stride + step
        self.keys, self.of_row = np.unique(keys, return_inverse=True)

    def means(self, values: np.ndarray) -> np.ndarray:
        """From the first rows' values, to one for each cell."""
        return cell_means(self.of_row[: len(values)], values, len(self.keys)).astype(np.float32)

    def window(self, values: np.ndarray, origins: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        keys = origins[..., None] + offsets
        cell = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        same_series = keys // self.stride == origins[..., None] // self.stride
        return np.where((self.keys[cell] == keys) & same_series, values[cell], np.nan)


@dataclass(frozen=True, eq=False)
class _Covariate:
    values: np.ndarray  # for each cell
    known: bool  # in advance
    shared: bool  # by all series
    worth: float


def _covariates(problem: Problem, cells: _Cells, target: np.ndarray, kind: str) -> list[_Covariate]:
    """Those that move with the target, best first."""
    split, timeline = problem.split, problem.timeline
    rows, afterwards = split.rows, []
    columns = [] if kind == "none" else [timeline.off[rows]]
    if kind == "all":
        columns += [x[rows] for x in timeline.numbers.values()]
        columns += category_flags(split, rows).values()
        afterwards = [x[split.past] for x in timeline.past_numbers.values()]
    series, step = np.divmod(cells.keys, cells.stride)
    by_series = pd.Series(target).groupby(series)
    moves = (by_series.diff() / by_series.transform("std")).to_numpy()

    def covariate(column: np.ndarray, known: bool) -> _Covariate:
        values = cells.means(column)
        changes = np.diff(values, prepend=np.nan)
        x, y = (each[np.isfinite(changes * moves)] for each in (changes, moves))
        correlation = divide(abs(x @ y), np.sqrt((x @ x) * (y @ y)))
        worth = correlation * (1 if known else PAST_WORTH) * (correlation**2 * len(x) > CHANCE**2)
        by_step = pd.Series(values).groupby(step)
        return _Covariate(values, known, not (by_step.max() > by_step.min()).any(), float(worth))

    # Every step attends to all the others, so under `past_only` none may show its covariates.
    found = [covariate(column, not timeline.settings.past_only) for column in columns]
    found += [covariate(column, False) for column in afterwards]
    return sorted((each for each in found if each.worth), key=lambda each: -each.worth)


def _afforded(
    problem: Problem,
    offered: list[_Covariate],
    history: np.ndarray,
    horizon: np.ndarray,
    group: int,
) -> tuple[int, list[_Covariate]]:
    """The longest context, and the best covariates, that the budget allows."""
    short = [length for length in season_lengths(problem) if 2 * length <= AMPLE_CONTEXT]
    least = max(LEAST_CONTEXT, 2 * max(short, default=0))
    contexts = np.unique(np.minimum(np.r_[least : history.max() : PATCH, np.inf], history.max()))
    patches = np.array([np.ceil(np.minimum(history, n) / PATCH).sum() for n in contexts])
    patches += (np.ceil(horizon / PATCH) + 1).sum()
    together = min(group, len(np.unique(problem.timeline.series[problem.split.future])))

    def context_with(chosen: list[_Covariate]) -> float:
        channels = 1 + len(chosen) / (together if all(each.shared for each in chosen) else 1)
        allowed = max(BUDGET, SLACK * patches[0])
        return contexts[patches * channels <= allowed].max(initial=0)

    ample = min(AMPLE_CONTEXT, context_with([]) / 2)
    lists = offered, [each for each in offered if each.shared]
    options = [each[:count] for each in lists for count in range(MOST_COVARIATES + 1)]
    affordable = [chosen for chosen in options if not chosen or context_with(chosen) >= ample]
    chosen = max(affordable, key=lambda chosen: sum(each.worth for each in chosen))
    return int(context_with(chosen)), chosen


def _groups(kinds: pd.Series, size: int) -> pd.Series:
    """Number groups of even size, up to this one, among stretches of the same kind."""
    by_kind = kinds.groupby(kinds)
    count = by_kind.transform("size")
    return kinds * len(kinds) + by_kind.cumcount() * -(-count // size) // count
