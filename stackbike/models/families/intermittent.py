"""Teunter, Syntetos and Babai's method: smooth the chance of a sale and its size apart."""

import numpy as np

from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.series.batches import Batch, forecast_each, why_irregular
from stackbike.models.series.indices import fit_seasons
from stackbike.models.series.points import best_point
from stackbike.models.series.sales import smooth_sales
from stackbike.models.structural.adjustments import structural_family

SEASON_HALF_LIFE = 20  # cycles: rare sales need many


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    def forecast(batch: Batch) -> np.ndarray:
        season, future = fit_seasons(batch, SEASON_HALF_LIFE, pooled=True)
        sales = smooth_sales(batch, season, params["half_life"], params["size_half_life"])
        return best_point(batch, season, future.restore(sales.mean), sales)

    return forecast_each(problem, forecast)


FAMILY = structural_family(predict, cost=lambda params: 0.03, why_unsuited=why_irregular)
