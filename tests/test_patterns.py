"""Patterns that a person sees at a glance, forecast by the baseline with its adjustments."""

import holidays
import numpy as np
import pandas as pd
import pytest
from cities import fit_and_predict

from stackbike import Workspace
from stackbike.execution.context import FitContext
from stackbike.models.structural import baseline
from stackbike.models.structural.adjustments import adjust
from stackbike.task.loading import load_task

WEEKDAYS = np.array([0.9, 0.9, 1, 1, 1.1, 1.4, 0.8])
MONTHS = np.array([1.6, 0.8, 0.8, 0.9, 1, 1.3, 1.4, 0.6, 1, 1, 0.9, 1.1])


class Case:
    """Noisy sales around known means, with the last `steps` held out."""

    def __init__(
        self, folder, time, means, steps, noise=0.05, known=None, time_name="date", **flags
    ):
        means = means if isinstance(means, dict) else {"only": means}
        random = np.random.default_rng(7)
        rows = pd.concat(
            pd.DataFrame(
                {time_name: time, "item": item, "mean": mean} | (known or {}).get(item, {})
            )
            for item, mean in means.items()
        ).reset_index(drop=True)
        rows["sales"] = rows["mean"] * random.lognormal(0, noise, len(rows))
        later = rows[time_name] >= time[-steps]
        self.folder, self.rows = folder, rows[later].rename(columns={time_name: "date"})
        given = rows.drop(columns="mean")
        roles = {"time": time_name, "target": "sales", "series": ["item"], "metric": "rmsle"}
        Workspace(folder).init(given[~later], given[later].drop(columns="sales"), **roles | flags)
        self.task = load_task(folder)

    def forecast(self, **params):
        forecast = fit_and_predict(self.task, self.folder, **params)
        return self.rows.assign(forecast=forecast[self.task.layout.order])

    def adjustments(self, **params):
        return adjust(FitContext(self.task).test_problems(0)[0], params)


def miss(rows):
    return (rows["forecast"] - rows["mean"]).abs().sum() / rows["mean"].sum()


def peaks(rows):
    usual = rows.groupby("item")["mean"].transform("median")
    return rows[~(rows["mean"] / usual).between(0.68, 1.45)]


def dates(first, last, step="D"):
    return pd.date_range(first, last, freq=step)


def days_after(time, country, name):
    """From the nearest first day of a feast."""
    calendar = holidays.country_holidays(country, years=range(2010, 2026), language="en_US")
    days = pd.Series(pd.to_datetime(sorted(calendar.get_named(name))))
    firsts = days[~(days.diff() < pd.Timedelta(days=30))].to_numpy()
    gaps = (time.to_numpy()[:, None] - firsts) / np.timedelta64(1, "D")
    return gaps[np.arange(len(time)), np.abs(gaps).argmin(axis=1)]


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


def test_with_both_adjustments_off_no_baseline_is_fitted(tmp_path, monkeypatch):
    time = dates("2022-01-01", "2022-06-30")
    case = Case(tmp_path, time, 50.0 * (time.month < 5), 10, country="US")
    monkeypatch.setattr(baseline, "Grid", None)
    adjustments = case.adjustments(events=False, closures=False)
    assert len(adjustments.ordinary.demand) == len(case.task.train)
    assert not adjustments.closed.any()
    assert case.adjustments(events=False).closed.all()


@pytest.mark.parametrize("first", ["2018-01-01", "2021-01-01"])
def test_a_date_peaks_in_the_series_that_it_peaked_in_before(tmp_path, first):
    time = dates(first, "2023-11-15")
    usual, date = 150 * WEEKDAYS[time.day_of_week], (time.month == 10) & (time.day == 31)
    means = {"pumpkins": usual * np.where(date, 6, 1), "sweets": usual * np.where(date, 2.5, 1)}
    rows = Case(tmp_path, time, means | {"soap": usual}, 30).forecast()
    for _, own in rows[rows["date"] == "2023-10-31"].groupby("item"):
        assert miss(own) < 0.15


def test_a_weak_peak_is_found_where_many_series_share_it(tmp_path):
    time = dates("2020-01-01", "2022-11-20")
    mean = np.where((time.month == 11) & (time.day == 11), 150.0, 100)
    rows = Case(tmp_path, time, {f"s{n}": mean for n in range(30)}, 20, noise=0.3).forecast()
    assert miss(peaks(rows)) < 0.15


@pytest.mark.parametrize(
    "payday",
    [
        pytest.param(lambda time: time.day == 25, id="the 25th"),
        pytest.param(lambda time: time.is_month_end, id="the last day"),
        pytest.param(
            lambda time: time.isin(dates(time[0], time[-1], "BME")), id="the last weekday"
        ),
    ],
)
def test_paydays(tmp_path, payday):
    time = dates("2022-03-01", "2023-05-10")
    mean = 90 * WEEKDAYS[time.day_of_week] * np.where(payday(time), 2.5, 1)
    rows = Case(tmp_path, time, mean, 80).forecast()
    assert miss(peaks(rows)) < 0.1
    assert miss(rows) < 0.06


@pytest.mark.parametrize(
    ("country", "name", "span", "factor", "first", "last"),
    [
        ("EG", "Fitr", (-29, -1), 1.6, "2019-01-01", "2022-05-20"),
        ("CN", "Chinese New Year (Spring", (-3, 12), 0.4, "2017-06-01", "2022-03-01"),
        ("NO", "Easter Sunday", (-12, -4), 2, "2019-01-01", "2022-05-01"),
        ("US", "Thanksgiving", (-3, -2), 2, "2016-01-01", "2019-12-10"),
    ],
)
@pytest.mark.parametrize("noise", [0.05, 0.12])
def test_the_days_around_a_moving_feast(tmp_path, country, name, span, factor, first, last, noise):
    time = dates(first, last)
    offset = days_after(time, country, name)
    mean = np.where((offset >= span[0]) & (offset <= span[1]), 200 * factor, 200.0)
    rows = Case(tmp_path, time, mean, 70, noise, country=country).forecast()
    assert miss(peaks(rows)) < 0.1 + noise
    assert miss(rows) < 0.05 + noise / 2


@pytest.mark.parametrize(
    ("step", "to_start"), [("W-MON", 0), ("W-FRI", 6), ("W-SUN", 6), ("W-SUN", 0)]
)
@pytest.mark.parametrize("first", ["2015-02-01", "2020-02-01", "2021-02-01"])
def test_the_weeks_around_christmas(tmp_path, step, to_start, first):
    time = dates(first, "2023-01-31", step)
    start = days_after(time - pd.Timedelta(days=to_start), "US", "Christmas")
    week = np.ceil(start / 7)
    mean = 500 * np.select([week == -1, week == 0], [2.2, 0.6], 1)
    rows = Case(tmp_path, time, mean, 12, country="US").forecast()
    assert miss(peaks(rows)) < 0.2


def test_a_dates_week_peaks_without_a_calendar(tmp_path):
    time = dates("2015-01-01", "2023-03-31", "W-MON")
    holds = (time.month == 2) & time.day.isin(range(8, 15))
    assert miss(peaks(Case(tmp_path, time, np.where(holds, 900.0, 300), 12).forecast())) < 0.15


@pytest.mark.parametrize(("step", "steps"), [("MS", 12), ("QS", 4)])
def test_easter_takes_its_month_along(tmp_path, step, steps):
    day = dates("2010-01-01", "2024-12-31")
    offset = days_after(day, "NO", "Easter Sunday")
    daily = pd.Series(np.where((offset >= -7) & (offset <= 0), 40.0, 10), day)
    mean = daily.resample(step).sum()
    rows = Case(tmp_path, mean.index, mean.to_numpy(), steps, noise=0.02, country="NO").forecast()
    assert (rows["forecast"] / rows["mean"]).between(0.92, 1.08).all()


@pytest.mark.parametrize(
    ("step", "count"),
    [
        (
            "D",
            1,
        ),
        ("D", 12),
        ("W", 1),
        ("W", 30),
        ("MS", 30),
    ],
)
def test_noise_yields_next_to_no_peaks(tmp_path, step, count):
    time = dates("2016-01-01" if step == "MS" else "2020-01-01", "2023-12-31", step)
    means = {f"s{n}": 100.0 for n in range(count)}
    case = Case(tmp_path, time, means, len(time) // 4, noise=0.2, country="FR")
    assert np.sqrt(np.mean(case.adjustments().effect ** 2)) < 0.03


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


def test_a_spike_that_ends_every_year_is_no_new_level(tmp_path):
    time = dates("2018-01-01", "2021-03-31")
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
