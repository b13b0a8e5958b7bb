"""The file's covariates as model inputs. Only the past of a split decides how they are coded."""

from dataclasses import dataclass
from itertools import islice

import numpy as np

from stackbike.features.cache import shared
from stackbike.features.context import window_means
from stackbike.features.split import Split

MOST_CATEGORIES = 30  # each costs a column
MOST_CONTEXT_COLUMNS = 16  # covariates with window means, which cost up to four columns each
MOST_CODES = 31  # distinct values: a column with more measures something
LEAST_CHANGING = 0.01  # the share of rows that differ from the first of their period
OUTER_KNOTS = (0.002, 0.995)  # quantiles, so that a typing error sets no knot
OVERRUN = 0.5  # of the outer ramps, for values that the past never saw
Columns = dict[str, np.ndarray]
Names = tuple[str, ...] | None  # the covariates to use, or None for all


@shared
def _weather_like(split: Split, names: Names) -> tuple[str, ...]:
    """Numeric covariates that change from step to step, unlike a season code or a year."""
    timeline, rows = split.timeline, split.past[split.sample]
    period = timeline.period[rows].astype(np.int64) * timeline.series_count + timeline.series[rows]
    _, first, group = np.unique(period, return_index=True, return_inverse=True)

    def changes(values: np.ndarray) -> bool:
        values = np.nan_to_num(values)
        if timeline.frequency.slots == 1:
            return len(np.unique(values)) > MOST_CODES
        return bool(np.mean(values != values[first][group]) > LEAST_CHANGING)

    changing = (name for name, x in _numeric(split, False, names).items() if changes(x[rows]))
    return tuple(islice(changing, MOST_CONTEXT_COLUMNS))


def context_columns(split: Split, names: Names = None) -> Columns:
    """Window means of the weather-like covariates, for every row of the timeline."""
    contexts = (window_means(split.timeline, name) for name in _weather_like(split, names))
    return {name: values for context in contexts for name, values in context.items()}


@shared
def common_categories(split: Split, name: str) -> np.ndarray:
    """The codes that the past shows most, commonest first. Others count as missing."""
    codes = split.timeline.categories[name][split.past]
    seen, first, count = np.unique(codes[codes >= 0], return_index=True, return_counts=True)
    return seen[np.lexsort((first, -count))][:MOST_CATEGORIES]


def category_flags(
    split: Split, rows: np.ndarray, most: int = MOST_CATEGORIES, names: Names = None
) -> Columns:
    return {
        f"{name} #{rank}": split.timeline.categories[name][rows] == code
        for name in _categories(split, names)
        for rank, code in enumerate(common_categories(split, name)[:most])
    }


@dataclass(frozen=True, eq=False)
class Ramps:
    """A piecewise-linear basis: each column climbs from 0 to 1 between two knots."""

    knots: np.ndarray
    fill: float

    @classmethod
    def fit(cls, values: np.ndarray, pieces: int) -> "Ramps":
        values = values[np.isfinite(values)]
        if not len(values):
            return cls(np.zeros(1, np.float32), 0.0)
        # Rain is mostly zero, so knots come from the values above the lowest.
        low = np.quantile(values, OUTER_KNOTS[0], method="higher")
        above = values[values > low]
        shares = np.linspace(0, OUTER_KNOTS[1], pieces + 1)[1:]
        upper = np.quantile(above, shares, method="lower") if len(above) else []
        return cls(np.unique([low, *upper]).astype(np.float32), float(np.median(values)))

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """One row for each ramp."""
        values = np.where(np.isnan(values), np.float32(self.fill), values)
        ramps = values - self.knots[:-1, None]
        ramps /= np.diff(self.knots)[:, None]
        low, high = np.zeros_like(ramps[:, :1]), np.ones_like(ramps[:, :1])
        low[:1], high[-1:] = -OVERRUN, 1 + OVERRUN
        return ramps.clip(low, high, out=ramps)

    def curve(self, values: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """The sum of the ramps, each times its slope, without a row for each."""
        if not len(slopes):
            return np.zeros(len(values))
        overrun = OVERRUN * np.diff(self.knots)[[0, -1]]
        corners = np.array([self.knots[0] - overrun[0], *self.knots, self.knots[-1] + overrun[1]])
        values = np.where(np.isnan(values), np.float32(self.fill), values)
        return np.interp(values, corners, slopes @ self(corners))


def _numeric(split: Split, context: bool, names: Names) -> Columns:
    columns = {n: x for n, x in split.timeline.numbers.items() if names is None or n in names}
    return columns | (context_columns(split, names) if context else {})


@shared
def _ramps(split: Split, context: bool, pieces: int, names: Names) -> dict[str, Ramps]:
    rows, columns = split.past[split.sample], _numeric(split, context, names)
    return {name: Ramps.fit(x[rows], pieces) for name, x in columns.items()}


def _categories(split: Split, names: Names) -> list[str]:
    return [name for name in split.timeline.categories if names is None or name in names]


def spline_basis(
    split: Split, rows: np.ndarray, context: bool, pieces: int, names: Names = None
) -> np.ndarray:
    """Ramps of the numeric covariates and flags of the others, as float32 rows by columns."""
    columns, ramps = _numeric(split, context, names), _ramps(split, context, pieces, names)
    blocks = [ramps[name](values[rows]) for name, values in columns.items()]
    blocks += category_flags(split, rows, names=names).values()
    return np.vstack([np.empty((0, len(rows))), *blocks], dtype=np.float32).T


def spline_effect(
    split: Split, context: bool, pieces: int, names: Names, slopes: np.ndarray
) -> np.ndarray:
    """The basis of the split's rows times `slopes`. The basis itself would be far larger."""
    rows, columns = split.rows, _numeric(split, context, names)
    effect = np.zeros(len(rows))
    for name, ramps in _ramps(split, context, pieces, names).items():
        own, slopes = np.split(slopes, [len(ramps.knots) - 1])
        effect += ramps.curve(columns[name][rows], own)
    for slope, flag in zip(slopes, category_flags(split, rows, names=names).values(), strict=True):
        effect += slope * flag
    return effect


def spline_owners(split: Split, context: bool, pieces: int, names: Names = None) -> np.ndarray:
    """For each column of the basis, a number for the covariate that it comes from."""
    sizes = [len(ramps.knots) - 1 for ramps in _ramps(split, context, pieces, names).values()]
    sizes += [len(common_categories(split, name)) for name in _categories(split, names)]
    return np.repeat(np.arange(len(sizes)), np.array(sizes, int))
