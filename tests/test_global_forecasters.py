"""What the families that learn from lags must pick up, each on a history made to show it."""

import holidays
import numpy as np
import pandas as pd
import pytest
from cities import fit_and_predict

from stackbike import Workspace
from stackbike.execution.context import FitContext
from stackbike.models.lagged.forecaster import lag_family
from stackbike.models.lagged.regressor import Method
from stackbike.models.registry import choose_spaces
from stackbike.store.project import Project

LIGHT = {"rounds": 60, "rows": 6000}


def days(count):
    return pd.date_range("2021-03-01", periods=count)


def forecast(folder, frame, steps, family="lightgbm_lags", hidden=(), metric="rmse", **params):
    """The last `steps` of every series, with the prediction in a column beside them."""
    frame = frame.sort_values([name for name in ("date", "shop") if name in frame])
    later = frame["date"] > frame["date"].drop_duplicates().iloc[-steps - 1]
    test = frame[later].drop(columns=["sales", *hidden])
    task = Workspace(folder).init(frame[~later], test, target="sales", metric=metric).task
    light = LIGHT if family == "lightgbm_lags" else {}
    return frame[later].assign(forecast=fit_and_predict(task, folder, family, **light | params))


def error(result):
    return (result["forecast"] - result["sales"]).abs().sum() / result["sales"].sum()


@pytest.mark.parametrize("family", ["linear_lags", "lightgbm_lags"])
@pytest.mark.parametrize("delay", [5, -1])
def test_a_cause_that_acts_later_or_a_step_earlier(tmp_path, family, delay):
    advert = np.random.default_rng(3).random(400) < 0.25
    frame = pd.DataFrame({"date": days(400), "advert": advert * 1})
    frame["sales"] = 80 + 120 * np.roll(advert, delay) + np.arange(400) % 3
    assert error(forecast(tmp_path, frame, 20, family)[:-1]) < 0.15  # blind to it, 0.4


def test_what_is_known_only_afterwards_serves_as_a_lag(tmp_path):
    quotes = np.random.default_rng(5).uniform(20, 100, 400).round(1)
    frame = pd.DataFrame({"date": days(400), "quotes": quotes, "sales": 3 * np.roll(quotes, 6)})
    assert error(forecast(tmp_path, frame, 5, "linear_lags", hidden=["quotes"])) < 0.08


@pytest.mark.parametrize("family", ["linear_lags", "profile"])
def test_a_holiday_that_a_covariate_shows_is_not_taken_out_again(tmp_path, family):
    random, frame = np.random.default_rng(0), pd.DataFrame({"date": days(400)})
    holiday = frame["date"].map(holidays.US().__contains__)
    off = holiday | (frame["date"].dt.day_of_week > 4)
    frame["holiday"], frame["sales"] = (
        holiday * 1,
        random.normal(100, 2, 400) - 40 * off - 30 * holiday,
    )

    def changes(folder, frame):
        on, without = (
            forecast(folder / str(each), frame, 7, family, events=False, holidays=each)
            for each in (True, False)
        )
        return not on.equals(without)

    weekend = frame["date"].dt.day_of_week > 4
    assert changes(tmp_path / "adverts", frame.assign(adverts=random.random(400) - weekend))
    assert not changes(tmp_path / "bookings", frame.assign(bookings=random.random(400) - off))


@pytest.mark.parametrize("family", ["linear_lags", "profile"])
def test_each_series_has_its_own_response(tmp_path, family):
    random, frames = np.random.default_rng(1), []
    for number, lift in enumerate(np.linspace(-0.5, 2, 8)):
        offer = random.random(200) < 0.3
        sales = 100 * (1 + lift * offer) + random.normal(0, 2, 200)
        frames.append(
            pd.DataFrame(
                {"date": days(200), "shop": f"s{number}", "offer": offer * 1, "sales": sales}
            )
        )
    assert error(forecast(tmp_path, pd.concat(frames), 14, family)) < 0.1


def test_a_young_series_takes_its_season_from_its_peers(tmp_path):
    random, months = np.random.default_rng(2), pd.date_range("2015-01-01", periods=54, freq="MS")
    shapes, frames = random.uniform(0.5, 1.5, (2, 12)), []
    for number in range(40):
        sales = 50 * shapes[number % 2][months.month - 1] * random.normal(1, 0.03, 54)
        own = pd.DataFrame(
            {"date": months, "shop": f"s{number}", "kind": "ab"[number % 2], "sales": sales}
        )
        frames.append(own[42 if number < 4 else random.integers(30) :])
    alone, together = (
        forecast(tmp_path / str(peers), pd.concat(frames), 6, "linear_lags", peers=peers)
        for peers in (False, True)
    )
    young = alone["shop"].isin(["s0", "s1", "s2", "s3"]).to_numpy()
    assert error(together[young]) < 0.6 * error(alone[young])


def test_stages_carry_a_cycle_on(tmp_path):
    frame = pd.DataFrame({"date": days(300), "sales": 90 + 40 * np.sin(np.arange(300) / 3.7)})
    assert error(forecast(tmp_path, frame, 24, "linear_lags", stages=8)) < 0.05


@pytest.mark.parametrize("loss", ["metric", "poisson", "tweedie"])
def test_rare_sales_add_up(tmp_path, loss):
    sales = np.random.default_rng(6).poisson(0.25, (40, 150))
    frame = pd.concat(
        pd.DataFrame({"date": days(150), "shop": f"s{n}", "sales": row})
        for n, row in enumerate(sales)
    )
    result = forecast(tmp_path, frame, 10, loss=loss, scaling="size")
    assert result["forecast"].mean() == pytest.approx(0.25, rel=0.2)


def test_a_running_total_does_not_compound_for_ever(tmp_path):
    frame = pd.DataFrame({"date": days(90), "sales": np.round(5 * 1.2 ** np.arange(90))})
    result = forecast(tmp_path, frame, 30, "linear_lags", metric="rmsle", scaling="log")
    last, week_before = frame["sales"][59], frame["sales"][52]
    assert last < result["forecast"].iloc[-1] <= 1.01 * (last + 2 * 30 * (last - week_before) / 7)


def test_a_seasonal_series_among_growing_ones_is_no_running_total(tmp_path):
    months, step = pd.date_range("2015-01-01", periods=84, freq="MS"), np.arange(84)
    season = 300 - 150 * np.cos(2 * np.pi * (step + 1) / 12)
    sales = {"a": 200 + 5 * step, "b": 90 + 2 * step, "c": 400 + 3 * step, "ices": season}
    frame = pd.DataFrame(sales | {"date": months}).melt("date", var_name="item", value_name="sales")
    workspace = Workspace(tmp_path)
    workspace.init(frame, horizon=12)
    workspace.tune(1, models="linear_lags")
    ices = workspace.forecast().query("item == 'ices'")["sales"]
    np.testing.assert_allclose(ices, season[-12:], rtol=0.2)


@pytest.mark.parametrize("loss", ["metric", "tweedie"])
def test_a_history_with_nothing_to_learn_from(tmp_path, loss):
    frame = pd.DataFrame({"date": days(60), "sales": np.where(np.arange(60) == 54, 4, 0)})
    assert forecast(tmp_path, frame, 5, loss=loss)["forecast"].between(0, 4).all()


def test_a_peak_beside_a_level_near_zero_stays_in_bounds(tmp_path):
    random, weeks = np.random.default_rng(8), pd.date_range("2019-01-04", periods=110, freq="7D")
    frames = []
    for number in range(30):
        level = np.where(np.arange(110) < 62, 0.02, 30) * random.random(110)
        spikes = 3000 * (weeks.month == 12) * (weeks.day > 17)
        frames.append(pd.DataFrame({"date": weeks, "shop": f"s{number}", "sales": level + spikes}))
    assert forecast(tmp_path, pd.concat(frames), 20, "profile")["forecast"].max() < 4000


def test_a_forecast_in_logs_does_not_fall_short_of_small_counts(tmp_path):
    random, shops = np.random.default_rng(0), [f"shop {n}" for n in range(20)]
    rows = pd.MultiIndex.from_product([days(200), shops], names=["date", "shop"])
    frame = rows.to_frame(index=False).assign(sales=random.poisson(0.5, len(rows)))
    got = forecast(tmp_path, frame, 7, "linear_lags", scaling="log")
    assert got["forecast"].mean() == pytest.approx(0.5, rel=0.08)


def test_a_final_fit_draws_more_cases_than_a_trial_and_noise_adds_no_features(tmp_path):
    random, sizes = np.random.default_rng(0), []

    def learner(training, params, seed):
        sizes.append(training.features.shape)
        return lambda features: np.zeros(len(features))

    frame = pd.DataFrame(random.normal(size=(400, 200))).add_prefix("x")
    frame = frame.assign(date=days(400), sales=random.poisson(50, 400))
    Workspace(tmp_path).init(frame[:-3], frame[-3:].drop(columns="sales"), target="sales")
    project, (space,) = Project.open(tmp_path), choose_spaces(tmp_path, ["lightgbm_lags"])
    context = FitContext(project.task, project.folds)
    for (problem,) in context.fold_problems(project.folds.folds[0]), context.test_problems(0):
        lag_family(Method(learner), len).predict(problem, space.defaults | {"rows": 40}, 0)
    (trial, width), (final, _) = sizes
    assert trial <= 40 < 90 < final
    assert width < 150
