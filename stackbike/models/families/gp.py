"""A Gaussian process over time, around the profile, with locally periodic kernels.

On a regular grid the covariance is a Toeplitz matrix, and conditioning each step on a window of
earlier ones (Vecchia's approximation) takes one solve for all steps and series.
"""

import numpy as np
from scipy.linalg import solve_toeplitz

from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.series.departures import Panel, departures, why_no_panel
from stackbike.models.structural.adjustments import structural_family

WINDOW_CYCLES = 10
WINDOW_STEPS = (100, 4_100)
SPELL_STEPS = 4  # over which a short departure, such as a shower, fades
LONG_MEMORY = 3  # times the short cycle's, since the long one comes round less often


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    history = departures(problem, params["covariates"])
    window = int(np.clip(WINDOW_CYCLES * history.panel.long, *WINDOW_STEPS))
    covariance = _covariance(params, window, history.panel)
    return history.autoregress(solve_toeplitz(covariance[:-1], covariance[1:]))


def _covariance(params: Params, lags: int, panel: Panel) -> np.ndarray:
    """From lag 0 on. Variances are relative to the level's, which leaves the mean unchanged."""
    from sklearn.gaussian_process.kernels import ExpSineSquared, Matern

    def fading(days: float) -> Matern:
        return Matern(days, nu=0.5)

    sharpness, step_days = params["sharpness"], panel.step_days
    short, long = panel.short * step_days, panel.long * step_days
    kernel = (
        fading(params["level_days"])
        + params["spell"] * fading(SPELL_STEPS * step_days)
        + params["daily"] * ExpSineSquared(1 / sharpness, short) * fading(params["cycle_days"])
        + params["weekly"]
        * ExpSineSquared(short / long / sharpness, long)
        * fading(LONG_MEMORY * params["cycle_days"])
    )
    days = step_days * np.arange(lags + 1)[:, None]
    covariance = kernel(days, days[:1]).ravel()
    covariance[0] += params["noise"]
    return covariance


FAMILY = structural_family(predict, cost=lambda params: 0.1, why_unsuited=why_no_panel)
