import numpy as np
import pandas as pd
import pytest
from cities import city, fit_and_predict, last_days, rmsle, workspace_of

from stackbike.execution.bench import Bench
from stackbike.features.lags import lag_columns
from stackbike.simulation import simulate_shops
from stackbike.task.loading import load_task


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shops")
    frame = simulate_shops(4 * 365, 2, 5).rename(columns={"date": "time", "sales": "rides"})
    workspace_of(folder, frame, last_days(120))
    task = load_task(folder)
    truth = np.empty(len(task.test))
    truth[task.layout.order] = pd.read_csv(folder / "answers.csv")["rides"]
    return lambda **params: rmsle(truth, fit_and_predict(task, folder, **params))


def test_yearly_seasons_help_a_daily_panel_months_ahead(shops):
    assert shops(yearly=True) < 0.9 * shops(yearly=False)


def test_growth_carries_on_but_levels_off(tmp_path):
    time = pd.date_range("2022-01-01", periods=300)
    frame = pd.DataFrame({"time": time, "rides": 100 * np.exp(np.arange(300) / 200)})
    workspace_of(tmp_path, frame, last_days(100))
    task = load_task(tmp_path)
    flat, growing = (fit_and_predict(task, tmp_path, trend=trend, drift=0) for trend in (0, 1))
    assert flat[98] == pytest.approx(flat[0], rel=0.02)
    assert 1.3 * growing[0] < growing[-1] < frame["rides"].iloc[-1]


def test_lags_go_by_time_and_stop_at_each_windows_origin(tmp_path):
    frame = city(70, step="1D")
    workspace_of(tmp_path, frame.drop(index=[40, 41]), last_days(14))
    split = Bench(load_task(tmp_path)).test_targets(0)[0].whole.split
    day = split.timeline.day - split.timeline.day[0]
    lags = pd.DataFrame(lag_columns(split, day[split.past].astype(float)), day[split.design_rows])
    assert lags.loc[[56, 63, 69], "last week"].tolist() == [49, 49, 55]
    assert lags.loc[42:55, "mean of 7 days"].unique().tolist() == [37]  # days 35 to 39
    assert (lags["last week"].dropna() < lags["last week"].dropna().index // 14 * 14).all()
