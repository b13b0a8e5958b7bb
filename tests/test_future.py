"""Without a test file: which rows are forecast, and what covariates they get."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from task_files import save

from stackbike.errors import StackbikeError
from stackbike.task.loading import load_task
from stackbike.workflows.init import initialise

DAYS = pd.date_range("2021-03-01", periods=800)
MONTHS = pd.date_range("2017-01-01", periods=70, freq="MS")


def sales(**times):
    frame = pd.concat(pd.DataFrame({"day": t, "depot": name}) for name, t in times.items())
    sold = np.random.default_rng(3).poisson(60, len(frame))
    return frame.assign(sold=sold).reset_index(drop=True)


def load(folder, frame, **flags):
    series = ["depot"] * (frame.depot.nunique() > 1)
    return initialise(save(folder, frame), targets=["sold"], series=series, **flags).task


def ahead(task, series=0):
    return list(task.test.time[task.test.series == series])


@pytest.mark.parametrize(
    "time",
    [
        pd.date_range("2016", periods=70, freq="BME"),
        pd.date_range("2016", periods=70, freq="BMS"),
        pd.date_range("2006", periods=70, freq="BQE"),
        pd.date_range("2016", periods=70, freq="WOM-2TUE"),
        pd.date_range("2016", periods=70, freq=pd.offsets.LastWeekOfMonth(weekday=4)),
        pd.date_range("2016", periods=70, freq="SME"),
        pd.date_range("2016-01-01 09:00", periods=70, freq="SMS-16"),
        pd.DatetimeIndex([MONTHS[0].replace(day=30) + pd.DateOffset(months=n) for n in range(70)]),
        (MONTHS + pd.Timedelta(days=25)) - pd.offsets.BDay(),
        DAYS[DAYS.day_of_week.isin([0, 3])],
        DAYS[DAYS.day_of_week < 6],
    ],
)
def test_future_dates_follow_the_rule_of_the_history(tmp_path, time):
    task = load(tmp_path, sales(one=time[:-20]), horizon=20)
    assert ahead(task) == list(time[-20:])


def test_each_series_keeps_its_own_weekday_or_day_of_the_month(tmp_path):
    for times in ([DAYS[::7], DAYS[4::7]], [MONTHS, MONTHS + pd.Timedelta(days=19)]):
        task = load(tmp_path, sales(a=times[0][:60], b=times[1][:60]), horizon=5)
        assert [ahead(task, 0), ahead(task, 1)] == [list(time[60:65]) for time in times]


def test_each_weekday_and_series_keeps_its_opening_hours(tmp_path):
    hours = pd.date_range("2024-04-01", "2024-05-26 23:30", freq="30min")
    clock, weekday = hours.hour + hours.minute / 60, hours.day_of_week
    main = hours[(clock >= 8.5) & (clock < np.where(weekday == 5, 13, 19)) & (weekday < 6)]
    kiosk = main[main.day_of_week != 2]
    past = {"a": main[main < "2024-05-20"], "b": kiosk[kiosk < "2024-05-20"]}
    task = load(tmp_path, sales(**past))
    assert ahead(task, 0) == list(main[main >= "2024-05-20"])
    assert ahead(task, 1) == list(kiosk[kiosk >= "2024-05-20"])


def test_a_series_that_ended_is_named_but_a_late_or_seasonal_one_goes_on(tmp_path):
    summers = DAYS[DAYS.month.isin([6, 7, 8])]
    frame = sales(busy=DAYS, gone=DAYS[:500], late=DAYS[:-3], summer=summers)
    frame["offer"] = frame.sold % 2
    task = load(tmp_path, frame, known=["offer"])
    assert [len(ahead(task, series)) for series in range(4)] == [7, 0, 7, 7]
    assert ahead(task, 2) == ahead(task, 0)
    assert "ended long ago: depot 'gone' (2022-07-13)." in task.notes[0]
    plan = pd.DataFrame({"day": ahead(task), "depot": "gone", "offer": 1})
    assert len(ahead(load_task(tmp_path, covariates=plan), 1)) == 7


def test_a_collection_with_no_common_end_is_forecast_from_each_end(tmp_path):
    lengths = [30, 38, 38, 47, 55, 66]
    task = load(tmp_path, sales(**{f"s{n}": MONTHS[:m] for n, m in enumerate(lengths)}), horizon=3)
    assert [ahead(task, n) for n in range(6)] == [list(MONTHS[m : m + 3]) for m in lengths]


@pytest.mark.parametrize(
    ("step", "count", "rows"),
    [
        ("min", 600, 60),
        ("h", 400, 168),
        ("B", 90, 5),
        ("W", 90, 12),
        ("MS", 90, 12),
        ("MS", 20, 5),
        ("QS", 90, 4),
        ("YS", 40, 6),
    ],
)
def test_the_default_horizon_suits_the_step(tmp_path, step, count, rows):
    assert (
        len(load(tmp_path, sales(one=pd.date_range("1980", periods=count, freq=step))).test) == rows
    )


def test_covariates_left_out_keep_their_level_unless_they_are_seasonal(tmp_path):
    day, random = np.arange(len(DAYS)), np.random.default_rng(1)
    frame = sales(one=DAYS).assign(
        fee=np.select([day < 300, day < 796], [2.0, 2.4], 3.1),
        cost=10 + day / 50 + random.normal(0, 1, len(day)),
        offer=((day % 23 < 3) | (day > 797)).astype(int),
        lake=np.cos(2 * np.pi * day / 365.25) + random.normal(0, 0.05, len(day)),
    )
    task = load(tmp_path, frame, known=["fee", "cost", "offer", "lake"], horizon="120d")
    future = task.test.covariates
    assert (future.fee == 3.1).all()
    assert (future.offer == 0).all()
    assert np.allclose(future.cost, 26, atol=1)
    assert np.allclose(future.lake, np.cos(2 * np.pi * np.arange(800, 920) / 365.25), atol=0.2)
    assert "Kept at their recent level: 'cost', 'fee', 'offer'." in task.notes


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({"depot": ["a", "a"], "fee": [1, 2]}, "line 3: fee is '2', but line 2 .*Keep one"),
        ({"fee": [1, 2]}, "Add the series column 'depot'"),
        ({"site": ["b"], "fee": [1]}, "no column 'depot', but its 'site'"),
        ({"depot": ["a"], "fee": ["€1"]}, r"in \$ in train.csv, but in €"),
    ],
)
def test_a_plan_that_could_mean_two_things_is_refused(tmp_path, plan, message):
    frame = sales(a=DAYS[:50], b=DAYS[:50])
    load(tmp_path, frame.assign(fee="$" + (frame.sold % 4).astype(str)), known=["fee"])
    with pytest.raises(StackbikeError, match=message):
        load_task(tmp_path, covariates=pd.DataFrame(plan).assign(day=DAYS[50]))


@pytest.mark.parametrize(("time", "price"), [(DAYS, 1), (DAYS[::7], 4.99), (MONTHS, 1)])
def test_a_log_without_zero_rows_asks_what_absence_means(cli, tmp_path, time, price):
    full = sales(a=time, b=time)
    full["sold"] = np.random.default_rng(0).poisson(0.9, len(full)) * price
    full.loc[full.day.isin(time[[0, -1]]), "sold"] = price
    save(tmp_path, full[full.sold > 0])
    assert "fill_absent" in cli("init", fails=True).stderr
    cli("init", "--no-fill-absent")
    cli("init", "--metric", "mae")
    task = load_task(tmp_path)
    filled = load_task(tmp_path, settings=replace(task.settings, fill_absent=True))
    expected = full.sort_values(["day", "depot"])
    assert list(filled.train.time) == list(expected.day)
    assert np.allclose(filled.targets[:, 0], expected.sold)


def test_a_log_with_a_test_file_runs_unaided(tmp_path):
    frame = sales(a=DAYS).sample(frac=0.3, random_state=0).sort_index()
    task = initialise(save(tmp_path, frame[:-9], frame[-9:].drop(columns="sold"))).task
    assert len(task.train) == len(frame) - 9


@pytest.mark.parametrize(
    "kept",
    [
        ~DAYS.day_of_week.isin([0, 2, 4]),
        ~DAYS.month.isin([1, 2, 8, 12]),
        np.random.default_rng(0).random(len(DAYS)) < 0.75,
    ],
    ids=["closed days", "closed months", "lost readings"],
)
def test_ordinary_gaps_are_no_sparse_log(tmp_path, kept):
    assert len(load(tmp_path, sales(a=DAYS[kept], b=DAYS)).train) == kept.sum() + len(DAYS)
