import numpy as np
import pandas as pd
import pytest
from cities import PARTS, city, fit_and_predict, last_days, rmsle, workspace_of

from stackbike.execution.context import FitContext
from stackbike.models.tabular.residual_lags import lag_columns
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
    split = FitContext(load_task(tmp_path)).test_problems(0)[0].split
    day = split.timeline.period - split.timeline.period[0]
    lags = pd.DataFrame(lag_columns(split, day[split.past].astype(float)), day[split.design_rows])
    assert lags.loc[[56, 63, 69], "last alike"].tolist() == [49, 49, 55]
    assert lags.loc[42:55, "short mean"].unique().tolist() == [37]  # days 35 to 39
    assert (lags["last alike"].dropna() < lags["last alike"].dropna().index // 14 * 14).all()


def panel_forecast(folder, change):
    """The last station's forecast and answers, after `change(days from the end, its rides)`."""
    frame = city(150, series=3, step="1D").drop(columns=PARTS)
    own = frame["station"] == "station-3"
    frame.loc[own, "rides"] = change(np.arange(150)[::-1], frame.loc[own, "rides"])
    workspace_of(folder, frame, last_days(14))
    task = load_task(folder)
    return fit_and_predict(task, folder)[task.test.series == 2], frame.loc[own, "rides"].tail(14)


@pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda ago, rides: rides * (ago < 45), id="opens"),
        pytest.param(lambda ago, rides: rides * (ago > 45), id="closes"),
        pytest.param(lambda ago, rides: rides * np.where(ago < 60, 3, 1), id="triples"),
    ],
)
def test_a_lasting_change_in_one_series_is_followed(tmp_path, change):
    assert rmsle(*panel_forecast(tmp_path, change)) < 0.3


def test_the_sales_of_an_intermittent_series_are_not_taken_for_outliers(tmp_path):
    forecast, _ = panel_forecast(tmp_path, lambda ago, rides: 2 * (ago % 5 == 0))
    assert np.log1p(forecast).mean() == pytest.approx(np.log(3) / 5, rel=0.5)


def test_test_rows_inside_train_days_borrow_from_their_neighbours(tmp_path):
    frame, random = city(60, step="1h").drop(columns=PARTS), np.random.default_rng(0)
    frame["rides"] *= np.repeat(random.lognormal(0, 0.6, 60), 24)
    held_out = random.random(len(frame)) < 0.25
    workspace_of(tmp_path, frame, lambda _: held_out)
    assert rmsle(frame["rides"][held_out], fit_and_predict(load_task(tmp_path), tmp_path)) < 0.45
