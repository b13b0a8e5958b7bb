import numpy as np
import pandas as pd
import pytest
from known_sales import WEEKDAYS, Case, dates, miss

from stackbike import Workspace
from stackbike.models.structural import baseline


@pytest.mark.parametrize(
    ("step", "first", "steps"),
    [
        ("D", "2019-03-01", 300),
        ("D", "2021-06-01", 300),
        ("W", "2020-01-01", 44),
        ("MS", "2020-09-01", 10),
    ],
)
def test_a_seasonal_product_comes_back_and_goes_off_again(tmp_path, step, first, steps):
    time = dates(first, "2023-06-30", step)
    means = {"sledges": 80.0 * time.month.isin([11, 12, 1, 2]), "milk": 300.0}
    sledges = Case(tmp_path, time, means, steps).forecast().query("item == 'sledges'")
    assert miss(sledges) < 0.2


def test_a_works_holiday_of_one_month_comes_round(tmp_path):
    time = dates("2019-01-01", "2022-12-01", "MS")
    rows = Case(tmp_path, time, 900.0 * (time.month != 8), 12).forecast()
    assert miss(rows) < 0.08
    assert rows["forecast"].iloc[7] == 0


@pytest.mark.parametrize("stops", ["2022-09-10", "2021-10-01", "2021-01-20"])
@pytest.mark.parametrize("seasonal", [False, True])
def test_a_product_that_was_dropped_stays_at_zero(tmp_path, stops, seasonal):
    time = dates("2018-01-01", "2023-06-30")
    sold = (time < stops) & (time.month.isin(range(5, 12)) | (not seasonal))
    rows = Case(tmp_path, time, {"old": 60.0 * sold, "milk": 300.0}, 120).forecast()
    assert rows.query("item == 'old'")["forecast"].max() == 0


@pytest.mark.parametrize("states", [(1, 0), (0, 1), ("trading", "refit")])
def test_a_plan_decides_who_is_closed_under_any_name(tmp_path, states):
    time, day = dates("2022-01-01", "2022-10-27"), np.arange(300)
    shut = {"back": (day > 220) & (day < 283), "away": day > 289, "odd days": day % 17 == 0}
    means = {item: 400 * WEEKDAYS[time.day_of_week] * ~off for item, off in shut.items()}
    known = {item: {"zustand": np.where(off, *states[::-1])} for item, off in shut.items()}
    case = Case(tmp_path, time, means, 21, known=known)
    rows = case.forecast()
    assert (rows["forecast"] == 0).equals(rows["mean"] == 0)
    assert miss(rows) < 0.06
    assert case.adjustments().ordinary.demand.min() > 0


def test_an_item_without_a_price_is_off_sale_until_it_has_one_again(tmp_path):
    time, day = dates("2022-01-01", "2022-10-27"), np.arange(300)
    off = {"back": (day > 220) & (day < 290), "gone": day > 260, "milk": day < 0}
    prices = {item: {"price": np.where(gone, np.nan, 2 + day % 20)} for item, gone in off.items()}
    prices["milk"]["price"][-21:] = np.nan  # only unknown
    means = {item: 400.0 * ~gone for item, gone in off.items()}
    rows = Case(tmp_path, time, means, 21, known=prices).forecast()
    assert (rows["forecast"] == 0).equals(rows["mean"] == 0)
    assert miss(rows) < 0.06


def test_a_price_that_is_blank_on_every_closed_day_leaves_those_days_closed(tmp_path):
    time = dates("2022-01-01", "2022-10-27")
    sunday, price = time.day_of_week == 6, 2 + np.arange(300) % 20
    known = {"only": {"price": np.where(sunday, np.nan, price)}}
    assert miss(Case(tmp_path, time, 400.0 * ~sunday, 21, known=known).forecast()) < 0.06


def test_a_dropped_item_gets_no_price_in_a_forecast_that_would_bring_it_back(tmp_path):
    time, day = dates("2022-01-01", "2022-10-27"), np.arange(300)
    price = {"old": np.where(day > 240, np.nan, 2 + day // 20), "milk": 2.0 + day // 20}
    known = {item: {"price": values} for item, values in price.items()}
    Case(tmp_path, time, {"old": 400.0 * (day <= 240), "milk": 300.0}, 21, known=known)
    workspace = Workspace(tmp_path)
    workspace.tune(1, models="profile")
    sales = workspace.forecast(horizon="14d").groupby("item")["sales"].mean()
    assert sales.to_dict() == {"milk": pytest.approx(300, rel=0.05), "old": 0}


def test_a_label_that_only_happens_to_fall_in_a_closure_closes_nothing(tmp_path):
    time = dates("2021-02-01", "2022-03-31")
    mean = 200.0 * ((time < "2021-02-20") | (time > "2021-04-20"))
    known = {"only": {"range": "r" + time.month_name()}}
    assert miss(Case(tmp_path, time, mean, 31, known=known).forecast()) < 0.15


@pytest.mark.parametrize(("step", "count", "rate"), [("D", 800, 0.03), ("MS", 48, 0.15)])
def test_slow_sellers_are_not_taken_for_closed(tmp_path, step, count, rate):
    sales = np.random.default_rng(0).poisson(rate, (40, count))
    time = pd.date_range("2019-01-01", periods=count, freq=step)
    case = Case(tmp_path, time, {f"part {n}": row for n, row in enumerate(sales)}, 6, noise=0)
    adjustments = case.adjustments()
    assert not adjustments.closed.any()
    assert len(adjustments.ordinary.demand) == len(case.task.train)


def test_with_the_adjustments_off_no_baseline_is_fitted(tmp_path, monkeypatch):
    time = dates("2022-01-01", "2022-06-30")
    case = Case(tmp_path, time, 50.0 * (time.month < 5), 10, country="US")
    monkeypatch.setattr(baseline, "Grid", None)
    adjustments = case.adjustments(events=False, holidays=False, closures=False)
    assert len(adjustments.ordinary.demand) == len(case.task.train)
    assert not adjustments.closed.any()
    assert case.adjustments(events=False, holidays=False).closed.all()
