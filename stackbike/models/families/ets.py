"""Exponential smoothing with seasons, and with a damped trend or a drift where those fit."""

from itertools import product

import numpy as np

from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.series.batches import forecast_each, why_irregular
from stackbike.models.series.smoothing import ALPHAS, Smoother, smooth
from stackbike.models.structural.adjustments import structural_family

BETAS = (0.05, 0.2)  # a slow trend, and a quick one
LEAST_ALPHA_FOR_TREND = 0.1  # a slower level would swing around the data
DRIFTS = (0.5, 1.0)  # of the long-run slope: Theta's half, and all of it


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    smoothers = [Smoother(alpha) for alpha in ALPHAS]
    if params["trend"] in ("any", "damped"):
        quick = [alpha for alpha in ALPHAS if alpha >= LEAST_ALPHA_FOR_TREND]
        smoothers += [Smoother(*pair, params["damping"]) for pair in product(quick, BETAS)]
    if params["trend"] == "any":
        smoothers += [Smoother(alpha, drift=drift) for alpha, drift in product(ALPHAS, DRIFTS)]
    seasons = params["season_half_life"], params["pooled"]
    return forecast_each(problem, lambda batch: smooth(batch, smoothers, *seasons))


FAMILY = structural_family(predict, cost=lambda params: 0.06, why_unsuited=why_irregular)
