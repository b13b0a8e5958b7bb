"""A panel that is dealt into groups, made so here by lowering the size of a group."""

import numpy as np
import pandas as pd
import pytest

from stackbike import StackbikeError, Workspace
from stackbike.execution.local import LocalWorkers
from stackbike.store.project import Project
from stackbike.task import groups, loading, wide

DAYS, HORIZON, SHOPS, ITEMS = pd.date_range("2022-01-03", periods=126), 7, 4, 12
ROLES = {"time": "day", "target": "sold", "series": ["shop", "item"], "metric": "rmse"}
KEYS, SAMPLE = ["day", "shop", "item"], "16 of the 48 series"


def panel():
    """Levels differ widely, so that a forecast for the wrong series is far off."""
    rng = np.random.default_rng(0)
    names = [[f"s{n}" for n in range(SHOPS)], [f"i{n:02}" for n in range(ITEMS)]]
    rows = pd.MultiIndex.from_product([DAYS, *names], names=KEYS).to_frame(index=False)
    level = np.tile(np.exp(rng.uniform(2, 6, SHOPS * ITEMS)), len(DAYS))
    weekly = 1 + 0.3 * (rows["day"].dt.day_of_week == 5)
    return rows.assign(
        weekday=rows["day"].dt.day_name(),
        offer=rng.choice(["none", "flyer", None], len(rows)),
        price=rng.choice([1.99, 2.49], len(rows)),
        sold=level * weekly * rng.normal(1, 0.05, len(rows)),
    )


ROWS = panel()
PAST, FUTURE = ROWS[ROWS["day"] < DAYS[-HORIZON]], ROWS[ROWS["day"] >= DAYS[-HORIZON]]


@pytest.fixture(autouse=True)
def small_groups(monkeypatch):
    monkeypatch.setattr(groups, "GROUP_ROWS", 2_000)
    monkeypatch.setattr(groups, "LEAST_SERIES", 16)


def tuned(folder, train=PAST, test=FUTURE, trials=2, **flags):
    workspace = Workspace(folder)
    workspace.init(train, test.drop(columns="sold"), **ROLES, **flags)
    workspace.tune(trials, models="profile,ets", jobs=1)
    return workspace


def worst_miss(forecast):
    both = forecast.merge(ROWS, on=KEYS, suffixes=("", "_true"))
    assert len(both) == len(forecast)
    return np.abs(both["sold"] / both["sold_true"] - 1).max()


def test_workers_get_one_group_at_a_time_and_every_series_is_forecast(
    tmp_path, monkeypatch, capsys
):
    shared, share = [], LocalWorkers.share
    monkeypatch.setattr(
        LocalWorkers, "share", lambda self, x: (shared.append(x.task.series_names), share(self, x))
    )
    workspace = tuned(tmp_path)
    assert SAMPLE in "".join(capsys.readouterr())
    entry = workspace.blend(jobs=1)
    assert SAMPLE in repr(entry) and "dealt into 3 groups" in repr(entry)
    assert len(entry.submission) == len(FUTURE) and worst_miss(entry.submission) < 0.35

    tuning, *final = shared
    assert [len(names) for names in shared] == [16] * 4 and tuning == final[0]
    assert len({name for names in final for name in names}) == SHOPS * ITEMS
    workspace.refit(jobs=1)
    assert len(shared) == 4  # the fits of all groups were kept

    project = Project.open(tmp_path)
    (best,) = [x for x in project.complete() if x.name == entry.record["best_single"]["name"]]
    errors = project.run.oof(best.name) - project.task.targets[project.folds.rows]
    assert best.score == pytest.approx(np.sqrt(np.mean(errors**2)), rel=1e-4)


def test_groups_are_fair_and_ignore_the_order_of_rows(tmp_path):
    projects = []
    for name, rows in {"sorted": PAST, "shuffled": PAST.sample(frac=1, random_state=0)}.items():
        Workspace(tmp_path / name).init(rows, **ROLES)
        projects.append(Project.open(tmp_path / name))
    assert len({project.description.scored_on for project in projects}) == 1
    task, folds = projects[0].task, projects[0].folds
    held = task.series_keys.iloc[np.unique(task.train.series[folds.rows])]
    assert len(held) == 16 and held["shop"].nunique() == SHOPS and held["item"].nunique() > 3


def test_new_series_in_the_test_file_do_not_make_a_panel_large(tmp_path):
    task = (
        Workspace(tmp_path)
        .init(PAST[PAST["shop"] < "s2"], FUTURE.drop(columns="sold"), **ROLES)
        .task
    )
    assert task.group_count == 1 and task.train.covariates["price"].dtype == np.float64


def test_other_rows_are_predicted_from_one_reading_of_the_files(tmp_path, monkeypatch):
    workspace = tuned(tmp_path, trials=1)
    opened, open_sources = [], loading.open_sources
    monkeypatch.setattr(loading, "open_sources", lambda *x: opened.append(x) or open_sources(*x))
    assert worst_miss(workspace.forecast(2, jobs=1)) < 0.35 and len(opened) == 1
    rows = FUTURE.drop(columns="sold")[:5]
    assert worst_miss(workspace.predict(rows, jobs=1)) < 0.35 and len(opened) == 2


def test_quantiles_totals_backtest_refit_and_report_cover_all_series(tmp_path):
    workspace = tuned(tmp_path, known=["offer", "price"])
    workspace.blend(jobs=1)
    each = workspace.forecast(HORIZON, quantiles=[0.1, 0.9], jobs=1)
    both = each.merge(FUTURE, on=KEYS, suffixes=("", "_true"))
    assert 0.65 < both["sold_true"].between(both["sold_q10"], both["sold_q90"]).mean() < 0.95

    total = workspace.forecast(HORIZON, by=[], quantiles=[0.1, 0.9], jobs=1)
    assert np.allclose(total["sold"], each.groupby("day")["sold"].sum())
    # The shops' luck is independent, so their variances add up.
    variance = ((0.05 * each["sold"]) ** 2).groupby(each["day"]).sum()
    width = (total["sold_q90"] - total["sold_q10"]).mean() / (2.56 * np.sqrt(variance).mean())
    assert 0.7 < width < 1.6

    backtest = workspace.backtest(1, jobs=1)
    assert len(backtest) == len(FUTURE) and worst_miss(backtest) < 0.35
    assert "Forecast" in workspace.report().sections
    assert SAMPLE in (tmp_path / "report.html").read_text()

    workspace.init(ROWS, **ROLES, horizon=HORIZON)
    assert workspace.refit(jobs=1).submission["sold"].gt(0).sum() == len(FUTURE)


def test_predictions_go_to_a_teammate(tmp_path):
    ours, theirs = tuned(tmp_path / "ours", trials=1), Workspace(tmp_path / "theirs")
    entry = ours.blend(jobs=1)
    ours.export_predictions(tmp_path / "sent", jobs=1)
    theirs.init(PAST, FUTURE.drop(columns="sold"), **ROLES)
    theirs.import_predictions(tmp_path / "sent")
    copy = theirs.blend(jobs=1)
    assert copy.cv == pytest.approx(entry.cv)
    assert np.allclose(copy.submission["sold"], entry.submission["sold"])


def test_past_only_reads_no_later_row_of_any_group(tmp_path):
    asked, later = ROWS["day"].isin([*DAYS[70:73], *DAYS[110:113]]), ROWS["day"] > DAYS[73]
    entries = []
    for factor in (1, 3):
        train = ROWS.assign(sold=ROWS["sold"] * np.where(later, factor, 1))[~asked]
        workspace = tuned(tmp_path / str(factor), train, ROWS[asked], past_only=True)
        entries.append(workspace.blend(jobs=1).submission)
    early = entries[0]["day"] < DAYS[73]
    assert worst_miss(entries[0]) < 0.35 and entries[0][early].equals(entries[1][early])
    assert (entries[1]["sold"] > 1.2 * entries[0]["sold"])[~early].all()


def test_one_series_may_be_asked_for_alone(tmp_path):
    asked = FUTURE.query("shop == 's3' and item == 'i11'")
    assert worst_miss(tuned(tmp_path, test=asked, trials=1).blend(jobs=1).submission) < 0.35


def test_absent_rows_are_filled_in_every_group(tmp_path):
    log = PAST[(PAST.index % 5 > 0) | PAST["day"].isin(DAYS[[0, -HORIZON - 1]])]
    task = Workspace(tmp_path).init(log, **ROLES, known=["offer"], fill_absent=True).task
    assert task.group_count == 3 and (task.targets == 0).sum() == len(PAST) - len(log)
    assert list(task.train.covariates["weekday"]) == list(PAST["weekday"])


def test_a_wide_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(wide, "MAX_ROWS", 5_000)
    table = PAST.pivot(index=["shop", "item"], columns="day", values="sold")
    with pytest.raises(StackbikeError, match=r"Too many cells in .*: 5,712"):
        Workspace(tmp_path).init(table.rename(columns=lambda day: str(day.date())))
