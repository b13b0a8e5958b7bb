"""Workspaces as released versions stored them. Never rebuild one: add a migration instead."""

import json
import re
import shutil
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from task_files import append_settings

from stackbike import StackbikeError, Workspace
from stackbike.evaluation.folds import make_folds
from stackbike.store import project
from stackbike.task.loading import load_task

STORED = Path(__file__).parent / "stored"
each_stored = pytest.mark.parametrize("name", sorted(path.name for path in STORED.iterdir()))
EARLIER = "earlier version"


def opened(name, folder):
    return Workspace(shutil.copytree(STORED / name, folder, dirs_exist_ok=True))


def change_train(folder, change):
    path = folder / "data/train.csv"
    change(pd.read_csv(path, parse_dates=["time"])).to_csv(path, index=False)


def with_another_week(train):
    last = train[train["time"] > train["time"].max() - pd.Timedelta(days=7)]
    return pd.concat([train, last.assign(time=last["time"] + pd.Timedelta(days=7))])


@pytest.fixture
def later_release(monkeypatch):
    """It reads the files otherwise, and has other folds."""

    def load(folder):
        task = load_task(folder)
        train, test = (
            replace(rows, covariates=rows.covariates.drop(columns="rain"))
            for rows in (task.train, task.test)
        )
        return replace(task, train=train, test=test)

    def folds(task):
        usual = make_folds(task)
        return replace(usual, folds=usual.folds[:2])

    monkeypatch.setattr(project, "load_task", load)
    monkeypatch.setattr(project, "make_folds", folds)


@each_stored
def test_a_stored_blend_goes_on_working_without_tuning(name, tmp_path, later_release):
    workspace = opened(name, tmp_path)
    before = json.loads((tmp_path / "submissions/blend-001.weights.json").read_text())
    submitted = pd.read_csv(tmp_path / "submissions/blend-001.csv")
    trials = {"complete": before["trials"], "pruned": 0, "failed": 0}
    assert workspace.status().trials == trials
    assert EARLIER in workspace.report().path.read_text()

    entry = workspace.blend(jobs=1)
    assert (entry.record["weights"], entry.cv) == (before["weights"], before["cv"])
    assert EARLIER in str(entry) and "data changed" not in str(entry)
    assert EARLIER in str(workspace.status())
    assert (entry.submission["rides"] / submitted["rides"] - 1).abs().mean() < 0.15
    rows = pd.read_csv(tmp_path / "data/train.csv").tail(3)
    assert EARLIER in str(workspace.predict(rows, quantiles=[0.1, 0.9], jobs=1).attrs["notes"])
    assert workspace.status().trials == trials

    change_train(tmp_path, with_another_week)
    with pytest.raises(StackbikeError, match="stackbike refit"):
        workspace.forecast("1d", jobs=1)
    entry = workspace.refit(jobs=1)
    assert entry.weights.tolist() == list(before["weights"].values())
    assert EARLIER in str(entry) and "data changed" in str(entry)
    assert "was refitted" in str(workspace.status())
    ahead = workspace.forecast("2d", quantiles=[0.1, 0.9], jobs=1)
    assert (ahead["rides_q10"] < ahead["rides_q90"]).all()


@each_stored
def test_stored_trials_resume_and_are_scored_again_for_new_weights(name, tmp_path, later_release):
    workspace = opened(name, tmp_path)
    total = workspace.status().trials["complete"] + 1
    status = workspace.tune(total, models="profile", jobs=1)
    assert (status.trials["complete"], status.other_runs) == (total, 0)
    entry = workspace.blend(jobs=1)
    assert entry.record["trials"] == total
    assert "2 " in entry.record["folds"]
    assert EARLIER not in str(entry) + str(workspace.status())


@pytest.mark.parametrize("name", ["format-1-panel", "format-2"])
@pytest.mark.parametrize(
    "change",
    [
        with_another_week,
        lambda train: with_another_week(train).tail(len(train)),
        lambda train: train.assign(rides=train["rides"] + (train.index == len(train) - 9)),
    ],
    ids=["longer", "rolled", "corrected"],
)
def test_changed_data_is_not_taken_for_an_upgrade(name, change, tmp_path, later_release):
    workspace = opened(name, tmp_path)
    change_train(tmp_path, change)
    with pytest.raises(StackbikeError, match="have changed"):
        workspace.blend(jobs=1)


def test_once_used_a_format_1_run_notices_any_change(tmp_path):
    workspace = opened("format-1-panel", tmp_path)
    workspace.forecast(jobs=1)
    append_settings(tmp_path, "days_off = [2023-03-09]")
    with pytest.raises(StackbikeError, match="have changed"):
        workspace.forecast(jobs=1)


def test_stored_parameters_meet_todays_families(tmp_path):
    workspace = opened("format-1", tmp_path)
    (path,) = tmp_path.glob("runs/*/blend.json")
    blend = json.loads(path.read_text())
    stored = blend["members"][2]["params"]
    stored |= {"retired": 3, "loss": "retired", "rounds": 31}
    del stored["num_leaves"]
    path.write_text(json.dumps(blend))
    params = workspace.blend(jobs=1).record["members"][2]["params"]
    assert params["rounds"] == 31 and params["num_leaves"] > 1
    assert "retired" not in [*params, *params.values()]


@pytest.mark.parametrize("damage", ["{}", "[]", '{"trial": 1, "run": 1, "rows": ""}', "\0"])
@pytest.mark.parametrize(
    "pattern", ["latest.json", "*/run.json", "*/trials/000.json", "*/blend.json", "*/blend-*.npz"]
)
@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_damaged_record_is_named(name, pattern, damage, tmp_path):
    workspace = opened(name, tmp_path)
    (path,) = tmp_path.glob(f"runs/{pattern}")
    path.write_text(damage)
    with pytest.raises(StackbikeError, match=f"{re.escape(path.name)} is damaged"):
        workspace.status()
        workspace.forecast(jobs=1)


def test_a_missing_description_is_named_and_a_deleted_run_forgotten(cli, tmp_path):
    opened("format-2", tmp_path)
    (path,) = tmp_path.glob("runs/*/run.json")
    path.unlink()
    for command in ("status", "refit"):
        assert "run.json is missing" in cli(command, fails=True).stderr
    shutil.rmtree(path.parent)
    assert "No trials yet" in cli("status").stdout
