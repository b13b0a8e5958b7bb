"""Plain patterns that the whole blend must follow, through the API."""

import numpy as np
import pandas as pd
import pytest

from stackbike import Workspace

QUICK = "naive,ets,linear_lags,profile"


def blended(folder, frame, horizon, **flags):
    workspace = Workspace(folder)
    workspace.init(frame, horizon=horizon, **flags)
    workspace.tune(9, models=QUICK, jobs=1)
    return workspace


def shops(table, start="2021-06-07"):
    dates = pd.date_range(start, periods=table.shape[1])
    return pd.concat(
        pd.DataFrame({"date": dates, "shop": f"shop {n}", "sales": row})
        for n, row in enumerate(table)
    )


def test_smape_on_rare_sales_gives_zeros(tmp_path):
    frame = shops(np.random.default_rng(7).poisson(0.15, (20, 200)))
    assert not blended(tmp_path, frame, "10d", metric="smape").forecast(jobs=1)["sales"].any()


def test_by_default_small_counts_add_up_whatever_the_horizon(tmp_path):
    workspace = blended(tmp_path, shops(np.random.default_rng(7).poisson(0.6, (25, 200))), "21d")
    whole, part = (workspace.forecast(horizon, jobs=1)["sales"] for horizon in ("21d", "4d"))
    assert whole.mean() == pytest.approx(0.6, rel=0.07)
    np.testing.assert_allclose(part, whole[: len(part)], rtol=1e-4)


def test_a_random_walk_is_forecast_near_its_last_value(tmp_path):
    walks = 80 * np.exp(np.random.default_rng(9).normal(0, 0.03, (30, 210)).cumsum(axis=1))
    forecast = blended(tmp_path, shops(walks[:, :200]), "10d").forecast(jobs=1)
    table = forecast.pivot(index="shop", columns="date", values="sales")
    ours = table.loc[[f"shop {n}" for n in range(30)]].to_numpy()
    errors = [np.log(values / walks[:, 200:]).std() for values in (ours, walks[:, 199:200])]
    assert errors[0] < 1.05 * errors[1]


def test_a_season_returns_on_its_date_in_a_leap_year(tmp_path):
    dates = pd.date_range("2017-01-01", "2020-04-30")
    noise = np.random.default_rng(4).normal(1, 0.05, (2, len(dates)))
    frame = shops(noise * [60 * dates.month.isin(range(5, 9)), 300 + 0 * dates.day], dates[0])
    forecast = blended(tmp_path, frame, "14d").forecast(jobs=1).query("shop == 'shop 0'")
    assert forecast["sales"].to_numpy() == pytest.approx(60, rel=0.15)


def test_the_blend_is_compared_with_the_best_simple_forecast(tmp_path):
    months = pd.date_range("2014-01-01", periods=72, freq="MS")
    sales = np.random.default_rng(3).poisson(200 * (1.5 + np.sin(months.month)))
    entry = blended(tmp_path, pd.DataFrame({"month": months, "sales": sales}), "6").blend(jobs=1)
    assert entry.record["naive"] == "seasonal naive, 1 year"
    assert entry.record["folds"] == "the last 3 of 4 forward folds"
    assert entry.cv < entry.record["naive_cv"]
