"""Row weights, scaled metrics and the user's own function, in `score` and in tuning."""

import pickle

import numpy as np
import pytest
from task_files import save, shops, split

from stackbike import Workspace
from stackbike.errors import StackbikeError
from stackbike.features.timeline import Timeline


@pytest.fixture
def answers(tmp_path):
    frame = shops().reset_index(names="id")
    frame = frame.assign(fair=frame.date.dt.day % 4 == 0, weight=frame.store / 2)
    train, test = split(frame, ["sales", "weight"])
    save(tmp_path, train, test)
    return frame.loc[test.index]


def scored(workspace, answers, errors):
    entry = answers[["id"]].assign(sales=answers.sales + errors)
    return workspace.score(entry[::-1], answers[["id", "sales"]])


@pytest.mark.parametrize("weight", ["fair=5", "weight"])
def test_weights_count_in_the_score_and_in_training(tmp_path, answers, weight):
    workspace = Workspace(tmp_path)
    task = workspace.init(metric="mae", weight=weight).task
    weights = answers.weight if weight == "weight" else 1 + 4 * answers.fair
    errors = answers.id % 7
    assert scored(workspace, answers, errors).value == pytest.approx(
        np.average(errors, weights=weights)
    )
    trained = Timeline(task).weight[: len(task.train)]
    assert trained.max() / trained.min() == pytest.approx(weights.max() / weights.min())


def test_a_negative_weight_is_refused(tmp_path):
    with pytest.raises(StackbikeError, match="line 2: w is '-1'"):
        Workspace(save(tmp_path, shops().assign(w=lambda f: f.store - 2))).init(weight="w")


def test_mase_scales_each_series_by_its_history(tmp_path, answers):
    workspace = Workspace(tmp_path)
    workspace.init(metric="mase")
    history = shops()[: answers.index[0]].pivot_table("sales", "date", ["store", "item"])
    assert scored(workspace, answers, 2).value == pytest.approx(
        (2 / history.diff(7).abs().mean()).mean()
    )


@pytest.mark.parametrize(
    ("body", "nearest"),
    [
        ("np.abs(y - p).sum() / y.sum()", "MAE|WAPE"),
        ("np.mean(np.log((1 + y) / (1 + p)) ** 2)", "RMSLE"),
    ],
)
def test_a_function_of_ones_own_is_the_metric(tmp_path, answers, body, nearest):
    (tmp_path / "rules.py").write_text(f"import numpy as np\ndef cost(y, p):\n    return {body}\n")
    workspace = Workspace(tmp_path)
    inference = workspace.init(metric="rules.py:cost")
    assert inference.task.metric.trained_as.label in nearest.split("|")
    expected = eval(body, {"np": np, "y": answers.sales, "p": answers.sales + 3})
    assert scored(workspace, answers, 3).value == pytest.approx(expected)
    sent = pickle.loads(pickle.dumps(inference.task.metric))  # as to a worker
    actual, forecast = (sent.to_scale(answers[["sales"]].to_numpy() + shift) for shift in (0, 3))
    assert sent.score(actual, forecast, np.ones((len(actual), 1))) == pytest.approx(expected)


def test_trials_are_scored_by_the_function_as_it_is_today(tmp_path, answers):
    workspace, scores = Workspace(tmp_path), []
    for factor in (1, 1000):
        (tmp_path / "rules.py").write_text(
            f"def cost(y, p):\n    return {factor} * abs(y - p).mean()\n"
        )
        workspace.init(metric="rules.py:cost")
        workspace.tune(1, models="profile", jobs=1)
        scores.append(workspace.blend(jobs=1).cv)
    assert scores[1] == pytest.approx(1000 * scores[0], rel=1e-3)


def test_the_blend_and_the_report_say_which_scores_are_the_functions(tmp_path, answers, cli):
    (tmp_path / "rules.py").write_text("def cost(y, p):\n    return 1000 * abs(y - p).mean()\n")
    cli("init", "--metric", "rules.py:cost")
    cli("tune", "--trials", 1, "--models", "profile", "--jobs", 1)
    assert "\ncost on " in cli("blend", "--jobs", 1).stdout
    by_size = Workspace(tmp_path).report().sections["Errors"]["Error by size of demand"]
    assert by_size.startswith(("MAE is highest", "WAPE is highest"))


@pytest.mark.parametrize("metric", ["mae", "mase"])
def test_files_without_ids_are_scored_line_for_line(tmp_path, metric):
    train, test = split(shops(), ["sales"])
    entry = shops().loc[test.index, ["sales"]]
    workspace = Workspace(save(tmp_path, train, test, 0 * entry))
    workspace.init(metric=metric)
    solution = entry.assign(sales=entry["sales"].shift(-1).shift(1), usage="public")
    scores = workspace.score(entry, solution)
    assert (scores.value, scores.rows) == (0, len(entry) - 1)
    for file, known in ((entry[:5], entry), (entry, entry[5:])):
        with pytest.raises(StackbikeError, match="line for line"):
            workspace.score(file, known)


@pytest.mark.parametrize(
    ("source", "flags", "message"),
    [
        ("def cost(y, p): return -abs(y - p).mean()", {}, "must be lower"),
        ("def cost(y): return 1", {}, "must take two arrays"),
        ("def loss(y, p): return 1", {}, "has no function cost"),
        ("import no_such_thing", {}, "cannot be run"),
        ("def cost(y, p): return abs(y - p).mean()", {"weight": "fair=2"}, "argument `weights`"),
    ],
)
def test_a_faulty_function_gets_one_message(tmp_path, answers, source, flags, message):
    (tmp_path / "rules.py").write_text(source)
    with pytest.raises(StackbikeError, match=message):
        Workspace(tmp_path).init(metric="rules.py:cost", **flags)
