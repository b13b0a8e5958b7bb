import numpy as np
import pandas as pd
import pytest
from known_sales import WEEKDAYS, Case, dates, days_after, miss, peaks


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
    # Only 2016 has a Christmas Day that tells which end of its week a Sunday is.
    name = "week_start" if step == "W-SUN" and not to_start and first > "2016" else "date"
    rows = Case(tmp_path, time, mean, 12, time_name=name, country="US").forecast()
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


def test_a_payday_that_moves_off_the_weekend(tmp_path):
    time = dates("2020-01-01", "2023-09-30")
    paid = time.isin([pd.offsets.BDay().rollback(day) for day in time[time.day == 20]])
    assert miss(peaks(Case(tmp_path, time, np.where(paid, 400.0, 150), 150).forecast())) < 0.1


def test_each_series_keeps_the_feasts_of_its_own_country(tmp_path):
    time = dates("2018-01-01", "2022-05-20")
    feasts = {"Egypt": ("EG", "Fitr"), "China": ("CN", "Chinese New Year (Spring")}
    offsets = {land: days_after(time, *feast) for land, feast in feasts.items()}
    means = {land: np.where((x > -15) & (x < -3), 500.0, 200) for land, x in offsets.items()}
    case = Case(tmp_path, time, means, 140, country=["Egypt=EG", "China=CN"])
    assert miss(peaks(case.forecast())) < 0.1
