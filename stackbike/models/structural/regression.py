"""The covariates' effect on demand, told apart from the profile and the slow level."""

import numpy as np
from scipy.sparse import csr_array

from stackbike.features.covariates import Names, spline_basis, spline_effect, spline_owners
from stackbike.models.structural.estimators import SHORT_WIDTH, TINY, random_walk
from stackbike.models.structural.grid import Grid
from stackbike.models.structural.screening import screen

PIECES = 8  # of each covariate's effect
PENALTIES = (0.1, 0.3, 1, 3, 10, 30, 100)
INNER_FOLDS, INNER_BLOCK = 4, 7  # blocks of periods are dealt to the folds in turn
LEAST_STRENGTH = 0.05  # of the average, which caps the penalty on a weak covariate
CHUNK_CELLS = 500_000  # of a table: a chunk this small stays in the processor's cache
MOST_UNSCREENED, SCREENING_PIECES = 16, 2
MOST_SCREENED_CELLS, LEAST_SCREENED_ROWS = 5_000_000, 2000


def covariate_effect(grid: Grid) -> np.ndarray:
    """An additive spline model's prediction for every row, centred on the past."""
    split, names = grid.split, useful_covariates(grid)
    owners = spline_owners(split, True, PIECES, names)
    if not len(owners):
        return np.zeros(len(grid.period))
    slopes = _ridge(*_cross_products(grid, names, len(owners)), owners)
    effect = spline_effect(split, True, PIECES, names, slopes)
    return grid.gain * (effect - effect[: grid.known].mean())


def useful_covariates(grid: Grid) -> Names:
    """All of a few. Of many, those that stand out: the fit's cost grows as their number cubed."""
    split, timeline = grid.split, grid.split.timeline
    names = [*timeline.numbers, *timeline.categories]
    if len(names) <= MOST_UNSCREENED:
        return None
    owners = spline_owners(split, False, SCREENING_PIECES)
    if not len(owners):
        return ()
    # The latest rows show what matters now, and bound the memory.
    sample = split.sample[-max(LEAST_SCREENED_ROWS, MOST_SCREENED_CELLS // len(owners)) :]
    basis = spline_basis(split, split.past[sample], False, SCREENING_PIECES)
    whole = basis @ csr_array((np.ones(len(owners), np.float32), (np.arange(len(owners)), owners)))
    table = np.column_stack([basis, whole, _target(grid, sample).astype(float)])
    _take_out_levels(grid, sample, table)
    target = table[:, -1]
    # Rows of one period share their luck, so they count for fewer than they are.
    worth = np.sqrt(len(sample) * len(np.unique(grid.period[sample])))
    owners = np.append(owners, np.arange(whole.shape[1]))
    return tuple(names[owner] for owner in screen(table[:, :-1], owners, target, worth))


def _target(grid: Grid, sample: np.ndarray) -> np.ndarray:
    return grid.linked[sample] / grid.gain[sample]


def _chunks(table: np.ndarray) -> list[slice]:
    size = CHUNK_CELLS // table.shape[1]
    return [slice(start, start + size) for start in range(0, len(table), size)]


def _take_out_levels(grid: Grid, sample: np.ndarray, table: np.ndarray) -> np.ndarray:
    """In place, leave each column less its profile and level, and weighted. Returns the levels."""
    period, weight = grid.period[sample], grid.precision[sample]
    weight = weight / weight.sum() * len(np.unique(period))
    each, cell = np.arange(len(sample)), np.unique(grid.place[sample], return_inverse=True)[1]
    by_cell, by_period = (csr_array((weight, (group, each))) for group in (cell, period))

    profile = by_cell @ table / (by_cell.sum(axis=1)[:, None] + TINY)
    for rows in _chunks(table):
        table[rows] -= profile[cell[rows]]
    stiffness = grid.stiffness(SHORT_WIDTH)
    level = random_walk(by_period.sum(axis=1)[None], by_period @ table, stiffness)
    rounded = level.astype(table.dtype, order="C")
    for rows in _chunks(table):
        table[rows] -= rounded[period[rows]]
        table[rows] *= np.sqrt(weight[rows, None])
    return level


def _cross_products(grid: Grid, names: Names, width: int) -> tuple[np.ndarray, list[np.ndarray]]:
    """Of the splines and the target, once the profile and level are out: in all, and by fold."""
    split = grid.split
    fold = grid.period[split.sample] // INNER_BLOCK % INNER_FOLDS
    sample = split.sample[np.argsort(fold, kind="stable")]
    table = np.empty((len(sample), width + 1), np.float32)
    for rows in _chunks(table):
        table[rows, :-1] = spline_basis(split, split.past[sample[rows]], True, PIECES, names)
    table[:, -1] = _target(grid, sample)
    changes = np.diff(_take_out_levels(grid, sample, table), axis=0)
    ends = np.bincount(fold, minlength=INNER_FOLDS).cumsum()
    parts = [(part.T @ part).astype(float) for part in np.split(table, ends[:-1])]
    return np.sum(parts, axis=0) + grid.stiffness(SHORT_WIDTH) * (changes.T @ changes), parts


def _ridge(total: np.ndarray, parts: list[np.ndarray], owners: np.ndarray) -> np.ndarray:
    """Held-out blocks choose the penalty. Then it shifts from strong covariates to weak ones."""

    def solve(products: np.ndarray, penalties: np.ndarray) -> np.ndarray:
        return np.linalg.solve(products[:-1, :-1] + np.diag(penalties), products[:-1, -1])

    def held_out_loss(penalty: float) -> float:
        fits = [np.append(solve(total - own, np.full(len(owners), penalty)), -1) for own in parts]
        return sum(fit @ own @ fit for fit, own in zip(fits, parts, strict=True))

    penalty = min(PENALTIES, key=held_out_loss)
    slopes = solve(total, np.full(len(owners), penalty))
    for _ in range(2):
        strength = np.sqrt(np.bincount(owners, slopes**2)[owners] / np.bincount(owners)[owners])
        relative = strength / (strength.mean() + TINY)
        slopes = solve(total, penalty / (relative + LEAST_STRENGTH))
    return slopes
