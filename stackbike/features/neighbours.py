"""What known hours say about the hours between them, where a test takes rows out of train days."""

import numpy as np

from stackbike.features.baseline import Recipe, fit_baseline
from stackbike.features.problem import Problem
from stackbike.features.timeline import DAY

NEIGHBOURS = 4  # on each side
FADE = 0.7  # for each step of time that is missing in between


def neighbour_effect(problem: Problem) -> np.ndarray:
    """Each future row's expected residual in the link scale. Zero if the test holds whole days."""
    split, timeline, known = problem.split, problem.timeline, len(problem.demand)
    shared_days = np.isin(timeline.day[split.future], timeline.day[split.past])
    if timeline.slots == 1 or split.is_forward or shared_days.mean() < 0.5:
        return np.zeros(len(split.future))

    residual = problem.to_link(problem.demand) - fit_baseline(problem, Recipe()).total[:known]
    stride = np.int64(np.ptp(timeline.day) + 1000) * DAY
    moment = (timeline.series * stride + timeline.seconds)[split.rows]
    times, group = np.unique(moment[:known], return_inverse=True)
    means = np.bincount(group, residual) / np.bincount(group)

    wanted, columns = moment[split.design], []
    before, after = (np.searchsorted(times, wanted, side) for side in ("left", "right"))
    for rank in range(1, NEIGHBOURS + 1):
        for place in (before - rank, after + rank - 1):
            other = np.clip(place, 0, len(times) - 1)
            missing = np.abs(times[other] - wanted) / timeline.step - rank
            columns.append(means[other] * (place == other) * FADE ** np.clip(missing, 0, 100))
    past, future = np.split(np.column_stack(columns), [len(split.sample)])
    return future @ np.linalg.lstsq(past, residual[split.sample])[0]
