"""Support vector regression with a Gaussian kernel.

An exact fit takes time quadratic in the rows. Here the kernel is approximated through a few
hundred landmark rows (Nyström's method), which leaves a linear problem.
"""

import numpy as np

from stackbike.features.problem import Problem
from stackbike.features.table import standardised
from stackbike.models.family import Family, Params
from stackbike.models.tabular import make_lesson

STEPS = 150_000  # of gradient descent, a row each
CHUNK_ROWS = 20_000


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import SGDRegressor

    lesson = make_lesson(problem, params, standardised)
    rows, columns = lesson.features.shape
    kernel = Nystroem(
        gamma=params["gamma"] / columns,
        n_components=min(params["landmarks"], rows),
        random_state=seed,
    )
    machine = SGDRegressor(
        loss="epsilon_insensitive",
        epsilon=params["epsilon"],
        alpha=1 / (params["C"] * rows),
        learning_rate="constant",
        eta0=0.2,
        average=True,
        max_iter=int(np.clip(STEPS // rows, 4, 30)),
        tol=None,
        random_state=seed,
    )
    machine.fit(kernel.fit_transform(lesson.features), lesson.target, sample_weight=lesson.weights)
    chunks = np.array_split(lesson.future, len(lesson.future) // CHUNK_ROWS + 1)
    return lesson.answer(np.concatenate([machine.predict(kernel.transform(x)) for x in chunks]))


FAMILY = Family(predict, cost=lambda params: 0.03 + params["landmarks"] * 1.2e-3)
