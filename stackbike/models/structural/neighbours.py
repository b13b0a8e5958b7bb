"""What known rows say about those between them, where a test takes rows out of train periods."""

import numpy as np

from stackbike.models.problem import Problem
from stackbike.models.structural.baseline import Recipe, fit_baseline

NEIGHBOURS = 4  # on each side
FADE = 0.7  # for each step of time that is missing in between
FAR = 100  # steps, by which a neighbour has faded to nothing


def neighbour_effect(problem: Problem) -> np.ndarray:
    """Each future row's expected residual in the link scale. Zero if periods are whole."""
    split, timeline, known = problem.split, problem.timeline, len(problem.demand)
    shared = np.isin(timeline.period[split.future], timeline.period[split.past])
    if timeline.frequency.slots == 1 or split.is_forward or shared.mean() < 0.5:
        return np.zeros(len(split.future))

    residual = problem.link(problem.demand) - fit_baseline(problem, Recipe()).total[:known]
    moment = (timeline.series * (np.ptp(timeline.step) + 2 * FAR) + timeline.step)[split.rows]
    times, group = np.unique(moment[:known], return_inverse=True)
    means = np.bincount(group, residual) / np.bincount(group)

    wanted, columns = moment[split.design], []
    before, after = (np.searchsorted(times, wanted, side) for side in ("left", "right"))
    for rank in range(1, NEIGHBOURS + 1):
        for place in (before - rank, after + rank - 1):
            other = np.clip(place, 0, len(times) - 1)
            missing = np.abs(times[other] - wanted) - rank
            columns.append(means[other] * (place == other) * FADE ** np.clip(missing, 0, FAR))
    past, future = np.split(np.column_stack(columns), [len(split.sample)])
    return future @ np.linalg.lstsq(past, residual[split.sample])[0]
