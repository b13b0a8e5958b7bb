"""The last value, or the last one at the same point of a season."""

import numpy as np

from stackbike.models.family import Family, Params
from stackbike.models.problem import Problem
from stackbike.models.series.panel import Panel, by_cycle, profile, trailing_mean, why_no_panel
from stackbike.models.structural.adjustments import versioned


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    panel = Panel(problem)
    table = panel.lay(problem.metric.to_scale(panel.observed))
    period = {"none": 1, "day": panel.short, "week": panel.long}[params["season"]]
    earlier = trailing_mean(by_cycle(table, period, np.nan), params["latest"])
    values = panel.at_future(earlier.reshape(-1, panel.shape[1]))
    if np.isnan(values).any():
        return np.where(np.isnan(values), profile(problem)[panel.known :], values)
    return values


FAMILY = Family(predict, cost=lambda params: 0.01, why_unsuited=why_no_panel, version=versioned(1))
