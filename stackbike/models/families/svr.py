"""Support vector regression with a Gaussian kernel.

An exact fit takes time quadratic in the rows. Here the kernel is approximated through a few
hundred landmark rows (Nyström's method), which leaves a linear problem.
"""

import numpy as np

from stackbike.features.encoders import standardised
from stackbike.models.family import Params
from stackbike.models.problem import Problem
from stackbike.models.structural.adjustments import structural_family
from stackbike.models.tabular.residuals import residual_training_set

STEPS = 150_000  # of gradient descent, a row each
STEP_SIZE = 0.2  # large, since the steps are averaged
CHUNK_ROWS = 20_000


def predict(problem: Problem, params: Params, seed: int) -> np.ndarray:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import SGDRegressor

    training = residual_training_set(problem, params, standardised)
    rows, columns = training.features.shape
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
        eta0=STEP_SIZE,
        average=True,
        max_iter=int(np.clip(STEPS // rows, 4, 30)),
        tol=None,
        random_state=seed,
    )
    machine.fit(
        kernel.fit_transform(training.features), training.target, sample_weight=training.weights
    )
    chunks = np.array_split(training.future, len(training.future) // CHUNK_ROWS + 1)
    return training.to_forecast(
        np.concatenate([machine.predict(kernel.transform(x)) for x in chunks])
    )


FAMILY = structural_family(predict, cost=lambda params: 0.03 + params["landmarks"] * 1.2e-3)
