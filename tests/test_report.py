import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from task_files import city, save, shops, split

from stackbike.api import Workspace
from stackbike.report.calendar import PageCalendar
from stackbike.report.summaries.memory import autocorrelation
from stackbike.store.project import Project
from stackbike.task.frequency import Frequency
from stackbike.text import ONE_STEP_LABEL

pytestmark = pytest.mark.filterwarnings("error")
HOURLY = Frequency(3600)


def sentences(folder):
    sections = Workspace(folder).report().sections
    found = {title: text for cards in sections.values() for title, text in cards.items()}
    assert not re.search(r"\b(nan|inf|n/a|NaT)\b", " ".join(found.values()))
    return found


def page(folder):
    return (folder / "report.html").read_text(encoding="utf-8")


def commuters():
    """A rush at 8:00 on working days, halved by rain. Temperature does nothing."""
    frame = city(days=42).drop(columns=["members", "visitors"])
    rush = (frame["when"].dt.hour == 8) & (frame["when"].dt.day_of_week < 5)
    return frame.assign(rides=(frame["rides"] + 200 * rush) // (1 + (frame["sky"] == "rain")))


def test_the_data_alone_gives_a_report_that_finds_what_was_planted(cli, tmp_path):
    save(tmp_path, *split(commuters().drop(index=[30, 31, 32]), ["rides"]))
    assert "Wrote pages/a.html" in cli("report", "--out", "pages/a.html").stdout.replace("\\", "/")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "pages"]
    said = sentences(tmp_path)
    assert "Working days peak at 08:00" in said["Working days and days off"]
    assert "below usual where sky is rain" in said["Weather and other covariates"]
    assert said["Missing hours"].startswith("3 of ") and "2 Mar 2023" in said["Missing hours"]
    assert "hour ≥ 8" in said["A shallow decision tree"]
    assert "Leaderboard" not in said and "There is no completed trial yet" in page(tmp_path)


def test_the_report_follows_the_workspace_and_leaves_its_store_alone(cli, tmp_path):
    frame = commuters()
    frame.loc[frame["when"].dt.date.astype(str) == "2023-03-28", "rides"] //= 10
    save(tmp_path, *split(frame, ["rides"]))
    cli("tune", "--trials", 9, "--jobs", 1, "--models", "profile")
    stored = sorted(tmp_path.glob("runs/**/*"))
    said = sentences(tmp_path)
    assert sorted(tmp_path.glob("runs/**/*")) == stored
    assert "No blend is saved yet" in page(tmp_path) and "heaviest member" in page(tmp_path)
    assert said["Permutation importance"].startswith("Shuffling sky hurts most")
    assert "28 Mar 2023" in said["The worst days"]
    assert "28 Mar 2023" in said["The most anomalous days"]
    assert said["Leaderboard"].startswith(Workspace().status().candidates[0].name)

    entry = Workspace().blend(jobs=1)
    peak = entry.submission["rides"].astype(float).max()
    assert f"2 weeks earlier. The peak is {peak:.0f}," in sentences(tmp_path)["Predictions"]
    assert f"<b>{entry.cv:.4f}</b>" in page(tmp_path)
    assert "What the blend predicts" in page(tmp_path) and ONE_STEP_LABEL not in page(tmp_path)

    save(tmp_path, split(frame, ["rides"])[0][5:])
    assert "Leaderboard" not in sentences(tmp_path)
    assert "have changed since the last" in page(tmp_path)
    Workspace().refit(jobs=1)
    said = sentences(tmp_path)
    assert "Predictions" in said and "28 Mar 2023" in said["The worst days"]
    assert "Held-out RMSLE (old)" in page(tmp_path)
    assert "measured before the data changed" in page(tmp_path)


SHAPES = {
    "quarter hours": (city(14, "15min"), {"target": "rides", "metric": "poisson"}),
    "weeks": (city(900, "7D"), {"target": "rides", "metric": "mape", "horizon": "28d"}),
    "daily panel": (shops(), {"target": "sales", "metric": "mae", "past_only": True}),
    "two targets": (city(21), {"target": ["members", "temp"], "metric": "rmse", "one_step": True}),
    "closed at night": (city(21).query("8 <= when.dt.hour < 18"), {"target": "rides"}),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_any_shape_of_task_gets_the_cards_that_apply(tmp_path, shape):
    frame, flags = SHAPES[shape]
    workspace = Workspace(tmp_path)
    workspace.init(frame.drop(columns="visitors", errors="ignore"), **flags)
    workspace.tune(2, models="profile", jobs=1)
    said = sentences(tmp_path)
    assert {"Demand over time", "The folds", "Predicted against actual", "Predictions"} <= set(said)
    assert ("Through the week" in said) == (shape != "weeks")
    assert ("Error by series" in said) == (shape == "daily panel")
    assert (ONE_STEP_LABEL in page(tmp_path)) == (shape == "two targets")
    assert ("<option>temp" in page(tmp_path).split('id="errors"')[1]) == (shape == "two targets")


def ledger(times):
    """Two shops whose sales peak once in every four steps."""
    frame = pd.MultiIndex.from_product([times, [2, 7]], names=["when", "shop"]).to_frame(False)
    rate = 50 + 40 * (frame.index // 2 % 4 == 3)
    return frame.assign(sales=np.random.default_rng(0).poisson(rate))


@pytest.mark.parametrize(
    ("period", "times", "extent"),
    [
        ("week", pd.date_range("2020-01-03", periods=120, freq="7D"), "the week of 3 Jan 2020 to"),
        ("month", pd.date_range("2018-01-31", periods=48, freq="ME"), "Jan 2018 to Dec 2021"),
        ("quarter", pd.date_range("2010-01-01", periods=40, freq="QS"), "Q1 2010 to Q4 2019"),
        ("period", range(1, 61), "period 1 to period 60"),
    ],
)
def test_longer_steps_go_by_their_own_names(tmp_path, period, times, extent):
    workspace = Workspace(tmp_path)
    workspace.init(ledger(times), time="when", series="shop", target="sales", horizon="4")
    workspace.tune(1, models="profile", jobs=1)
    said = sentences(tmp_path)
    shown = page(tmp_path).split("<body>")[1].split("<footer>")[0]
    assert f"The history runs from {extent}" in shown
    assert not re.search(r"\b(days?|daily|hours?|weekday|1970)\b", shown)
    assert {f"The worst {period}s", f"Missing {period}s", "Predictions"} <= set(said)
    assert said[f"Missing {period}s"].startswith("Nothing is missing")
    assert "The strongest later echo" in said["Autocorrelation (ACF)"]
    assert ("By year" in said) == (period != "period")


def test_errors_count_a_row_once_for_each_fold_that_held_it_out(tmp_path, monkeypatch):
    monkeypatch.setattr("stackbike.report.sections.errors.MOST_DOTS", 10)
    months = ledger(pd.date_range("2020-01-01", periods=36, freq="MS"))
    Workspace(tmp_path).init(months, series="shop", target="sales", horizon="12")
    Workspace(tmp_path).tune(1, models="profile", jobs=1)
    rows = Project.open(tmp_path).folds.rows
    assert len(set(rows)) < len(rows)
    assert "is highest" in sentences(tmp_path)["Error by size of demand"]
    assert f"of {len(rows):,} held-out rows" in page(tmp_path)


def test_a_target_that_barely_varies_says_why_it_has_no_chart(tmp_path):
    frame = city(10)[["when", "temp"]].assign(rides=0)
    frame.loc[7, "rides"] = 1
    Workspace(tmp_path).init(frame, target="rides")
    assert "values that vary" in sentences(tmp_path)["Stationarity (ADF test)"]


def test_granger_tests_find_the_leader_and_not_the_shared_rush(tmp_path):
    time, random = city(30)["when"], np.random.default_rng(1)
    first, noise, other = random.poisson(30, (3, len(time)))
    rides = {"north": first, "south": np.roll(first, 1) + noise, "west": other}
    rush = 100 * (time.dt.hour == 8)
    frame = pd.concat(
        pd.DataFrame({"when": time, "zone": zone, "rides": x + rush}) for zone, x in rides.items()
    )
    Workspace(tmp_path).init(frame, target="rides")
    said = sentences(tmp_path)["Which series lead (Granger tests)"]
    assert said.startswith("In 1 of 6 pairs") and "from zone north to zone south" in said


def test_autocorrelation_lags_by_time_across_gaps():
    time = pd.date_range("2023-01-01", periods=2000, freq="h")
    wave = pd.Series(np.sin(np.arange(2000) * np.pi / 12), time)
    grid = PageCalendar(HOURLY).on_grid(wave.sample(1200, random_state=0).sort_index())
    by_lag = autocorrelation(grid, HOURLY)
    assert by_lag[[12, 24, 168]].tolist() == pytest.approx([-1, 1, 1], abs=0.06)


def test_a_trend_has_no_echo(tmp_path):
    months = ledger(pd.date_range("2015-01-01", periods=84, freq="MS"))
    months["sales"] = np.random.default_rng(0).poisson(200 + 2 * months.index)
    Workspace(tmp_path).init(months, series="shop", target="sales")
    assert "echo" not in sentences(tmp_path)["Autocorrelation (ACF)"]


def test_a_member_that_fails_to_fit_again_costs_only_its_charts(tmp_path, monkeypatch):
    save(tmp_path, *split(city()))
    Workspace(tmp_path).tune(1, models="profile", jobs=1)
    monkeypatch.setattr("stackbike.report.summaries.models.predict", lambda *_: {}["gone"])
    said = sentences(tmp_path)
    assert "could not be fitted again: KeyError" in said["Permutation importance"]
    assert "The worst days" in said and "Predictions" not in said


def test_an_upgraded_workspace_shows_its_entry_and_the_errors_of_a_backtest(tmp_path):
    stored = Path(__file__).parent / "stored/format-1-panel"
    workspace = Workspace(shutil.copytree(stored, tmp_path, dirs_exist_ok=True))
    written = pd.read_csv(tmp_path / "submissions/blend-001.csv").groupby("time")["rides"].sum()
    assert f"The peak is {written.max():,.0f}," in sentences(tmp_path)["Predictions"]
    assert "in submissions/blend-001.csv" in page(tmp_path)
    workspace.backtest(1, jobs=1)
    assert "of 7 held-out days" in sentences(tmp_path)["The worst days"]


def test_out_must_be_a_page(cli, tmp_path):
    before = (save(tmp_path, city()) / "data/train.csv").read_bytes()
    assert "ends in .html" in cli("report", "--out", "data/train.csv", fails=True).stderr
    assert (tmp_path / "data/train.csv").read_bytes() == before


def test_an_empty_folder_gets_a_message(cli, tmp_path):
    assert "data" in cli("report", fails=True).stderr
    assert not (tmp_path / "report.html").exists()
