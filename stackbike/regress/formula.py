"""A formula such as `log(cnt) ~ temp * C(season)`, checked and turned into a design matrix."""

import ast
import math
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import patsy
from patsy.parse_formula import ParseNode, parse_formula

from stackbike.errors import StackbikeError

MAX_COEFFICIENTS = 1_000
MAX_CELLS = 100_000_000
_MATHS = ("log", "log1p", "log2", "log10", "sqrt", "exp", "abs", "sin", "cos")
_FUNCTIONS = (*_MATHS, "C", "I", "Treatment", "center", "standardize")
_ENVIRONMENT = patsy.EvalEnvironment(
    [{"np": np, "pi": np.pi} | {name: getattr(np, name) for name in _MATHS}]
)
_QUOTED = re.compile(r"""`([^`]+)`|('[^']*'|"[^"]*")|\^""")


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    target: np.ndarray
    matrix: np.ndarray  # without a constant column
    names: list[str]
    terms: dict[patsy.Term, range]  # the columns of each
    intercept: bool


class Formula:
    """Patsy runs a formula's parts as Python, so only columns and arithmetic are let through."""

    def __init__(self, text: str) -> None:
        self.text = text
        with self._explaining_errors():
            tree = parse_formula(_QUOTED.sub(_as_patsy, text))
            self._refuse_bare_powers(tree)
            self._model = patsy.ModelDesc.from_formula(tree)
            if len(self._model.lhs_termlist) != 1 or not self._model.rhs_termlist:
                raise self._unfit("it needs one target, then ~, then its terms")
            self.explained = self._variables(self._model.lhs_termlist)
            self.explaining = self._variables(self._model.rhs_termlist)
        if not self.explained:
            raise self._unfit("its target names no column")
        self.response: str = self._model.lhs_termlist[0].name()

    def design(self, variables: pd.DataFrame) -> ModelMatrix:
        """Values that a function is not defined for, such as log(0), come out as NaN or inf."""
        with self._explaining_errors(), np.errstate(all="ignore"):
            self._require_modest_size(variables)
            target, matrix = patsy.dmatrices(
                self._model, variables, _ENVIRONMENT, patsy.NAAction(NA_types=[])
            )
        if target.shape[1] != 1 or target.design_info.column_names != [self.response]:
            raise self._unfit(f"its target, {self.response}, is not a number")
        info = matrix.design_info
        skip = int(patsy.INTERCEPT in info.terms)
        terms = {
            term: range(columns.start - skip, columns.stop - skip)
            for term, columns in info.term_slices.items()
            if term.factors
        }
        names = [name.replace(".0]", "]") for name in info.column_names[skip:]]  # level 2, not 2.0
        return ModelMatrix(
            np.asarray(target)[:, 0], np.asarray(matrix)[:, skip:], names, terms, bool(skip)
        )

    def _refuse_bare_powers(self, node: ParseNode) -> None:
        """In a formula, temp^2 means temp crossed with itself, which is just temp."""
        if node.type == "**" and node.args[0].type == "PYTHON_EXPR":
            raise self._unfit(f"a power goes inside I(), as in I({node.args[0].token.extra}^2)")
        for child in node.args:
            self._refuse_bare_powers(child)

    def _variables(self, terms: list[patsy.Term]) -> list[str]:
        codes = (factor.code for term in terms for factor in term.factors)
        trees = (ast.parse(code, mode="eval").body for code in codes)
        return list(dict.fromkeys(name for tree in trees for name in self._names(tree)))

    def _names(self, node: ast.AST) -> list[str]:
        parts: list[ast.expr]
        match node:
            case ast.Call(ast.Name("Q"), [ast.Constant(str(name))], []):
                return [name]
            case ast.Constant() | ast.Name("pi") | ast.Attribute(ast.Name("np"), "pi"):
                return []
            case ast.Name(name):
                return [name]
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("np"), name)) if (
                name in _FUNCTIONS
            ):
                parts = [*node.args, *(keyword.value for keyword in node.keywords)]
            case ast.BinOp(left, _, right):
                parts = [left, right]
            case ast.UnaryOp(_, operand):
                parts = [operand]
            case ast.Compare(left, _, others):
                parts = [left, *others]
            case _:
                raise self._unfit(
                    f"{ast.unparse(node)} is not a column, arithmetic, or one of the functions "
                    f"{', '.join(_FUNCTIONS)}"
                )
        return [name for part in parts for name in self._names(part)]

    def _require_modest_size(self, variables: pd.DataFrame) -> None:
        """Count the columns first: a category with a value for each row would fill the memory."""
        terms = [*self._model.lhs_termlist, *self._model.rhs_termlist]
        factors = {factor for term in terms for factor in term.factors}
        levels = {factor: _levels(factor, variables) for factor in factors}
        widths = {term.name(): math.prod(levels[each] for each in term.factors) for term in terms}
        total, widest = sum(widths.values()), max(widths, key=widths.__getitem__)
        if total > MAX_COEFFICIENTS or total * len(variables) > MAX_CELLS:
            raise StackbikeError(
                f"The formula needs about {total:,} coefficients on {len(variables):,} rows; "
                f"{widest} alone takes {widths[widest]:,}. The limits are {MAX_COEFFICIENTS:,} "
                f"coefficients and {MAX_CELLS:,} cells. Use fewer terms, categories or rows."
            )

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except patsy.PatsyError as error:
            raise self._unfit(error.message) from None
        except SyntaxError as error:
            raise self._unfit(f"cannot read {error.text}") from None

    def _unfit(self, why: str) -> StackbikeError:
        return StackbikeError(
            f"Cannot use the formula {self.text!r}: {why}. "
            'Write it like "count ~ temp + C(season)", with names that hold spaces in `backticks`.'
        )


def _as_patsy(match: re.Match[str]) -> str:
    """R's backticks and powers, in Patsy's spelling."""
    return f"Q({match[1]!r})" if match[1] else match[2] or "**"


def _levels(factor: patsy.EvalFactor, variables: pd.DataFrame) -> int:
    """How many columns the factor takes at most."""
    state: dict[str, Any] = {}
    for number in range(factor.memorize_passes_needed(state, _ENVIRONMENT)):
        factor.memorize_chunk(state, number, variables)
        factor.memorize_finish(state, number)
    values = factor.eval(state, variables)
    is_category = factor.code.startswith("C(")
    column = pd.Series(values.data if is_category else values)
    return column.nunique() if is_category or column.dtype.kind not in "iuf" else 1
