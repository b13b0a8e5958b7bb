"""Ridge regression on splines, and on features whose effect varies by slot."""

import numpy as np
from scipy.linalg import solve

from stackbike.features.covariates import spline_basis
from stackbike.features.encoders import standardised
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.structural.baseline import chosen_covariates
from stackbike.models.tabular.residual_features import feature_matrix
from stackbike.models.tabular.residuals import residual_training_set
from stackbike.models.tabular.training import chunks

CHUNK_ROWS = 10_000
MOST_INTERACTING = 60  # features: each costs a column for every wave
CONSTANT_SCALE, SPLINE_SCALE = 10, 3  # larger columns feel less of the ridge
TIME_OFF = 0.3  # about its share, which centres the flag


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    training = residual_training_set(problem, params, standardised)
    split, chosen = problem.split, chosen_covariates(problem)
    rows, known = split.design_rows, len(training.target)
    expected = feature_matrix(problem, ("baseline",), standardised)[:, :2]
    waves = _waves(problem, rows, params["harmonics"])
    modifiers = np.hstack([waves, expected]) * params["interactions"]

    def design(features: np.ndarray, chunk: np.ndarray) -> np.ndarray:
        splines = spline_basis(split, rows[chunk], params["context"], params["pieces"], chosen)
        products = features[:, :MOST_INTERACTING, None] * modifiers[chunk, None, :]
        blocks = [
            np.full((len(chunk), 1), CONSTANT_SCALE),
            SPLINE_SCALE * splines,
            features,
            products.reshape(len(chunk), -1),
        ]
        return np.hstack(blocks, dtype=np.float32)

    gram, moment = np.zeros(()), np.zeros(())
    for chunk in chunks(np.arange(known), CHUNK_ROWS):
        root = np.sqrt(training.weights[chunk])
        table = design(training.features[chunk], chunk)
        table *= root[:, None]
        gram = gram + table.T @ table
        moment = moment + table.T @ (root * training.target[chunk])
    # Rows of one period share their luck, so the penalty grows with their number.
    periods = len(np.unique(problem.timeline.period[rows[:known]]))
    penalty = params["alpha"] * np.sqrt(known / periods)
    slopes = solve(gram + penalty * np.eye(len(moment)), moment, assume_a="sym").astype(np.float32)
    future = [
        design(training.future[chunk], known + chunk) @ slopes
        for chunk in chunks(np.arange(len(training.future)), CHUNK_ROWS)
    ]
    return training.to_forecast(np.concatenate(future))


def _waves(problem: Problem, rows: np.ndarray, harmonics: int) -> np.ndarray:
    """Waves over the period: at all times, and again for time off."""
    timeline = problem.timeline
    off = timeline.off[rows, None] - TIME_OFF
    if timeline.frequency.slots == 1:
        return off.astype(np.float32)
    order = np.arange(1, harmonics + 1)
    angle = 2 * np.pi * np.outer(timeline.slot[rows] / timeline.frequency.slots, order)
    waves = np.hstack([np.sin(angle), np.cos(angle)]) / np.tile(np.sqrt(order), 2)
    return np.hstack([off, waves, off * waves], dtype=np.float32)


def cost(params: Params) -> float:
    return 0.03 + 0.015 * params["harmonics"] ** 1.5


FAMILY = structural_family(predict, sees_covariates=True, cost=cost)
