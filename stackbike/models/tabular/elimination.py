"""Backward elimination for least squares, by AIC or BIC.

The rows are read once, into a Gram matrix. After that, the sweep operator moves one column into or
out of the fit in O(columns²), however many rows there are.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

CRITERIA = ("aic", "bic")
TOLERANCE = 1e-9  # a column with less than this share of its variance unexplained is redundant


@dataclass(frozen=True)
class Term:
    """Columns that stay or go together, such as a category's indicators.

    A term stays while another has all its factors and more: {"hour"} while {"hour", "rain"}. To
    keep a variable while its square stays, give the square the factors {"temp", "squared"}.
    """

    columns: Sequence[int]
    factors: frozenset[Hashable]


@dataclass(frozen=True)
class Selection:
    dropped: list[int]  # positions among the terms, in the order that they went
    columns: np.ndarray  # the design's remaining columns, none of them redundant


def eliminate_backward(
    design: np.ndarray,
    target: np.ndarray,
    terms: Sequence[Term],
    criterion: str | None,
    *,
    intercept: bool = True,
) -> Selection:
    """Drop the term whose loss most improves the criterion, until no loss does.

    `design` needs no constant column. Columns in no term always stay. Without a criterion, only
    columns that earlier ones determine are left out.
    """
    fit = _Fit(design, target, intercept)
    if criterion is None:
        return Selection([], np.flatnonzero(fit.swept))
    rows = len(target)
    penalty = {"aic": 2.0, "bic": np.log(rows)}[criterion]
    columns = [np.asarray(term.columns, dtype=int) for term in terms]
    parents = [
        [at for at, other in enumerate(terms) if other.factors < term.factors] for term in terms
    ]
    children = Counter(parent for each in parents for parent in each)
    remaining = list(reversed(range(len(terms))))  # so that, in a tie, the later term goes
    dropped = []
    while free := [at for at in remaining if not children[at]]:
        rise, freed = fit.costs([columns[at] for at in free])
        change = np.round(rows * np.log1p(rise / fit.error) - penalty * freed, 6)
        if change.min() > 0:
            break
        worst = free[int(change.argmin())]
        fit.remove(columns[worst])
        remaining.remove(worst)
        children.subtract(parents[worst])
        dropped.append(worst)
    return Selection(dropped, np.flatnonzero(fit.swept))


class _Fit:
    """The Gram matrix of the columns and the target, swept on the columns in the fit.

    Its swept block is minus the inverse Gram matrix. Beside that block lie the coefficients of
    every other column on the swept ones; the rest holds the products of their residuals.
    """

    def __init__(self, design: np.ndarray, target: np.ndarray, intercept: bool) -> None:
        data = np.column_stack([design, target]).astype(float, copy=False)
        if intercept:
            data -= data[0].copy()  # makes constant columns exactly zero
            data -= data.mean(axis=0)
        gram = data.T @ data
        size = np.sqrt(np.where(gram.diagonal() > 0, gram.diagonal(), 1))
        self.matrix = gram / np.outer(size, size)
        self.swept = np.zeros(design.shape[1], dtype=bool)
        self.redundant = np.ones(design.shape[1], dtype=bool)
        self._admit()

    @property
    def error(self) -> float:
        """The residual sum of squares, as a share of the total."""
        return max(self.matrix[-1, -1], TOLERANCE)

    def costs(self, groups: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """For each group of columns: the rise in error without it, and the parameters freed."""
        leaned_on = (np.abs(self.matrix[:-1, :-1][:, self.redundant]) > TOLERANCE**0.5).any(axis=1)
        alone = self.swept & ~leaned_on
        rise = self.matrix[:-1, -1] ** 2 / np.where(alone, -self.matrix.diagonal()[:-1], 1)
        costs = [
            (rise[group[0]], 1) if len(group) == 1 and alone[group[0]] else self._cost(group)
            for group in groups
        ]
        rises, freed = np.array(costs).T
        return rises, freed

    def remove(self, group: np.ndarray) -> None:
        self.redundant[group] = False
        for column in group[self.swept[group]]:
            self._sweep(column)
        self._admit()

    def _cost(self, group: np.ndarray) -> tuple[float, int]:
        others = self.redundant.copy()
        others[group] = False
        group = group[self.swept[group]]
        block = self.matrix[group]
        root = np.linalg.cholesky(-block[:, group])
        lost = np.linalg.solve(root, block[:, -1])
        if not others.any():
            return float(lost @ lost), len(group)
        # Redundant columns of other terms step in, and win back what they span.
        substitutes = np.linalg.solve(root, block[:, :-1][:, others])
        spans, sizes, _ = np.linalg.svd(substitutes, full_matrices=False)
        regained = lost @ spans[:, sizes**2 > TOLERANCE]
        return float(lost @ lost - regained @ regained), len(group) - len(regained)

    def _admit(self) -> None:
        for column in np.flatnonzero(self.redundant).tolist():
            if self.matrix[column, column] > TOLERANCE:
                self.redundant[column] = False
                self._sweep(column)

    def _sweep(self, column: int) -> None:
        """Move a column into the fit, or out of it."""
        pivot, row = self.matrix[column, column], self.matrix[column].copy()
        self.matrix -= np.outer(row, row / pivot)
        self.matrix[column] = self.matrix[:, column] = row / abs(pivot)
        self.matrix[column, column] = -1 / pivot
        self.swept[column] = not self.swept[column]
