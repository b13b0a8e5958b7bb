"""The last value, or the last one at the same time of day or week."""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.models.family import Family, Params
from stackbike.models.panel import Panel, by_cycle, panel_objection, profile, trailing_mean


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    panel = Panel(problem)
    table = panel.lay(problem.metric.to_scale(panel.observed))
    period = {"none": 1, "day": panel.day, "week": panel.week}[params["season"]]
    earlier = trailing_mean(by_cycle(table, period, np.nan), params["latest"])
    values = panel.at_future(earlier.reshape(-1, panel.shape[1]))
    if np.isnan(values).any():
        return np.where(np.isnan(values), profile(problem)[panel.known :], values)
    return values


FAMILY = Family(predict, cost=lambda params: 0.01, objection=panel_objection, sees_events=True)
