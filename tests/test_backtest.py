import shutil

import numpy as np
import pandas as pd
import pytest
from cities import PARTS, QUICK, city, rmsle

from stackbike import StackbikeError, Workspace
from stackbike.execution.local import LocalWorkers
from stackbike.stacking.saved import saved_stack
from stackbike.store.forecasts import Backtest, Forecast
from stackbike.store.project import Project

HISTORY = city(140, series=3, step="1D").drop(columns=PARTS)
WEEK = pd.Timedelta(days=7)
END = HISTORY["time"].max()


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("planned"))
    (workspace.folder / "data").mkdir()
    HISTORY.to_csv(workspace.folder / "data/train.csv", index=False)
    workspace.init(horizon="7d", country="US", metric="rmsle")
    workspace.tune(2, models=QUICK, jobs=1)
    workspace.blend(weights="profile=1,gam=1", jobs=1)
    return workspace.folder


@pytest.fixture
def workspace(original, tmp_path):
    return Workspace(shutil.copytree(original, tmp_path, dirs_exist_ok=True))


def refitted(workspace, history):
    history.to_csv(workspace.folder / "data/train.csv", index=False)
    workspace.refit(jobs=1)
    return workspace


def test_a_backtest_writes_each_row_once_and_prints_its_errors(cli, workspace, tmp_path):
    printed = cli("backtest", "--windows", 2, "--out", "past.csv", "--jobs", 1).stdout
    rows = pd.read_csv(tmp_path / "past.csv", parse_dates=["time"])
    expected = HISTORY[HISTORY["time"] > END - 2 * WEEK]
    for ours, theirs in {"time": "time", "station": "station", "rides_actual": "rides"}.items():
        assert rows[ours].tolist() == expected[theirs].tolist()
    assert rows["window"].tolist() == [1] * 21 + [2] * 21
    assert rows["steps_ahead"].tolist() == np.repeat(range(1, 8), 3).tolist() * 2

    overall = next(line for line in printed.splitlines() if line.strip().startswith("42 rows"))
    error, *_, covered = map(float, overall.split()[2:])
    assert error == pytest.approx(rmsle(rows["rides_actual"], rows["rides"]), abs=1e-4)
    inside = rows["rides_actual"].between(rows["rides_q10"], rows["rides_q90"])
    assert covered == round(100 * inside.mean())
    for phrase in (
        "steps ahead",
        "worst series",
        "station station-2",
        "includes every window",
    ):
        assert phrase in printed


def test_steps_ahead_are_grouped_by_whole_weeks(workspace):
    summary = workspace.backtest(1, horizon=21, jobs=1).attrs["summary"]
    assert all(f"  {span} " in summary for span in ("1 to 7", "8 to 14", "15 to 21"))


def test_limits_on_predictions_spare_the_actual_values(workspace, tmp_path):
    free = workspace.backtest(1, jobs=1)
    settings = tmp_path / "stackbike.toml"
    settings.write_text("maximum = 2\n" + settings.read_text())
    capped = workspace.backtest(1, jobs=1)
    assert capped["rides"].max() == capped["rides_q90"].max() == 2
    facts = ["rides_actual", "window", "steps_ahead"]
    pd.testing.assert_frame_equal(capped[facts], free[facts])


def test_targets_after_a_cutoff_change_nothing_in_its_window(workspace):
    before = workspace.backtest(3, jobs=1)
    later = HISTORY["time"] > END - 2 * WEEK
    changed = HISTORY.assign(rides=HISTORY["rides"] * np.where(later, 3, 1))
    after = refitted(workspace, changed).backtest(3, jobs=1)
    columns, last = ["rides", "rides_q10", "rides_q90"], before["window"] == 3
    pd.testing.assert_frame_equal(before[~last][columns], after[~last][columns], check_exact=True)
    assert (after["rides"][last] != before["rides"][last]).all()


def test_a_window_is_the_forecast_that_would_have_been_made(workspace):
    window = workspace.backtest(1, jobs=1)
    later = HISTORY["time"] > END - WEEK
    weather = HISTORY[later].drop(columns="rides")
    forecast = refitted(workspace, HISTORY[~later]).forecast(covariates=weather, jobs=1)
    np.testing.assert_allclose(window["rides"], forecast["rides"], rtol=1e-4)


def test_windows_in_history_that_came_after_the_blend_are_called_new(workspace):
    longer = city(154, series=3, step="1D").drop(columns=PARTS)
    assert "none of these" in refitted(workspace, longer).backtest(2, jobs=1).attrs["summary"]
    assert "1 of the 3 windows" in workspace.backtest(3, jobs=1).attrs["summary"]


@pytest.mark.parametrize(("windows", "message"), [(0, "above 0"), (25, "room for 19 windows")])
def test_a_count_that_cannot_be_met_is_refused(workspace, windows, message):
    with pytest.raises(StackbikeError, match=message):
        workspace.backtest(windows, jobs=1)


def test_the_last_forecast_and_backtest_are_kept_while_they_hold(workspace, tmp_path):
    written = workspace.forecast("3d", tmp_path / "next.csv", quantiles=[0.9, 0.2], jobs=1)
    tested = workspace.backtest(1, horizon=2, jobs=1)
    project = Project.open(tmp_path)
    forecast = Forecast.load(project.run)
    assert (forecast.path, forecast.notes) == ("next.csv", written.attrs["notes"])
    assert forecast.series.tolist() == written["station"].tolist()
    assert forecast.quantiles[0, :, 0].tolist() == written["rides_q20"].tolist()
    kept = Backtest.load(project, saved_stack(project))
    assert kept.values[:, 0].tolist() == tested["rides"].tolist()

    workspace.blend(weights="gam=1", jobs=1)
    assert Forecast.load(project.run).path == "submissions/blend-002.csv"
    assert Backtest.load(project, saved_stack(project)) is None


def test_no_member_is_fitted_twice_for_the_same_history_and_rows(workspace, monkeypatch):
    jobs, submit = [], LocalWorkers.submit
    monkeypatch.setattr(LocalWorkers, "submit", lambda *call: jobs.append(1) or submit(*call))
    refitted(workspace, HISTORY[HISTORY["time"] < END])
    usual = workspace.forecast(jobs=1)
    assert len(jobs) == 2

    wet = usual[["time", "station"]].assign(rain=30.0)
    first, again = (workspace.forecast(covariates=wet, jobs=1) for _ in range(2))
    assert len(jobs) == 4
    pd.testing.assert_frame_equal(first, again)
    assert first["rides"].sum() < usual["rides"].sum()


def test_a_blends_held_out_predictions_outlive_a_refit(workspace, tmp_path):
    before = Forecast.load(Project.open(tmp_path).run, "held-out")
    refitted(workspace, HISTORY[HISTORY["time"] < END])
    after = Forecast.load(Project.open(tmp_path).run, "held-out")
    assert after.time.max() == END
    assert after.values.tolist() == before.values.tolist()


def test_series_with_ends_of_their_own_are_tested_on_their_own_last_months(tmp_path):
    months = pd.date_range("2018-01-01", periods=60, freq="MS")
    shop = pd.DataFrame({"month": months, "sales": np.random.default_rng(0).poisson(80, 60)})
    lengths = {"a": 60, "b": 46, "c": 43, "d": 40, "e": 35}
    workspace = Workspace(tmp_path)
    train = pd.concat(shop[:n].assign(window=name) for name, n in lengths.items())
    workspace.init(train, time="month", series="window", horizon="3", metric="mase")
    workspace.tune(1, models="profile", jobs=1)
    rows = workspace.backtest(2, jobs=1)
    for name, own in rows.groupby("window"):
        assert own["month"].tolist() == months[: lengths[name]][-6:].tolist()
        assert own["backtest_window"].tolist() == [1, 1, 1, 2, 2, 2]
    assert len(rows) == 30
