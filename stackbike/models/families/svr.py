"""Support vector regression with a Gaussian kernel.

An exact fit takes time quadratic in the rows. Here the kernel is approximated through a few
hundred landmark rows (Nyström's method), which leaves a linear problem.
"""

from dataclasses import replace

import numpy as np

from stackbike.features.encoders import standardised
from stackbike.models.family import Params
from stackbike.models.tabular.residuals import residual_family
from stackbike.models.tabular.training import Model, TrainingSet, chunks

STEPS = 150_000  # of gradient descent, a row each
EPOCHS = 4, 30  # the least and the most
STEP_SIZE = 0.2  # large, since the steps are averaged


def fit(training: TrainingSet, params: Params, seed: int) -> Model:
    from sklearn.kernel_approximation import Nystroem
    from sklearn.linear_model import SGDRegressor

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
        max_iter=int(np.clip(STEPS // rows, *EPOCHS)),
        tol=None,
        random_state=seed,
    )
    model = replace(training, features=kernel.fit_transform(training.features)).fit(machine)
    return lambda table: np.concatenate([model(kernel.transform(x)) for x in chunks(table)])


FAMILY = residual_family(fit, standardised, cost=lambda params: 0.03 + params["landmarks"] * 1.2e-3)
