"""Which of many covariates are worth a curve each."""

import numpy as np

from stackbike.models.structural.estimators import TINY

MOST_CHOSEN = 24
FALSE_PICKS = 0.2  # the chance that noise gets one more covariate in
LEAST_VARIANCE = 0.01  # what a chosen column leaves of its copies is too small to divide by


def screen(columns: np.ndarray, owners: np.ndarray, target: np.ndarray, worth: float) -> list[int]:
    """Add the owner of the column that best explains what is left, until noise would do as well.

    Columns and target are centred and weighted, and are `worth` so many independent rows.
    """
    bar = 2 * np.log(columns.shape[1] / FALSE_PICKS / 2)
    columns = columns / (np.linalg.norm(columns, axis=0) + TINY)
    left, chosen = target.copy(), []
    for _ in range(2 * MOST_CHOSEN):
        variance = np.einsum("ij,ij->j", columns, columns)
        explained = (left @ columns) ** 2 / np.maximum(variance, LEAST_VARIANCE)
        best, total = int(explained.argmax()), left @ left + TINY
        if -worth * np.log(max(1 - explained[best] / total, TINY)) < bar:
            break
        direction = columns[:, best] / np.linalg.norm(columns[:, best])
        left -= direction * (direction @ left)
        columns -= np.outer(direction, direction @ columns)
        chosen.append(int(owners[best]))
    return sorted(list(dict.fromkeys(chosen))[:MOST_CHOSEN])
