import numpy as np
import pandas as pd
import pytest
from known_sales import MONTHS, WEEKDAYS, Case, dates, miss
from numpy.lib.stride_tricks import sliding_window_view

from stackbike.models.structural.estimators import running_medians


@pytest.mark.parametrize("others", [0, 5])
def test_two_years_of_months_give_a_season(tmp_path, others):
    time = dates("2014-04-01", "2017-03-01", "MS")
    means = {f"s{n}": 700 * np.roll(MONTHS, 2 * n)[time.month - 1] for n in range(1 + others)}
    assert miss(Case(tmp_path, time, means, 12, noise=0.03).forecast()) < 0.07


@pytest.mark.parametrize("history", [290, 390, 480])
def test_a_strong_season_needs_no_repeat(tmp_path, history):
    time = pd.date_range("2021-05-01", periods=history + 100)
    season = 1 + 0.45 * np.cos(2 * np.pi * (time.day_of_year - 200) / 365.25)
    mean = 250 * season * WEEKDAYS[time.day_of_week]
    assert miss(Case(tmp_path, time, mean, 100).forecast()) < 0.13


@pytest.mark.parametrize(
    ("step", "count", "factor"), [("MS", 53, 0.3), ("W", 90, 3), ("D", 200, 0.1)]
)
def test_one_odd_last_value_is_mended_for_every_model(tmp_path, step, count, factor):
    time = pd.date_range("2018-01-01", periods=count, freq=step)
    usual = 800 * MONTHS[time.month - 1] if step == "MS" else np.full(count, 800.0)
    case = Case(tmp_path, time, usual * np.where(np.arange(count) == count - 7, factor, 1), 6)
    assert miss(case.forecast(width=3)) < 0.1
    assert case.adjustments().ordinary.demand[-1] == pytest.approx(usual[-7], rel=0.2)


@pytest.mark.parametrize("first", ["2018-01-01", "2020-01-01"])
def test_a_spike_at_the_end_of_the_year_is_no_new_level(tmp_path, first):
    time = dates(first, "2021-03-31")
    mean = np.where((time.month == 12) & (time.day > 24), 500.0, 200)
    assert miss(Case(tmp_path, time, mean, 90).forecast(width=7, trend=0.5)) < 0.08


def test_a_running_total_goes_on_at_its_recent_pace(tmp_path):
    time, day = dates("2021-01-01", "2021-04-10"), np.arange(100)
    means = {f"land {n}": np.floor(9e4 / (1 + np.exp((50 + 3 * n - day) / 6))) for n in range(4)}
    rows = Case(tmp_path, time, means, 30, noise=0).forecast(width=7, trend=1)
    assert (rows["forecast"] / rows["mean"]).between(0.7, 2).all()


@pytest.mark.parametrize("numbered", [False, True])
def test_a_straight_decline_goes_on(tmp_path, numbered):
    time = np.arange(1, 151) if numbered else pd.date_range("2020-01-05", periods=150, freq="W")
    case = Case(tmp_path, time, 980 - 6.0 * np.arange(150), 20, 0.03, time_name="week")
    assert miss(case.forecast(trend=1)) < 0.12


def test_a_rows_forecast_does_not_depend_on_the_horizon(tmp_path):
    time = dates("2020-01-01", "2023-12-31")
    walks = 200 * np.exp(np.random.default_rng(3).normal(0, 0.03, (3, len(time))).cumsum(axis=1))
    walks *= WEEKDAYS[time.day_of_week] * np.where(time.day == 1, 2, 1)

    def first_days(cut):
        means = {f"s{n}": walk[: len(time) - cut] for n, walk in enumerate(walks)}
        case = Case(tmp_path / str(cut), time[: len(time) - cut], means, 400 - cut, 0, country="DE")
        return case.forecast(trend=0.5).groupby("item")["forecast"].head(5).to_numpy()

    np.testing.assert_allclose(first_days(395), first_days(0), rtol=1e-4)


def test_hundreds_of_noise_columns_do_little_harm(tmp_path):
    time = pd.date_range("2022-01-01", periods=330)
    columns = {f"x{n}": x for n, x in enumerate(np.random.default_rng(5).normal(size=(300, 330)))}
    mean = 100 * np.exp(0.3 * columns["x211"] - 0.15 * columns["x40"])
    assert miss(Case(tmp_path, time, mean, 30, known={"only": columns}).forecast()) < 0.05


def test_numbered_periods_keep_their_own_cycle(tmp_path):
    time = np.arange(1, 131)
    case = Case(tmp_path, time, 400 * MONTHS[time % 9], 18, time_name="period")
    assert miss(case.forecast()) < 0.05


def test_running_medians_mirror_each_series_alone_however_short():
    series = [np.random.default_rng(n).normal(size=n) for n in (1, 40, 2, 3, 7, 8, 15, 1)]
    expected = [
        np.median(sliding_window_view(np.pad(own, 7, "reflect"), 15), axis=1) for own in series
    ]
    found = running_medians(np.concatenate(series), np.array([*map(len, series)]), 15)
    np.testing.assert_array_equal(found, np.concatenate(expected))
