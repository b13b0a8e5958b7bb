"""The Theta method: simple smoothing without the seasons, plus a share of the long-run slope."""

import numpy as np

from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.series.batches import forecast_each, why_irregular
from stackbike.models.series.smoothing import ALPHAS, Smoother, smooth
from stackbike.models.structural.adjustments import structural_family


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    alphas = [alpha for alpha in ALPHAS if alpha >= params["least_alpha"]]
    smoothers = [Smoother(alpha, drift=params["drift"]) for alpha in alphas or ALPHAS[-1:]]
    seasons = params["season_half_life"], params["pooled"]
    return forecast_each(problem, lambda batch: smooth(batch, smoothers, *seasons))


FAMILY = structural_family(predict, cost=lambda params: 0.04, why_unsuited=why_irregular)
