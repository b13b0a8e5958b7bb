import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from task_files import save, split

from stackbike import StackbikeError, Workspace
from stackbike.evaluation.folds import Fold, make_folds
from stackbike.simulation import simulate_city
from stackbike.store import project


def new_workspace(folder, **flags):
    """Series with awkward names, and a day whose rows come twice."""
    frame = simulate_city(30, 2, start="2023-03-01", step="4h")
    frame["station"] = frame["station"].map({"station-1": "NA", "station-2": "=1+1"})
    again = frame[frame["time"].dt.day == 20].assign(temperature=35.0)
    frame = pd.concat([frame, again]).sort_values("time")
    workspace = Workspace(save(folder, *split(frame)))
    workspace.init(series="station", **flags)
    return workspace


@pytest.fixture(scope="module")
def sender(tmp_path_factory):
    workspace = new_workspace(tmp_path_factory.mktemp("sender"))
    workspace.tune(2, models="ridge,tree", jobs=1)
    workspace.export_predictions(workspace.folder / "out", everything=True, jobs=1)
    return workspace


@pytest.fixture
def receiver(sender, tmp_path):
    shutil.copytree(sender.folder / "out", tmp_path / "team")
    return new_workspace(tmp_path)


def rewrite(folder, pattern, change):
    for path in folder.glob(f"team/{pattern}"):
        change(pd.read_csv(path, keep_default_na=False)).to_csv(path, index=False)


def scores(workspace):
    return workspace.status().leaderboard["cv"].tolist()


def test_exported_files_are_raw_and_safe_in_a_spreadsheet(sender):
    oof = pd.read_csv(next(sender.folder.glob("out/ridge*.oof.csv")), keep_default_na=False)
    assert list(oof) == ["time", "series", "repeat", "fold", "rides"]
    assert set(oof["series"]) == {"NA", "'=1+1"}
    train = pd.read_csv(sender.folder / "data/train.csv")
    assert oof["rides"].mean() == pytest.approx(train["rides"].mean(), rel=0.3)


def test_shuffled_files_give_the_senders_blend(cli, sender, receiver):
    rewrite(receiver.folder, "*.csv", lambda frame: frame.sample(frac=1, random_state=0))
    rewrite(receiver.folder, "*.oof.csv", lambda frame: frame.assign(fold=9 - frame["fold"]))
    assert "from-team.ridge" in cli("import", "team").stdout
    assert scores(receiver) == pytest.approx(scores(sender))
    ours, theirs = receiver.blend(jobs=1), sender.blend(jobs=1)
    np.testing.assert_allclose(ours.submission["rides"], theirs.submission["rides"], rtol=1e-4)
    assert theirs.record["used_priors"] is False
    assert ours.record["used_priors"] is not False


def test_files_may_use_the_train_files_columns_and_leave_out_repeat(sender, receiver):
    def as_in_train(frame):
        return frame.rename(columns={"series": "station"}).drop(columns="repeat", errors="ignore")

    rewrite(receiver.folder, "*-*.csv", as_in_train)
    receiver.import_predictions(receiver.folder / "team")
    assert scores(receiver) == pytest.approx(scores(sender), rel=0.2)


def test_export_writes_the_folds_alone_before_tuning_and_replaces_nothing(cli, sender, receiver):
    assert "no predictions" in cli("export", "out", "--jobs", 1).stdout
    written = (receiver.folder / "out/folds.csv").read_text()
    assert written == (sender.folder / "out/folds.csv").read_text()
    assert "not empty" in cli("export", "out", "--jobs", 1, fails=True).stderr


def test_export_defaults_to_the_last_blends_members(sender, tmp_path):
    entry = sender.blend(weights="tree=1", jobs=1)
    assert sender.export_predictions(tmp_path, jobs=1).names == list(entry.weights.index)


@pytest.mark.parametrize(
    ("pattern", "change", "message"),
    [
        ("tree*.oof.csv", lambda f: f[1:], "lacks 2023.* it lacks 1 in all"),
        ("tree*.test.csv", lambda f: f[2:], "a test row; it lacks 2 in all"),
        ("tree*.oof.csv", lambda f: pd.concat([f[:1], f]), "line 3: .* repeat another line"),
        ("tree*.oof.csv", lambda f: f.replace("NA", "other"), "not those of a row that the folds"),
        ("tree*.oof.csv", lambda f: f.assign(fold=f.index % 2), "groups the rows otherwise"),
        ("tree*.oof.csv", lambda f: f.assign(fold=1), "groups the rows otherwise"),
        ("tree*.oof.csv", lambda f: f.drop(columns="fold"), "no column 'fold'"),
        ("tree*.test.csv", lambda f: f.assign(rides=-2), "line 2: 'rides' is -2.* zero or more"),
        (
            "tree*.test.csv",
            lambda f: f.assign(rides=f["rides"].shift()),
            "2: 'rides' is empty",
        ),
        ("tree*.test.csv", lambda f: f.assign(rides=1e200), "too large"),
        ("folds.csv", lambda f: f[1:], "other days than this workspace's"),
    ],
)
def test_one_bad_file_stops_the_whole_import(receiver, pattern, change, message):
    rewrite(receiver.folder, pattern, change)
    with pytest.raises(StackbikeError, match=message):
        receiver.import_predictions(receiver.folder / "team")
    assert not list(receiver.folder.glob("runs/*/*/*"))


def test_the_answers_are_no_predictions(cli, receiver):
    train = pd.read_csv(receiver.folder / "data/train.csv", keep_default_na=False)
    answers = train.drop_duplicates(["time", "station"]).rename(columns={"station": "series"})
    answers = answers.replace("=1+1", "'=1+1")[["time", "series", "rides"]]
    rewrite(receiver.folder, "*.oof.csv", lambda f: f.drop(columns="rides").merge(answers))
    assert "holds the true values" in cli("import", "team", fails=True).stderr


def test_names_are_made_safe_and_never_reused_for_other_values(cli, receiver):
    for _ in range(2):
        cli("import", "team", "--name", "../Team, B=2")
    names = [each.name for each in receiver.status().candidates]
    assert len(names) == 2 and all(name.startswith("from-team-b-2.") for name in names)
    rewrite(receiver.folder, "*.test.csv", lambda frame: frame.assign(rides=1))
    assert "--name" in cli("import", "team", "--name", "team-b-2", fails=True).stderr


def test_a_past_only_task_needs_the_users_word(cli, sender, tmp_path):
    new_workspace(tmp_path, past_only=True)
    assert "--past-only" in cli("import", sender.folder / "out", fails=True).stderr
    assert "imported" in cli("import", sender.folder / "out", "--past-only").stdout


@pytest.mark.parametrize("times", [pd.date_range("2020-01-01", periods=40, freq="MS"), range(40)])
def test_folds_may_overlap_and_follow_each_series_own_end(times, tmp_path, monkeypatch):
    def overlapping(task):
        left = pd.Series(task.train.series).groupby(task.train.series).cumcount(ascending=False)
        windows = [(left >= start, left.between(start - 4, start - 1)) for start in (4, 6, 8)]
        folds = tuple(Fold(*map(np.flatnonzero, rows)) for rows in windows)
        return replace(make_folds(task), folds=folds)

    monkeypatch.setattr(project, "make_folds", overlapping)
    shops = pd.DataFrame({"when": times, "sales": np.random.default_rng(0).poisson(50, 40)})
    train = pd.concat([shops.assign(shop="a"), shops[:33].assign(shop="b")])
    sender, receiver = Workspace(tmp_path / "sender"), Workspace(tmp_path)
    for each in (sender, receiver):
        each.init(train, time="when", target="sales", series="shop", horizon="4")
    sender.tune(1, models="profile", jobs=1)
    sender.export_predictions(tmp_path / "team", jobs=1)

    plan = pd.read_csv(tmp_path / "team/folds.csv")
    held = plan[(plan["use"] == "predict") & (plan["fold"] == 1)].astype("str")
    written = pd.Series(times).astype("str").tolist()
    assert held.groupby("series")["date"].agg(list).tolist() == [written[36:], written[29:33]]
    rewrite(tmp_path, "*.oof.csv", lambda f: f.assign(fold=9 - f["fold"]).iloc[::-1])
    receiver.import_predictions(tmp_path / "team")
    assert scores(receiver) == pytest.approx(scores(sender))

    rewrite(tmp_path, "*.oof.csv", lambda f: f.drop_duplicates(["time", "series"]))
    with pytest.raises(StackbikeError, match="it lacks 8 in all"):
        receiver.import_predictions(tmp_path / "team")
