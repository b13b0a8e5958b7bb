"""What a forecast does for a blend."""

import numpy as np

from stackbike.evaluation.actuals import Actuals

SHARE = 0.25  # of the blend that a forecast is given, to see whether that helps


def contribution(actuals: Actuals, blend: np.ndarray, forecast: np.ndarray) -> float:
    """The relative change in the blend's score from mixing the forecast in. Below 0 is a gain."""
    before = actuals.score(blend)
    return (actuals.score(blend + SHARE * (forecast - blend)) - before) / (abs(before) or 1)


def help_in_every_fold(actuals: Actuals, blend: np.ndarray, forecasts: np.ndarray) -> np.ndarray:
    """Marks those that do. A gain on average is too often one lucky fold, picked out of many."""
    helps = np.ones(len(forecasts), bool)
    for fold in np.unique(actuals.fold):
        rows = actuals.fold == fold
        own = actuals[rows]
        helps &= [contribution(own, blend[rows], each[rows]) < 0 for each in forecasts]
    return helps
