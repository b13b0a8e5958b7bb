"""Side tables, samples and periods that are easy to read wrongly without noticing."""

import pickle

import numpy as np
import pandas as pd
import pytest
from test_competitions import DAYS, IDS, assert_right_rows, download, panel, parts, shuffled

from stackbike import Workspace
from stackbike.errors import StackbikeError
from stackbike.task.loading import load_task
from stackbike.task.submission import render
from stackbike.workflows.init import initialise


def history(**columns):
    frame = pd.DataFrame(columns)
    return frame.assign(sold=np.random.default_rng(0).poisson(30, len(frame)))


def brought(folder, name, train, **sides):
    """A side table's column, by the train file's times."""
    task = initialise(download(folder, train=train, **sides), known=[name]).task
    return pd.Series(task.train.covariates[name].to_numpy(), task.train.time)


def test_a_test_file_that_numbers_its_rows_afresh_gets_no_train_values(tmp_path):
    train, test = (part.assign(id=np.arange(len(part))) for part in parts(panel()))
    extra = [part[["id"]].assign(price=part.day.dt.day + 0.5) for part in (train, test)]
    download(tmp_path, train=train, test=test, extra_train=extra[0], extra_test=extra[1])
    rows = initialise(tmp_path).task.test
    assert rows.covariates.price.tolist() == list(pd.DatetimeIndex(rows.time).day + 0.5)


@pytest.mark.parametrize("has_test", [True, False])
def test_a_log_of_the_past_is_no_covariate_but_a_schedule_is(tmp_path, has_test):
    train, test = parts(panel())
    log = train[["day", "depot"]].drop_duplicates().sample(15, random_state=0)
    download(
        tmp_path, train=train, stockouts=log, promotions=log, **{"test": test} if has_test else {}
    )
    settings = initialise(tmp_path).settings
    assert (settings.covariates, settings.past_covariates) == (("promotions",), ("stockouts",))


def test_a_week_or_quarter_may_be_dated_by_its_end(tmp_path):
    train = history(day=pd.date_range("2021-01-04", periods=400))
    fuel = pd.DataFrame({"week_ending": pd.date_range("2021-01-10", periods=60, freq="7D")})
    growth = pd.DataFrame({"date": pd.date_range("2021-03-31", periods=6, freq="QE")})
    sides = {
        "fuel": fuel.assign(fuel=fuel.index + 0.5),
        "gdp": growth.assign(gdp=growth.index + 0.5),
    }
    assert brought(tmp_path, "fuel", train, **sides)[:8].tolist() == [0.5] * 7 + [1.5]
    assert brought(tmp_path, "gdp", train)["2021-03-31":"2021-04-01"].tolist() == [0.5, 1.5]


def test_a_side_table_of_labelled_months(tmp_path):
    index = pd.DataFrame({"month": ["Aug-21", "Sep-21", "Oct-21"], "cpi": [1.5, 2.5, 3.5]})
    found = brought(tmp_path, "cpi", history(day=DAYS), index=index)
    assert found["2021-08-31":"2021-09-01"].tolist() == [1.5, 2.5]


@pytest.mark.parametrize(("first", "mean"), [("2021-01-04", 7), ("2021-01-08", 5)])
def test_finer_rows_are_averaged_over_each_step(tmp_path, first, mean):
    train = history(week=pd.date_range(first, periods=30, freq="7D"))
    days = pd.DataFrame({"date": pd.date_range("2021-01-01", periods=300)})
    sides = {"weather": days.assign(temp=days.index + 1), "fairs": days.iloc[[12, 40, 96, 131]]}
    assert brought(tmp_path, "temp", train, **sides)[:2].tolist() == [mean, mean + 7]
    assert brought(tmp_path, "fairs", train).sum() == 4


def test_rows_that_hold_from_a_date_on_are_not_taken_for_single_days(tmp_path):
    prices = pd.DataFrame({"valid_from": DAYS[[0, 9, 31]], "price": [1.5, 1.7, 1.9]})
    found = initialise(download(tmp_path, train=history(day=DAYS), prices=prices))
    assert not found.settings.joins and "a row for each date" in found.joins[0]


def test_outcomes_on_the_rows_of_a_plan_are_no_covariates(tmp_path):
    frame = history(day=DAYS, price=np.arange(50) % 7 + np.arange(50) / 90)
    frame = frame.assign(margin=frame.sold * frame.price, customers=frame.sold + frame.index % 5)
    frame.loc[45:, ["sold", "margin"]] = np.nan, 0
    assert initialise(download(tmp_path, train=frame), targets=["sold"]).settings.covariates == (
        "price",
    )


def test_the_total_of_a_wide_row_is_no_feature(tmp_path):
    wide = panel(goods=[1]).pivot(index="depot", columns="day", values="sold").rename(columns=str)
    download(tmp_path, train=wide.assign(Total=wide.sum(axis=1)).reset_index())
    assert list(initialise(tmp_path).roles) == ["depot", "date", "value"]


def test_each_target_goes_to_the_sample_column_that_is_named_after_it(tmp_path):
    frame = history(day=DAYS, lost=np.arange(50) % 4)
    test = frame[40:][["day"]]
    download(tmp_path, train=frame[:40], test=test, submission=test.assign(p_lost=0, p_sold=0))
    task = initialise(tmp_path, targets=["sold", "lost"]).task
    assert render(task, np.tile([30, 1], (10, 1))).iloc[0, 1:].tolist() == [1, 30]


def test_a_sample_that_is_the_test_may_start_with_its_target(tmp_path):
    train, test = parts(panel())
    download(tmp_path, train=train, submission=test.assign(sold=0)[["sold", *test]])
    task = initialise(tmp_path).task
    assert (task.settings.targets, len(task.test)) == (("sold",), len(test))


def test_a_sample_may_name_the_train_files_blank_rows(tmp_path):
    frame = pd.concat(parts(panel())).assign(id=lambda rows: rows.index * 3)
    asked = shuffled(frame[frame.sold.isna()])
    initialise(download(tmp_path, train=frame, submission=asked[["id"]].assign(sold=0)))
    assert_right_rows(load_task(tmp_path), asked)


def test_settings_that_match_no_ids_stop_only_submissions(tmp_path):
    train, test = parts(panel())
    sample = pd.DataFrame({"Id": [f"x{n * 31 % 97}" for n in range(len(test))], "sold": 0})
    workspace = Workspace(download(tmp_path, train=train, test=test, submission=sample))
    assert_right_rows(workspace.init(id_format="{line}").task, test)
    workspace.tune(1, models="profile", jobs=1)
    entry, path = workspace.blend(jobs=1), tmp_path / "stackbike.toml"
    path.write_text(path.read_text().replace('id_format = "{line}"', ""))
    assert workspace.status().trials["complete"] == 1 and workspace.report().path.exists()
    for action in (lambda: workspace.blend(jobs=1), lambda: workspace.check(entry.path)):
        with pytest.raises(StackbikeError, match="in one order"):
            action()


MONTHS = pd.date_range("2019-01-01", periods=36, freq="MS")
WEEKS = pd.date_range("2019-01-07", periods=103, freq="7D").isocalendar()
LABELS = {
    "2022Q1": {"quarter": MONTHS[::3].to_period("Q").astype(str)},
    "Jan-22": {"month": MONTHS.strftime("%b-%y")},
    "JANUARY 2022": {"month": MONTHS.strftime("%B %Y").str.upper()},
    "202201": {"month": MONTHS.strftime("%Y%m")},
    "2020": {"year": range(2000, 2020)},
    "2012/13": {"year": [f"{year}/{year - 1999:02}" for year in range(2001, 2012)]},
    "2020-12-28,2020,53": {"year": WEEKS.year.array, "week": WEEKS.week.array},
    "2021-01-06,2021,1": {"year": np.repeat([2019, 2020], 53), "week": [*range(53)] * 2},
}


@pytest.mark.parametrize("following", LABELS)
def test_a_forecast_labels_periods_as_the_history_does(tmp_path, following):
    task = initialise(download(tmp_path, train=history(**LABELS[following]))).task
    assert ",".join(pickle.loads(pickle.dumps(task)).layout.ids.iloc[0]) == following


def test_months_of_fiscal_years_are_not_put_out_of_order(tmp_path):
    train = history(year=MONTHS.year + (MONTHS.month > 3), month=MONTHS.strftime("%b"))
    with pytest.raises(StackbikeError, match=r"line 14.*fiscal"):
        initialise(download(tmp_path, train=train))


def test_stamps_that_come_a_little_late_keep_their_step(tmp_path):
    late = pd.to_timedelta(np.random.default_rng(0).integers(0, 50, 400), "s")
    train = history(time=pd.date_range("2021-03-01", periods=400, freq="h") + late)
    assert str(initialise(download(tmp_path, train=train)).task.frequency) == "hour"


def test_a_workbook_neither_displaces_a_csv_nor_goes_unmentioned(tmp_path):
    download(tmp_path, shop=history(day=DAYS))
    for name in ("shop", "budget"):
        history(day=DAYS[:20]).to_excel(tmp_path / f"data/{name}.xlsx", index=False)
    found = initialise(tmp_path)
    assert len(found.task.train) == 50 and "shop.xlsx is not read" in str(found)


def by_depot(task, values):
    """Train values, with a row for each day and a column for each depot."""
    keys = [task.train.time, task.static.depot.to_numpy()[task.train.series]]
    return pd.Series(np.asarray(values)).groupby(keys).max().unstack()


def test_a_local_holiday_holds_only_where_it_is_kept(tmp_path):
    depots = pd.DataFrame({"depot": ["north_1", "north", "St Ives"], "type": list("AAB")})
    depots = depots.assign(town=["Lyon", "Nice", "Caen"], region=["East", "East", "West"])
    feasts = {"date": DAYS[[3, 9, 9, 20]], "type": "Feast", "in": ["East", "Caen", "Pau", "France"]}
    train, test = parts(panel())
    download(tmp_path, train=train, test=test, stores=depots, holidays=pd.DataFrame(feasts))
    initialise(tmp_path)
    task = load_task(tmp_path)
    kept = {name: list(np.flatnonzero(x)) for name, x in by_depot(task, task.train.holiday).items()}
    assert kept == {"north_1": [3, 20], "north": [3, 20], "St Ives": [9, 20]}
    assert task.settings.country == "FR"


@pytest.mark.parametrize("days", [[5, 30], [5, 370, 735, 1100, 1466]])
def test_evenly_spaced_events_are_single_days(tmp_path, days):
    train = history(day=pd.date_range("2019-01-01", periods=1500))
    assert brought(tmp_path, "fairs", train, fairs=train[["day"]].iloc[days]).sum() == len(days)


def test_an_offer_holds_from_its_first_day_to_its_last(tmp_path):
    offers = {"depot": ["north", "St Ives"], "from": DAYS[[3, 38]], "to": DAYS[[5, 41]]}
    train, test = parts(panel())
    initialise(download(tmp_path, train=train, test=test, offers=pd.DataFrame(offers)))
    task = load_task(tmp_path)
    days = by_depot(task, task.train.covariates.offers)
    assert days.sum().to_dict() == {"north_1": 0, "north": 3, "St Ives": 2}
    assert list(np.flatnonzero(days.north)) == [3, 4, 5]
    assert task.test.covariates.offers.sum() == 2 * 2


def test_a_weather_stations_marks_leave_its_readings_numbers(tmp_path):
    weather = pd.DataFrame({"day": DAYS, "rain": ["M", " T"] * 5 + [n / 4 for n in range(40)]})
    rain = brought(tmp_path, "rain", history(day=DAYS), weather=weather)
    np.testing.assert_array_equal(rain.iloc[8:12], [np.nan, 0, 0, 0.25])


@pytest.mark.parametrize("test_is_a_log", [True, False])
def test_a_log_of_sales_gets_its_zeros_if_the_test_asks_for_every_day(tmp_path, test_is_a_log):
    frame = panel().assign(sold=np.random.default_rng(0).poisson(1, 300))
    log = frame[frame.sold > 0]
    download(tmp_path, train=parts(log)[0], test=parts(log if test_is_a_log else frame)[1])
    assert (initialise(tmp_path).task.targets.min() > 0) == test_is_a_log
    assert initialise(tmp_path, fill_absent=False).task.targets.min() > 0


def test_ids_may_hold_the_only_keys_that_a_test_file_has(tmp_path):
    train, test = parts(panel())
    key = pd.DataFrame({"Page": IDS["keys first"](test), "Id": [f"x{n:x}" for n in test.index]})
    asked = shuffled(test)
    sample = key.loc[asked.index, ["Id"]].assign(sold=0)
    initialise(download(tmp_path, train=train, key=key, sample_submission=sample))
    assert_right_rows(load_task(tmp_path), asked)


def test_ids_may_hold_a_year_and_a_month(tmp_path):
    train = history(year=MONTHS.year, month=MONTHS.month)
    sample = pd.DataFrame({"ID": ["2 X 2022", "1 X 2022"], "sold": 0})
    task = initialise(download(tmp_path, train=train, submission=sample)).task
    assert render(task, task.test.time.astype("M8[M]").view(int) % 12).sold.tolist() == [1, 0]


def test_a_weekly_outcome_is_not_taken_for_a_fact_of_the_calendar(tmp_path):
    train = history(YR=WEEKS.year.array, WK=WEEKS.week.array).rename(columns={"sold": "SLS"})
    settings = initialise(download(tmp_path, train=train.eval("margin = SLS * 0.37"))).settings
    assert (settings.targets, settings.covariates) == (("SLS",), ())


def test_midnights_of_a_zone_without_summer_time_need_its_name(tmp_path):
    download(tmp_path, train=history(day=DAYS.tz_localize("Asia/Tokyo").tz_convert("UTC")))
    with pytest.raises(StackbikeError, match="--timezone"):
        initialise(tmp_path)
    assert (initialise(tmp_path, timezone="Asia/Tokyo").task.train.time == DAYS).all()
