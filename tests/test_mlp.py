import numpy as np
import pytest
from sklearn.neural_network import MLPRegressor

from stackbike.models.families import mlp
from stackbike.models.tabular.training import TrainingSet

PARAMS = {"units": 16, "epochs": 40, "alpha": 0.3, "learning_rate": 0.01}
FEATURES = np.random.default_rng(0).normal(size=(600, 4))


def test_with_even_weights_it_is_scikit_learns_perceptron(monkeypatch):
    monkeypatch.setattr(mlp, "SNAPSHOTS", 1)
    target = np.sin(FEATURES[:, 0]) * FEATURES[:, 1]
    ours = mlp.fit(TrainingSet(FEATURES, target, np.ones(600), "squared"), PARAMS, 5)
    settings = {"alpha": 0.3, "learning_rate_init": 0.01, "batch_size": mlp.LEAST_BATCH}
    theirs = MLPRegressor(
        hidden_layer_sizes=(16, 8), random_state=np.random.RandomState(5), **settings
    )
    for _ in range(PARAMS["epochs"]):
        theirs.partial_fit(FEATURES, target)
    assert ours(FEATURES) == pytest.approx(theirs.predict(FEATURES), abs=1e-6)


@pytest.mark.parametrize(("loss", "expected"), [("squared", 0.8), ("absolute", 1)])
def test_it_finds_the_weighted_mean_or_median(loss, expected):
    target = np.arange(600) % 2.0
    training = TrainingSet(FEATURES, target, np.where(target, 1.6, 0.4), loss)
    assert mlp.fit(training, PARAMS, 0)(FEATURES).mean() == pytest.approx(expected, abs=0.05)
