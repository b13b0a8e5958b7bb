"""Ridge regression on splines, and on features whose effect varies over the day."""

import numpy as np
from scipy.linalg import solve

from stackbike.features.covariates import spline_basis
from stackbike.features.problem import Problem
from stackbike.features.table import standardised
from stackbike.features.timeline import DAY
from stackbike.models.family import Family, Params
from stackbike.models.tabular import make_lesson

CHUNK_ROWS = 10_000
MOST_INTERACTING = 60


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    lesson = make_lesson(problem, params, standardised)
    rows, known = problem.split.design_rows, len(lesson.target)
    profile = standardised(problem, ("profile",))[:, :2]
    modifiers = (
        np.hstack([_clock(problem, rows, params["harmonics"]), profile]) * params["interactions"]
    )

    def design(features: np.ndarray, chunk: np.ndarray) -> np.ndarray:
        splines = spline_basis(problem.split, rows[chunk], params["context"], params["pieces"])
        products = features[:, :MOST_INTERACTING, None] * modifiers[chunk, None, :]
        blocks = [
            np.full((len(chunk), 1), 10),
            3 * splines,
            features,
            products.reshape(len(chunk), -1),
        ]
        return np.hstack(blocks, dtype=np.float32)

    gram, moment = np.zeros(()), np.zeros(())
    for chunk in _chunks(known):
        root = np.sqrt(lesson.weights[chunk])
        table = design(lesson.features[chunk], chunk)
        table *= root[:, None]
        gram = gram + table.T @ table
        moment = moment + table.T @ (root * lesson.target[chunk])
    # Rows of one day share their weather, so the penalty grows with the rows in a day.
    penalty = params["alpha"] * np.sqrt(known / len(np.unique(problem.timeline.day[rows[:known]])))
    slopes = solve(gram + penalty * np.eye(len(moment)), moment, assume_a="sym").astype(np.float32)
    future = [
        design(lesson.future[chunk], known + chunk) @ slopes
        for chunk in _chunks(len(lesson.future))
    ]
    return lesson.answer(np.concatenate(future))


def _chunks(count: int) -> list[np.ndarray]:
    return np.array_split(np.arange(count), count // CHUNK_ROWS + 1)


def _clock(problem: Problem, rows: np.ndarray, harmonics: int) -> np.ndarray:
    """Waves over the day, on all days and again on days off."""
    timeline = problem.timeline
    off = timeline.off[rows, None] - 0.3
    if timeline.slots == 1:
        return off.astype(np.float32)
    order = np.arange(1, harmonics + 1)
    angle = 2 * np.pi * np.outer(timeline.seconds[rows] % DAY / DAY, order)
    waves = np.hstack([np.sin(angle), np.cos(angle)]) / np.tile(np.sqrt(order), 2)
    return np.hstack([off, waves, off * waves], dtype=np.float32)


FAMILY = Family(predict, cost=lambda params: 0.03 + 0.015 * params["harmonics"] ** 1.5)
