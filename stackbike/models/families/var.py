"""Vector autoregression: every series on the last steps of the busiest ones, with a ridge."""

import numpy as np

from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.series.departures import departures, why_no_panel
from stackbike.models.structural.adjustments import structural_family

MOST_STEPS = 10_000


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    history = departures(problem, params["covariates"]).around_level(params["level_days"])
    busiest, most = history.panel.busiest(params["series"]), params["most_order"]
    steps = np.flatnonzero(np.isfinite(history.past).any(axis=1))[-MOST_STEPS:]
    table = np.nan_to_num(history.past)
    padded = np.pad(table[:, busiest], ((most, 0), (0, 0)))
    lagged = np.hstack([padded[steps + most - lag] for lag in range(1, most + 1)])
    penalty = params["alpha"] * len(busiest)

    def aic(order: int) -> float:
        inputs = lagged[:, : order * len(busiest)]
        return _aic(inputs, table[np.ix_(steps, busiest)], penalty)

    order = min(range(1, most + 1), key=aic)
    slopes = _ridge(lagged[:, : order * len(busiest)], table[steps], penalty)
    return history.walk(order, lambda window: window[::-1, busiest].ravel() @ slopes)


def _ridge(inputs: np.ndarray, outputs: np.ndarray, penalty: float) -> np.ndarray:
    from sklearn.linear_model import ridge_regression

    return ridge_regression(inputs, outputs, penalty).reshape(outputs.shape[1], -1).T


def _aic(inputs: np.ndarray, outputs: np.ndarray, penalty: float) -> float:
    """Per step, counting the coefficients that the ridge leaves in effect."""
    steps, series = outputs.shape
    errors = outputs - inputs @ _ridge(inputs, outputs, penalty)
    spectrum = np.linalg.eigvalsh(inputs.T @ inputs)
    freedom = np.sum(spectrum / (spectrum + penalty))
    covariance = errors.T @ errors / steps + 1e-6 * np.eye(series)
    return np.linalg.slogdet(covariance)[1] + 2 * freedom * series / steps


FAMILY = structural_family(
    predict,
    cost=lambda params: 0.08 + 2e-4 * params["series"] * params["most_order"],
    why_unsuited=why_no_panel,
)
