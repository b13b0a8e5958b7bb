"""A Gaussian process over time, around the profile, with locally periodic kernels.

On a regular grid the covariance is a Toeplitz matrix, and conditioning each step on a window of
earlier ones (Vecchia's approximation) takes one solve for all steps and series.
"""

import numpy as np
from scipy.linalg import solve_toeplitz

from stackbike.features.problem import Problem
from stackbike.features.timeline import DAY
from stackbike.models.family import Family, Params
from stackbike.models.panel import departures, panel_objection

WINDOW_CYCLES = 10
MOST_WINDOW_STEPS = 4_100
SPELL_STEPS = 4


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    history = departures(problem, params["covariates"])
    window = int(np.clip(WINDOW_CYCLES * history.panel.week, 100, MOST_WINDOW_STEPS))
    covariance = _covariance(params, window, problem.timeline.step / DAY)
    return history.autoregress(solve_toeplitz(covariance[:-1], covariance[1:]))


def _covariance(params: Params, lags: int, step_days: float) -> np.ndarray:
    """From lag 0 on. Variances are relative to the level's, which leaves the mean unchanged."""
    from sklearn.gaussian_process.kernels import ExpSineSquared, Matern

    def fading(days: float) -> Matern:
        return Matern(days, nu=0.5)

    sharpness = params["sharpness"]
    kernel = (
        fading(params["level_days"])
        + params["spell"] * fading(SPELL_STEPS * step_days)
        + params["daily"] * ExpSineSquared(1 / sharpness, 1) * fading(params["cycle_days"])
        + params["weekly"] * ExpSineSquared(1 / sharpness / 7, 7) * fading(3 * params["cycle_days"])
    )
    days = step_days * np.arange(lags + 1)[:, None]
    covariance = kernel(days, days[:1]).ravel()
    covariance[0] += params["noise"]
    return covariance


FAMILY = Family(predict, cost=lambda params: 0.1, objection=panel_objection)
