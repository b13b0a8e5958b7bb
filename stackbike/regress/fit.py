"""`regress`: an explanatory least-squares model of the train file, with its diagnostics."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import shapiro, t
from statsmodels.regression.linear_model import OLS, RegressionResults
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.sandwich_covariance import cov_cluster
from statsmodels.stats.stattools import durbin_watson

from stackbike.errors import StackbikeError
from stackbike.models.tabular.elimination import CRITERIA, TOLERANCE, Term, eliminate_backward
from stackbike.regress.formula import Formula, ModelMatrix
from stackbike.regress.observations import Observations, observe

SIGNIFICANT = 0.05
SHAPIRO_ROWS = 5_000  # its p-value is not valid past this
STRETCHES = 20  # of time: long enough to hold lasting errors, and enough to measure their spread


@dataclass(frozen=True, eq=False, repr=False)
class Regression:
    formula: str  # after selection
    rows: int
    coefficients: pd.DataFrame  # estimate, std_error, t, p, robust_error and robust_p, by name
    r2: float
    adjusted_r2: float
    loo_rmse: float
    breusch_pagan: tuple[float, float]  # the statistic and its p-value
    shapiro_wilk: tuple[float, float]
    durbin_watson: float
    dropped: tuple[str, ...]  # the terms that selection removed, in order
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        forms = {"estimate": "{:.5g}", "std_error": "{:.5g}", "t": "{:.2f}", "p": "{:.3g}"}
        forms |= {"robust_error": forms["std_error"], "robust_p": forms["p"]}
        table = self.coefficients.to_string(
            formatters={name: form.format for name, form in forms.items()}, col_space=10
        )
        facts = {
            "Rows": f"{self.rows:,}",
            "R²": f"{self.r2:.4f}",
            "Adjusted R²": f"{self.adjusted_r2:.4f}",
            "Leave-one-out RMSE": _figure(self.loo_rmse),
            "Breusch-Pagan": _verdict(*self.breusch_pagan, "the errors' spread varies"),
            "Shapiro-Wilk": _verdict(*self.shapiro_wilk, "the errors are not normal"),
            "Durbin-Watson": f"{self.durbin_watson:.4f} (2 if successive errors are unrelated)",
        }
        summary = "\n".join(f"{label:<20}{fact}" for label, fact in facts.items())
        return "\n\n".join(filter(None, [self.formula, table, summary, "\n".join(self.notes)]))


def regress(
    folder: Path,
    formula: str,
    *,
    select: str | None = None,
    data: Path | pd.DataFrame | None = None,
    date_order: str | None = None,
) -> Regression:
    """Fit `formula` on the workspace's train file or on `data`, reduced by `select` if given."""
    if select not in (None, *CRITERIA):
        raise StackbikeError(f"Terms are selected by aic or bic, not {select!r}.")
    model = Formula(formula)
    seen = observe(folder, model, data, date_order)
    design = model.design(seen.variables)
    _require_fittable(design, model.response, seen)
    terms = [Term(columns, frozenset(term.factors)) for term, columns in design.terms.items()]
    selection = eliminate_backward(
        design.matrix, design.target, terms, select, intercept=design.intercept
    )
    labels = [term.name() for term in design.terms]
    dropped = tuple(labels[at] for at in selection.dropped)
    kept = [at for at in range(len(terms)) if at not in selection.dropped]
    redundant = np.setdiff1d([c for at in kept for c in terms[at].columns], selection.columns)
    notes = list(seen.notes)
    if select:
        notes.append(f"Dropped by {select.upper()}, in order: {', '.join(dropped) or 'nothing'}.")
    if len(redundant):
        names = ", ".join(design.names[column] for column in redundant)
        notes.append(f"Left out, since the other columns determine them: {names}.")
    right = [labels[at] for at in kept] + ([] if design.intercept else ["0"])
    final = f"{model.response} ~ {' + '.join(right) or '1'}"
    return _fit(design, selection.columns, seen.moments, final, dropped, notes)


def _require_fittable(design: ModelMatrix, response: str, seen: Observations) -> None:
    for name, values in zip(
        [response, *design.names], [design.target, *design.matrix.T], strict=True
    ):
        if (undefined := ~np.isfinite(values)).any():
            raise StackbikeError(
                f"{seen.place(undefined)}: {name} is {values[undefined][0]}. "
                "Use a form that suits every row, such as log1p for a column with zeros."
            )
    rows, coefficients = len(design.target), len(design.names) + design.intercept
    if rows < coefficients + 2:
        raise StackbikeError(
            f"{seen.table.name} has {rows} complete rows, too few for {coefficients} "
            "coefficients. Use fewer terms."
        )
    if np.ptp(design.target) == 0:
        raise StackbikeError(f"{response} never varies in {seen.table.name}. Pick another target.")


def _fit(
    design: ModelMatrix,
    columns: np.ndarray,
    moments: np.ndarray,
    formula: str,
    dropped: tuple[str, ...],
    notes: list[str],
) -> Regression:
    matrix, names = design.matrix[:, columns], [design.names[column] for column in columns]
    if design.intercept:
        matrix, names = _with_constant(matrix), ["Intercept", *names]
    if not names:
        raise StackbikeError("No term is left to fit. Keep the intercept in the formula.")
    fit = OLS(design.target, matrix).fit(method="qr")
    if fit.ssr <= TOLERANCE * fit.centered_tss:
        raise StackbikeError(
            f"{formula} fits every row exactly: the terms restate the target, so errors and "
            "tests mean nothing. Remove the terms that the target is computed from."
        )
    coefficients = {
        "estimate": fit.params,
        "std_error": fit.bse,
        "t": fit.tvalues,
        "p": fit.pvalues,
        **_robust(fit, moments),
    }
    return Regression(
        formula=formula,
        rows=len(matrix),
        coefficients=pd.DataFrame(coefficients, index=names),
        r2=float(fit.rsquared),
        adjusted_r2=float(fit.rsquared_adj),
        loo_rmse=_leave_one_out_rmse(fit.resid, matrix),
        breusch_pagan=_breusch_pagan(fit.resid, matrix),
        shapiro_wilk=_shapiro_wilk(fit.resid),
        durbin_watson=float(durbin_watson(fit.resid)),
        dropped=dropped,
        notes=tuple(notes),
    )


def _with_constant(matrix: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(matrix)), matrix])


def _robust(fit: RegressionResults, moments: np.ndarray) -> dict[str, np.ndarray]:
    """Errors that last, or that series share, leave less evidence than the row count suggests."""
    distinct, rank = np.unique(moments, return_inverse=True)
    if len(distinct) < STRETCHES:
        distinct, rank = moments, np.arange(len(moments))
    count = min(STRETCHES, len(distinct))
    clustered = np.diag(cov_cluster(fit, rank * count // len(distinct)))
    # Clustering finds no spread in a term that lies within one stretch, such as a month's level.
    error = np.sqrt(np.maximum(clustered, fit.bse**2))
    p = 2 * t.sf(np.abs(fit.params) / error, min(count - 1, fit.df_resid))
    return {"robust_error": error, "robust_p": p}


def _leave_one_out_rmse(residuals: np.ndarray, matrix: np.ndarray) -> float:
    """Exact without refitting. NaN if a row alone sets a coefficient: no other can predict it."""
    basis = np.linalg.qr(matrix).Q
    slack = 1 - np.einsum("ij,ij->i", basis, basis)
    return float(np.sqrt(np.mean((residuals / slack) ** 2))) if slack.min() > TOLERANCE else np.nan


def _breusch_pagan(residuals: np.ndarray, matrix: np.ndarray) -> tuple[float, float]:
    """The test needs a constant of its own, whether or not the model has one."""
    varying = eliminate_backward(matrix, residuals, [], None).columns
    if not len(varying):
        return np.nan, np.nan
    statistic, p = het_breuschpagan(residuals, _with_constant(matrix[:, varying]))[:2]
    return float(statistic), float(p)


def _shapiro_wilk(residuals: np.ndarray) -> tuple[float, float]:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        statistic, p = shapiro(residuals)
    return float(statistic), float(p) if len(residuals) <= SHAPIRO_ROWS else np.nan


def _figure(value: float) -> str:
    return "undefined" if np.isnan(value) else f"{value:.5g}"


def _verdict(statistic: float, p: float, finding: str) -> str:
    if np.isnan(p):
        return _figure(statistic)
    return f"{statistic:.5g} (p = {p:.3g}{f': {finding}' if p < SIGNIFICANT else ''})"
