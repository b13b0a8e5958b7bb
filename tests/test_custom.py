import numpy as np
import pandas as pd
import pytest
from task_files import city, save, split

from stackbike import Workspace
from stackbike.execution.context import FitContext
from stackbike.models.member import predict
from stackbike.models.registry import choose_spaces
from stackbike.store.project import Project
from stackbike.store.records import Member

pytestmark = pytest.mark.real_workers

MODULE = """
import numpy as np
from sklearn.base import BaseEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler
from sklearn.tree import ExtraTreeRegressor

class Shifted(BaseEstimator):
    def __init__(self, shift, width=0):
        self.shift, self.width = shift, width
    def fit(self, X, y):
        self.mean_ = y.mean()
        return self
    def predict(self, X):
        return np.full((len(X), 1), self.mean_ + self.shift + self.width)

def pipeline():
    return make_pipeline(MinMaxScaler(), ExtraTreeRegressor())
"""
LASSO = 'class = "sklearn.linear_model.Lasso"\n'


@pytest.fixture
def folder(tmp_path):
    Workspace(save(tmp_path, *split(city()))).init()
    (tmp_path / "search_spaces").mkdir()
    (tmp_path / "own.py").write_text(MODULE)
    return tmp_path


def define(folder, estimator, top=""):
    (folder / "search_spaces/Mine.toml").write_text(f"{top}\n[estimator]\n{estimator}")


def fit(folder, family="mine", **changes):
    space = choose_spaces(folder, [family])[0]
    member = Member("trial", family, 1, space.defaults | changes, 3, space.estimator)
    return predict(member, FitContext(Project.open(folder).task).test_problems(0))


def test_an_installed_class_equals_the_built_in_family(folder):
    ridge = 'class = "sklearn.linear_model.Ridge"\n[parameters]\nalpha = { low = 1.0, high = 9.0 }'
    define(folder, ridge, top='extends = "_modelling"')
    changes = {"alpha": 5.0, "half_life": 14, "baseline": "none"}
    assert np.array_equal(fit(folder, **changes), fit(folder, "ridge", **changes))


def test_a_trial_keeps_the_code_that_made_it(cli, folder):
    define(folder, 'class = "own.Shifted"\n[parameters]\nshift = { low = -0.1, high = 0.1 }')
    cli("tune", "--models", "Mine", "--trials", 2, "--jobs", 1)
    (folder / "own.py").unlink()
    entry = Workspace(folder).blend(jobs=1)
    assert list(entry.record["weights_by_family"]) == ["mine"]
    assert pd.read_csv(entry.path)["rides"].between(30, 70).all()


def test_a_pipeline_is_seeded_and_takes_nested_parameters(folder):
    depth = "extratreeregressor__max_depth"
    define(folder, f'class = "own.pipeline"\n[parameters]\n{depth} = {{ low = 2, high = 8 }}')
    assert np.array_equal(fit(folder), fit(folder))
    assert not np.array_equal(fit(folder), fit(folder, **{depth: 2}))


def test_weights_reach_an_estimator_that_takes_none(folder):
    frame = city()
    frame["rides"] += frame.index // 4
    save(folder, *split(frame.drop(columns=["members", "visitors"]), ["rides"]))
    (folder / "stackbike.toml").unlink()
    Workspace(folder).init()
    define(folder, 'class = "own.Shifted"\narguments = { shift = 0 }')
    even, recent = (fit(folder, baseline="none", half_life=days).mean() for days in (0, 3))
    assert recent > even + 0.1


def test_a_parameter_may_share_its_name_with_a_modelling_choice(folder):
    shifted = 'class = "own.Shifted"\narguments = { shift = 0 }\n[parameters]\n'
    define(folder, shifted + "estimator__width = { choices = [0, 1] }")
    assert (fit(folder, estimator__width=1) > fit(folder)).all()


def test_the_features_are_binned_on_request(folder):
    define(folder, LASSO + "arguments = { alpha = 0.02 }")
    standardised = fit(folder)
    define(folder, LASSO + 'arguments = { alpha = 0.02 }\nfeatures = "binned"')
    assert not np.array_equal(fit(folder), standardised)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        ("", "`estimator.class` is missing"),
        ('class = "Lasso"', "a module and a name"),
        ('class = "absent.Model"', "No module named 'absent'. Install it"),
        ('class = "own.Absent"', "no attribute 'Absent'"),
        ('class = "own.Shifted"', "missing 1 required positional argument: 'shift'"),
        ('class = "collections.Counter"', "no fit method"),
        ('class = "sklearn.preprocessing.MinMaxScaler"', "no scikit-learn regressor"),
        ('class = "sklearn.svm.SVC"', "it is a classifier"),
        (LASSO + "alpha = 1", "`estimator.alpha` is not a setting"),
        (LASSO + 'features = "raw"', "'standardised' or 'binned'"),
        (LASSO + "arguments = { alfa = 1 }", "no parameter `alfa`. It has alpha"),
        (LASSO + "[parameters]\nalfa = { choices = [1] }", "no parameter `alfa`"),
        (LASSO + "[parameters]\nalpha = { low = -1.0, high = 9.0 }", "Got -1.0"),
        (LASSO + "arguments.alpha = 1\n[parameters]\nalpha.choices = [2]", "in both"),
    ],
)
def test_a_mistake_is_refused_before_any_trial(cli, folder, estimator, message):
    define(folder, estimator)
    error = cli("tune", "--models", "mine", "--jobs", 1, fails=True).stderr
    assert "mine.toml" in error.lower() and message in error
    assert not Workspace(folder).status().candidates
