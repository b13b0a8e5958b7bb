import json
import shutil
from dataclasses import replace

import pandas as pd
import pytest
from cities import QUICK, city, workspace_of
from task_files import append_settings

from stackbike import Workspace
from stackbike.execution.context import FitContext
from stackbike.models.families import gam
from stackbike.models.registry import choose_spaces
from stackbike.search.planner import Planner
from stackbike.search.racing import Trial
from stackbike.store.project import Project

BROKEN = """
from sklearn.dummy import DummyRegressor

class Broken(DummyRegressor):
    def fit(self, X, y, sample_weight=None):
        raise ValueError("out of order")
"""


def trial_counts(cli):
    return json.loads(cli("status", "--json").stdout)["trials"]


def test_trials_are_a_total_and_a_rerun_resumes(cli, tmp_path):
    workspace_of(tmp_path, city())
    assert "No trials yet" in cli("status").stdout
    result = cli("tune", "--trials", 3, "--models", QUICK)
    assert "best RMSLE" in result.stderr
    assert "3 complete" in result.stdout
    first = Workspace().status().candidates
    assert "Raise --trials" in cli("tune", "--trials", 3, "--models", QUICK).stderr
    assert "Resuming after 3" in cli("tune", "--trials", 40, "--models", QUICK).stderr

    counts, candidates = trial_counts(cli), Workspace().status().candidates
    assert sum(counts.values()) == 40
    assert all(each in candidates for each in first)
    assert counts["pruned"] > 0
    assert all(1 <= each.folds_fitted < 5 for each in candidates if each.state == "pruned")


def test_racing_drops_a_harmful_trial_and_keeps_a_helpful_one(tmp_path):
    workspace = workspace_of(tmp_path, city())
    member = workspace.tune(1, models="profile").candidates[0].member
    project = Project.open(tmp_path)
    context = FitContext(project.task, project.folds)
    truth = project.task.metric.to_scale(project.task.targets[project.folds.rows])

    def raced(*errors):
        blend = {n: truth[project.folds.numbers == n] + error for n, error in enumerate(errors)}
        return Trial(1, member, blend, "2030-01-01")(context)[0]

    beaten, lucky, helpful = raced(0.01, 1, 1, 1, 1), raced(1, 1, 0.01, 1, 1), raced(1, 1, 1, 1, 1)
    assert (beaten.state, beaten.folds_fitted) == ("pruned", 1)
    assert (lucky.state, lucky.folds_fitted) == ("pruned", 3)
    assert (helpful.state, helpful.folds_fitted) == ("complete", 5)
    assert helpful.contribution < 0 < beaten.contribution


def test_on_a_large_input_a_harmful_trial_is_dropped_after_a_sample(tmp_path, monkeypatch):
    member = workspace_of(tmp_path, city(series=2)).tune(1, models="profile").candidates[0].member
    limits = {"LARGE_FOLD_ROWS": 400, "SCREENING_ROWS": 100, "LEAST_SCREENED_SERIES": 1}
    for name, limit in limits.items():
        monkeypatch.setattr(f"stackbike.execution.context.{name}", limit)
    project = Project.open(tmp_path)
    context = FitContext(project.task, project.folds)
    truth = context.actuals.of_folds([0]).values
    assert Trial(1, member, {0: truth + 1})(context)[0].state == "complete"

    sizes, problems = [], context.fold_problems
    context.fold_problems = lambda fold: sizes.append(len(fold.past)) or problems(fold)
    assert Trial(1, member, {0: truth + 0.01})(context)[0].state == "pruned"
    assert sizes == [400]


@pytest.mark.parametrize("slots", [1, 64])
def test_every_searched_trial_is_guided_and_ranked_by_its_result(tmp_path, slots):
    workspace_of(tmp_path, city())
    project = Project.open(tmp_path)
    context, (space,) = FitContext(project.task, project.folds), choose_spaces(tmp_path, ["gam"])
    planner, running, searched = Planner(project, [space], [], 0, slots), [], []
    for trial in planner.trials(30):
        if trial:
            running.append(trial)
            searched += [trial] * bool(trial.searched_until)
            continue
        candidate, oof = (oldest := running.pop(0))(context)
        project.add(candidate, oof)
        planner.tell(oldest, candidate)
    assert len(searched) == 30 - len(planner.portfolio)
    assert all(trial.incumbent for trial in searched)
    contributions = list(map(planner.standings.contribution, planner.standings.trials))
    assert len(set(contributions)) == len(contributions) >= len(planner.portfolio)


def test_a_time_limit_alone_ends_the_run(cli, tmp_path):
    workspace_of(tmp_path, city())
    assert "one simple model" in cli("tune", "--time-limit", 0.01).stderr
    assert "Wrote" in cli("blend").stdout
    assert "complete" in cli("tune", "--time-limit", 1, "--models", "profile").stdout
    assert "above 0" in cli("tune", "--time-limit", "nan", fails=True).stderr


def test_changed_data_or_settings_start_a_new_run_and_keep_the_old(cli, tmp_path):
    workspace_of(tmp_path, city())
    cli("tune", "--trials", 2, "--models", "profile,ridge")
    train = tmp_path / "data/train.csv"
    shutil.copy(train, tmp_path / "original.csv")
    frame = pd.read_csv(train)

    frame.sample(frac=1, random_state=0).to_csv(train, sep=";", decimal=",", index=False)
    cli("blend")  # the same rows, saved differently

    frame.assign(rain=frame["rain"] + (frame.index == 5)).to_csv(train, index=False)
    assert "have changed" in cli("blend", fails=True).stderr
    assert "new run" in cli("tune", "--trials", 1, "--models", "profile").stderr
    assert trial_counts(cli)["complete"] == 1

    shutil.copy(tmp_path / "original.csv", train)
    assert "of 2 completed trials" in cli("blend").stdout
    append_settings(tmp_path, "days_off = [2022-03-09]")
    assert "have changed" in cli("blend", fails=True).stderr


@pytest.mark.parametrize(("models", "fails"), [("broken,profile", False), ("broken", True)])
def test_failures_are_recorded_with_their_cause(cli, tmp_path, models, fails):
    workspace_of(tmp_path, city())
    (tmp_path / "mine.py").write_text(BROKEN)
    (tmp_path / "search_spaces").mkdir()
    (tmp_path / "search_spaces/broken.toml").write_text('[estimator]\nclass = "mine.Broken"')
    result = cli("tune", "--trials", 3, "--models", models, "--jobs", 1, fails=fails)
    assert ("All 3 trials failed" in result.stderr) == fails
    assert "ValueError: out of order" in cli("status").stdout
    assert (trial_counts(cli)["complete"] == 0) == fails


def test_default_stands_for_the_default_families_that_suit(cli, tmp_path, monkeypatch):
    workspace_of(tmp_path, city())
    (tmp_path / "search_spaces").mkdir()
    for space in choose_spaces(tmp_path):
        chosen = space.name in ("profile", "gam")
        (tmp_path / f"search_spaces/{space.name}.toml").write_text("default = true" * chosen)
    monkeypatch.setattr(gam, "FAMILY", replace(gam.FAMILY, why_unsuited=lambda task: "too short"))
    result = cli("tune", "--models", "default,ridge", "--trials", 2, "--jobs", 1)
    assert "Left out gam: too short." in result.stderr
    assert set(Workspace().status().leaderboard["family"]) == {"profile", "ridge"}
    assert "gam cannot serve" in cli("tune", "--models", "default,gam", fails=True).stderr


def test_mistakes_get_one_message(cli, tmp_path):
    assert "data" in cli("tune", fails=True).stderr
    workspace_of(tmp_path, city())
    assert "no model family 'catboost'" in cli("tune", "--models", "catboost", fails=True).stderr
    assert "--trials must be above 0" in cli("tune", "--trials", 0, fails=True).stderr
    assert "--jobs must be from 1" in cli("tune", "--jobs", 0, fails=True).stderr
    assert "Run `stackbike tune` first" in cli("blend", fails=True).stderr


def test_the_demo_says_it_is_simulated_and_spares_other_folders(cli, tmp_path):
    output = cli("demo", "town", "--trials", 2).stdout
    assert "simulated" in output
    assert "Against the simulated answers: RMSLE 0." in output
    assert "holds other files" in cli("demo", "town/data", fails=True).stderr
