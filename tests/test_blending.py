import json
import shutil
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pandas as pd
import pytest
from cities import PARTS, QUICK, city, last_days, rmsle, workspace_of

from stackbike import StackbikeError, Workspace
from stackbike.simulation import write_competition
from stackbike.store.lock import exclusive
from stackbike.store.run import Run
from stackbike.store.stack import Stack


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    workspace = workspace_of(tmp_path_factory.mktemp("tuned"), city(126, series=3), last_days(14))
    workspace.tune(6, models=QUICK)
    workspace.blend()
    return workspace.folder


@pytest.fixture
def tuned(original, tmp_path):
    shutil.copytree(original, tmp_path, dirs_exist_ok=True)
    return Workspace(tmp_path)


def test_blend_writes_a_valid_entry_and_explains_it(cli, tuned, tmp_path):
    first = (tmp_path / "submissions/blend-001.csv").read_bytes()
    summary = cli("blend").stdout
    for phrase in ("By family", "best single", "plain mean", "naive", "90% range", "Later data"):
        assert phrase in summary
    assert (tmp_path / "submissions/blend-001.csv").read_bytes() == first
    assert (tmp_path / "submissions/blend-002.csv").read_bytes() == first
    cli("check", "submissions/blend-002.csv")

    record = json.loads((tmp_path / "submissions/blend-002.weights.json").read_text())
    assert sum(record["weights"].values()) == pytest.approx(1)
    assert min(record["weights"].values()) > 0
    assert record["cv"] < 0.9 * record["naive_cv"]
    assert record["used_priors"] is False
    assert (
        tuned.score(tmp_path / "submissions/blend-002.csv", tmp_path / "answers.csv").value
        < 1.3 * record["cv"]
    )
    assert "blend-002.csv" in cli("submissions").stdout


def test_given_weights_mix_the_members_in_the_metrics_scale(tuned):
    alone = [tuned.blend(weights={name: 1}).submission["rides"] for name in ("profile", "gam")]
    mixed = tuned.blend(weights="profile=1, gam=3")
    assert sorted(mixed.weights) == [0.25, 0.75]
    expected = np.expm1(0.25 * np.log1p(alone[0]) + 0.75 * np.log1p(alone[1]))
    np.testing.assert_allclose(mixed.submission["rides"], expected, rtol=1e-6)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--weights rf=1", "'rf' has no completed trial"),
        ("--weights gam", "is not NAME=NUMBER"),
        ("--weights gam=-1", "0 or more"),
        ("--weights gam=0", "more than 0"),
        ("--weights gam=1,gam=2", "twice"),
        ("--out data/train.csv", "one of the input files"),
        ("--out stackbike.toml", "ends in .csv"),
    ],
)
def test_bad_flags_write_nothing(cli, tuned, tmp_path, flags, message):
    assert message in cli("blend", *flags.split(), fails=True).stderr
    assert len(list(tmp_path.glob("submissions/*"))) == 2


def test_predicting_the_test_file_gives_the_submissions_numbers(cli, tuned, tmp_path):
    submitted = pd.read_csv(tmp_path / "submissions/blend-001.csv")
    for stored in tmp_path.glob("runs/*/fits"):
        shutil.rmtree(stored)
    shuffled = pd.read_csv(tmp_path / "data/test.csv").sample(frac=1, random_state=0)
    shuffled.to_csv(tmp_path / "rows.csv", index=False)
    cli("predict", "rows.csv", "--out", "out.csv")
    predicted = pd.read_csv(tmp_path / "out.csv")
    assert predicted["id"].tolist() == shuffled["id"].tolist()
    assert predicted.sort_values("id")["rides"].tolist() == submitted["rides"].tolist()


def test_predict_spares_entries_and_says_what_it_cannot_vouch_for(cli, tuned):
    rows = ("predict", "data/test.csv", "--out")
    assert "is an entry" in cli(*rows, "submissions/blend-001.csv", fails=True).stderr
    assert "between 0 and 1" in cli(*rows, "a.csv", "--quantiles", "10,90", fails=True).stderr
    assert "seen their answers" in cli("predict", "data/train.csv", "--out", "a.csv").stdout
    far = cli("forecast", "--horizon", "90d", "--quantiles", "0.1", "--out", "a.csv")
    assert "checked against errors up to" in far.stdout


def test_intervals_cover_and_never_cross(tuned, tmp_path):
    frame = tuned.predict(pd.read_csv(tmp_path / "data/test.csv"), quantiles=[0.9, 0.1, 0.5])
    assert frame["time"].dtype.kind == "M"
    bands = frame[["rides_q10", "rides_q50", "rides_q90"]].to_numpy()
    assert bands.min() >= 0
    assert (np.diff(bands) >= 0).all()
    truth = pd.read_csv(tmp_path / "answers.csv")["rides"]
    assert 0.7 < truth.between(bands[:, 0], bands[:, 2]).mean() < 0.9


def test_forecast_says_where_its_covariates_came_from(cli, tuned, tmp_path):
    assert "Seasonal normals" in cli("forecast", "--horizon", "3d", "--out", "a.csv").stdout
    told = cli("forecast", "--horizon", "3d", "--out", "b.csv", "--covariates", "data/test.csv")
    assert "Seasonal normals" not in told.stdout
    normal, informed = (pd.read_csv(tmp_path / name) for name in ("a.csv", "b.csv"))
    assert list(normal) == ["time", "station", "rides"]
    assert len(normal) == 3 * 8 * 3
    truth = pd.read_csv(tmp_path / "answers.csv")["rides"].head(len(normal))
    assert rmsle(truth, informed["rides"]) < rmsle(truth, normal["rides"])


def test_refit_reuses_the_blend_on_new_history(cli, tuned, tmp_path):
    before = json.loads((tmp_path / "submissions/blend-001.weights.json").read_text())
    shutil.rmtree(tmp_path / "data")
    longer = city(140, series=3)
    longer[[*PARTS, "rides"]] *= 2
    write_competition(
        longer, tmp_path, held_out=last_days(14)(longer), targets=["rides"], hidden=PARTS
    )
    assert "stackbike refit" in cli("forecast", "--out", "next.csv", fails=True).stderr

    entry = tuned.refit()
    assert entry.weights.tolist() == list(before["weights"].values())
    assert [m["params"] for m in entry.record["members"]] == [
        m["params"] for m in before["members"]
    ]
    assert "before the data changed" in str(entry)
    assert tuned.score(entry.path, tmp_path / "answers.csv").value < 0.5
    assert tuned.forecast("1d")["time"].min() == longer["time"][last_days(14)(longer)].min()


def test_a_new_family_version_strands_no_blend(tuned, tmp_path):
    before = pd.read_csv(tmp_path / "submissions/blend-001.csv")["rides"]
    for path in tmp_path.glob("runs/*/**/*.json"):
        path.write_text(path.read_text().replace('"version": "', '"version": "older '))
    for path in tmp_path.glob("runs/*/oof/*"):
        np.savez(path, oof=np.zeros((1, 1)))
    entry = tuned.blend(jobs=1)
    assert "earlier version" in str(entry)
    np.testing.assert_allclose(entry.submission["rides"], before, rtol=1e-5)
    assert "earlier version" in str(tuned.forecast("1d", jobs=1).attrs["notes"])

    assert tuned.tune(14, models=QUICK, jobs=1).trials["failed"] == 0
    relearned = tuned.blend(jobs=1)
    assert "earlier version" not in str(relearned)
    assert relearned.cv == pytest.approx(entry.cv, rel=0.1)


def test_a_csv_is_never_left_without_its_weights_file(cli, tuned, tmp_path):
    (tmp_path / "entry.weights.json").mkdir()
    cli("blend", "--out", "entry.csv", fails=True)
    assert not list(tmp_path.glob("*entry.csv"))


def test_a_forecast_waits_for_the_lock_before_it_writes(tuned, tmp_path):
    before = set(tmp_path.glob("runs/*/fits/*"))
    with ThreadPoolExecutor() as thread, exclusive(tmp_path, "blend"):
        forecast = thread.submit(tuned.forecast, "1d", jobs=1)
        assert not wait([forecast], timeout=4).done
        assert set(tmp_path.glob("runs/*/fits/*")) == before
    assert len(forecast.result()) == 24
    assert set(tmp_path.glob("runs/*/fits/*")) > before


@pytest.mark.parametrize("metric", ["rmse", "mae", "mape", "smape", "poisson", "weighted_rmsle"])
def test_every_metric_beats_the_naive_baseline(tmp_path, metric):
    workspace = workspace_of(tmp_path, city(), metric=metric)
    workspace.tune(2, models=QUICK, jobs=1)
    entry = workspace.blend(jobs=1)
    assert entry.cv < 0.85 * entry.record["naive_cv"]
    assert workspace.score(entry.path, tmp_path / "answers.csv").value < 2 * entry.cv


def test_several_targets_and_negative_values_from_dataframes(tmp_path):
    frame = city().drop(columns=PARTS).assign(net=lambda f: f["temperature"] * 3 - 40)
    train, test = frame[:700].set_index("time"), frame[700:].drop(columns=["rides", "net"])
    workspace = Workspace(tmp_path)
    with pytest.raises(StackbikeError, match="--metric rmse"):
        workspace.init(train, test, target=["rides", "net"])
    workspace.init(train, test, target=["rides", "net"], metric="rmse")
    assert len(workspace.tune(2, models=QUICK).leaderboard) == 2
    entry = workspace.blend()
    assert set(entry.record["weights_by_target"]) == {"rides", "net"}
    assert (entry.submission["net"] - frame["net"][700:].to_numpy()).abs().mean() < 3
    assert entry.submission["rides"].min() >= 0


def test_without_a_test_file_blend_writes_the_horizon(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.init(city(60), horizon="2d")
    workspace.tune(1, models="profile")
    assert len(workspace.blend().submission) == 16


def test_blend_names_days_unlike_any_in_training(tmp_path):
    workspace = workspace_of(tmp_path, city(100, step="1h", start="2022-09-23"), last_days(14))
    workspace.tune(1, models="profile")
    summary = str(workspace.blend())
    assert "Holiday priors: used" in summary
    assert "near a holiday or event that training lacks (first 2022-12-20" in summary


def test_past_only_predictions_ignore_everything_later(tmp_path):
    def predictions(folder, frame):
        workspace = workspace_of(folder, frame, past_only=True)
        (folder / "search_spaces").mkdir()
        poor_start = 'extends = "_modelling"\n[[starts]]\nbaseline = "none"'
        (folder / "search_spaces/ridge.toml").write_text(poor_start)
        trials = workspace.tune(12, models="ridge", jobs=1).candidates
        entry = workspace.blend(jobs=1)
        assert entry.record["used_later_data"] is False
        stack = Stack.load(Run.pointed_at(folder, "blended"))
        weights = stack.weights[stack.since <= np.datetime64(moment)][-1]
        used = {member.name for member, w in zip(stack.members, weights, strict=True) if w.any()}
        assert used & {each.name for each in trials if each.searched_until}
        bands = workspace.predict(folder / "data/test.csv", quantiles=[0.1, 0.9])
        return np.column_stack([entry.submission["rides"], bands.filter(like="_q")])

    frame = city(153, series=2, start="2022-08-01")
    changed, moment = frame.copy(), "2022-11-26 09:00"
    later = changed["time"] > moment
    changed.loc[later, [*PARTS, "rides"]] *= 3
    changed.loc[later, ["temperature", "rain"]] += 10
    before, after = predictions(tmp_path / "a", frame), predictions(tmp_path / "b", changed)
    earlier = (frame["time"][frame["time"].dt.day >= 22] <= moment).to_numpy()
    np.testing.assert_array_equal(before[earlier], after[earlier])
    assert (before[~earlier] != after[~earlier]).mean() > 0.9


def test_past_only_vouches_for_learned_weights_alone(tmp_path):
    workspace = workspace_of(tmp_path, city(step="1D"), past_only=True)
    workspace.tune(2, models="profile", jobs=1)
    assert "Later data: not used" in str(workspace.blend(jobs=1))
    assert "plain mean of the starts" in workspace.backtest(1, horizon=7).attrs["summary"]
    given = workspace.blend(weights="profile=1", jobs=1)  # its best trial, by every fold
    assert given.record["used_later_data"] is None
    assert "Later data: unknown, since later scores" in str(given)


def test_an_entry_says_when_a_member_reads_the_next_days_covariates(tmp_path):
    workspace = workspace_of(tmp_path, city(90, step="1D"), last_days(7))
    workspace.tune(2, models="profile,linear_lags", jobs=1)
    assert workspace.blend(weights="profile=1", jobs=1).record["used_later_data"] is False
    later = workspace.blend(weights="linear_lags=1", jobs=1).record["later_data"]
    assert later == "covariates from later rows"
