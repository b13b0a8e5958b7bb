"""Regression on the profile, with seasonal ARIMA errors whose coefficients all series share.

It is fitted by conditional least squares: an exact likelihood takes minutes at period 168.
"""

import warnings
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from stackbike.features.arithmetic import by_cycle
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.series.departures import departures, why_no_panel
from stackbike.models.structural.adjustments import structural_family

FITTED_SERIES = 8
FITTED_CELLS, FITTED_CYCLES = 16_000, 4  # whichever is more
MOST_WINDOW_STEPS = 4_100
LEAST_CYCLES_TO_TEST = 12
MOST_ROOT = 0.999  # just short of a unit root
FIRST_AR, FIRST_MA = 1.2, 0.8  # where the fit starts, before tanh: a slowly fading level
SIGNIFICANCE = 0.05  # of the KPSS test


@dataclass(frozen=True)
class Factor:
    """An ARIMA(ar, differences, ma) in steps of `period`. The model is a product of factors."""

    period: int
    ar: int = 1
    differences: int = 0
    ma: int = 1
    most_ma: float = MOST_ROOT


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    history = departures(problem, params["covariates"])
    panel = history.panel
    table = history.past[:, panel.busiest(FITTED_SERIES)]
    steps = np.flatnonzero(np.isfinite(table).any(axis=1))
    length = max(FITTED_CELLS // table.shape[1], FITTED_CYCLES * panel.long)
    table = table[steps[0] : steps[-1] + 1][-length:]

    periods = {"day": {panel.short}, "week": {panel.long}, "both": {panel.short, panel.long}}
    # The profile has seen the whole past, so left alone the fit would never move away from it.
    memory = params["memory_cycles"]
    seasons = [
        Factor(period, most_ma=1 - 1 / memory) for period in sorted(periods[params["season"]] - {1})
    ]
    factors = [Factor(1), *seasons]
    shortest = 1 if seasons else 0  # the factor that takes the difference
    rule = params["differencing"]
    if rule == "always" or (rule == "test" and _wanders(table, factors[shortest].period)):
        factors[shortest] = replace(factors[shortest], ar=0, differences=1)
    step, *seasons = factors
    orders = product(range(1, params["most_order"] + 1), range(params["most_order"]))
    models = [[replace(step, ar=ar, ma=ma), *seasons] for ar, ma in orders]
    _, coefficients, model = min((_fit(table, model) for model in models), key=lambda fit: fit[0])

    impulse = np.eye(min(panel.shape[0], MOST_WINDOW_STEPS) + 1, 1)
    return history.autoregress(-_innovations(impulse, model, coefficients)[1:, 0])


def _wanders(table: np.ndarray, period: int) -> bool:
    """Whether the KPSS test rejects a level that is stationary from cycle to cycle."""
    from statsmodels.tsa.stattools import kpss

    cycles = by_cycle(table, period, np.nan)
    means = np.nanmean(cycles[np.isfinite(cycles).any(axis=1)], axis=1)
    if len(means) < LEAST_CYCLES_TO_TEST or np.ptp(means) == 0:
        return False
    with warnings.catch_warnings(action="ignore"):  # p-values past its table's ends are clipped
        return kpss(means, nlags=int(np.sqrt(len(means)) / 2))[1] < SIGNIFICANCE


def _fit(table: np.ndarray, model: list[Factor]) -> tuple[float, np.ndarray, list[Factor]]:
    """AIC, and the coefficients. Gaps count as the profile, and their errors are left out."""
    from scipy.optimize import least_squares

    seen, filled = np.isfinite(table), np.nan_to_num(table)
    start = np.concatenate(
        [np.r_[FIRST_AR - np.arange(f.ar), FIRST_MA - np.arange(f.ma)] for f in model]
    )
    fit = least_squares(
        lambda x: _innovations(filled, model, x)[seen], start, ftol=1e-4, max_nfev=20
    )
    return seen.sum() * np.log(fit.cost + 1e-12) + 2 * len(start), fit.x, model


def _innovations(table: np.ndarray, model: list[Factor], coefficients: np.ndarray) -> np.ndarray:
    from scipy.signal import lfilter

    # Each polynomial is given by its inverse roots. Inside (-1, 1) it is stable and invertible.
    roots = iter(np.tanh(coefficients))
    for factor in model:
        stationary = [MOST_ROOT * next(roots) for _ in range(factor.ar)]
        ar = np.poly(stationary + [1.0] * factor.differences)
        ma = np.poly([factor.most_ma * next(roots) for _ in range(factor.ma)])
        # A constant denominator would send SciPy through the columns one at a time.
        filtered = lfilter(ar, np.append(ma, 0), by_cycle(table, factor.period, 0), axis=0)
        table = filtered.reshape(-1, table.shape[1])[: len(table)]
    return table


FAMILY = structural_family(
    predict, cost=lambda params: 0.1 + 0.03 * params["most_order"] ** 2, why_unsuited=why_no_panel
)
