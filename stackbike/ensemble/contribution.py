"""What a forecast does for a blend."""

import numpy as np

from stackbike.evaluation.actuals import Actuals

SHARE = 0.25  # of the blend that a forecast is given, to see whether that helps


def contribution(actuals: Actuals, blend: np.ndarray, forecast: np.ndarray) -> float:
    """The relative change in the blend's score from mixing the forecast in; above 0, it does harm.

    Of several targets, the one that gains most counts, since each has its own weights.
    """

    def change(target: int) -> float:
        score, own = actuals.target(target).score, blend[:, [target]]
        before, after = score(own), score(own + SHARE * (forecast[:, [target]] - own))
        return (after - before) / (abs(before) or 1)

    return min(map(change, range(blend.shape[1])))


def harm_no_fold(actuals: Actuals, blend: np.ndarray, forecasts: np.ndarray) -> np.ndarray:
    """Marks those forecasts. A gain on average is too often one lucky fold among many."""
    harmless = np.ones(len(forecasts), bool)
    for fold in np.unique(actuals.fold):
        own = actuals[rows := actuals.fold == fold]
        harmless &= [contribution(own, blend[rows], each[rows]) <= 0 for each in forecasts]
    return harmless
