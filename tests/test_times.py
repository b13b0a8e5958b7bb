import numpy as np
import pandas as pd
import pytest

from stackbike.errors import StackbikeError
from stackbike.files.tables import read_table
from stackbike.files.times import looks_like_time, parse_duration, read_times

HOURS = pd.date_range("2024-01-10", "2024-01-31 23:00", freq="h")
NEXT_WEEK = pd.date_range("2024-02-01", periods=7)


def table(cells, name="train.csv"):
    return read_table(pd.DataFrame({"time": cells}), name)


def read(*columns, **options):
    tables = [table(cells, name) for cells, name in zip(columns, ("train", "test"), strict=False)]
    return read_times(tables, ["Time"], **options)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%Y-%m-%d %H:%M-05:00",
        "%Y/%m/%d %H:%M EST",
        "%d/%m/%Y %H:%M",
        "%d.%m.%y %H.%M",
        "%m/%d/%Y %I:%M:%S %p",
        "%d-%b-%y %I%p",
        "%A, %B %d, %Y %I:%M %p",
        "%Y%m%d%H",
    ],
)
def test_every_format_gives_the_same_times(form):
    assert looks_like_time(table(HOURS.strftime(form)), "time")
    (times,) = read(HOURS.strftime(form))
    assert times.dtype == "datetime64[s]"
    assert (times == HOURS).all()


def test_a_spreadsheets_midnights_and_rounding():
    (times,) = read(["2024-01-10", "2024-01-10 0:59:59.999", "2024-01-10 24:00"])
    assert (times == HOURS[[0, 1, 24]]).all()


@pytest.mark.parametrize(
    "cells", [[1, 2], [20240131, 20240132], ["1.5", "2.5"], ["Upper East Side"], ["17:00"], [None]]
)
def test_other_columns_do_not_look_like_times(cells):
    assert not looks_like_time(table(cells), "time")


@pytest.mark.parametrize(
    "columns",
    [
        {"date": HOURS.date, "hour": HOURS.hour},
        {"date": HOURS.strftime("%d/%m/%Y"), "clock": HOURS.strftime("%I:%M %p")},
        {"y": HOURS.year, "m": HOURS.month_name(), "d": HOURS.day, "h": HOURS.hour},
        {"typed": HOURS.tz_localize("Asia/Seoul")},
    ],
)
def test_time_from_typed_or_several_columns(columns):
    (times,) = read_times([read_table(pd.DataFrame(columns))], list(columns))
    assert (times == HOURS).all()


def test_an_ambiguous_order_needs_the_flag():
    cells = NEXT_WEEK.strftime("%d/%m/%Y")
    with pytest.raises(StackbikeError, match=r"line 2: .*--date-order day-first\|month-first"):
        read(cells)
    assert (read(cells, date_order="day-first")[0] == NEXT_WEEK).all()


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_train_dates_settle_a_test_file_that_follows_them_in_either_order(form):
    assert (read(HOURS.strftime("%d/%m/%Y %H:%M"), NEXT_WEEK.strftime(form))[1] == NEXT_WEEK).all()


def test_train_dates_do_not_settle_a_distant_test_file():
    train = pd.date_range("2024-01-01", "2024-06-30").strftime("%d/%m/%Y")
    with pytest.raises(StackbikeError, match=r"test, line 2: .*--date-order"):
        read(train, ["03/09/2024"])


def test_offsets_give_the_wall_clock_across_a_clock_change():
    cells = ["2024-11-03T01:00-04:00", "2024-11-03T01:00-05:00", "2024-11-03T02:00-05:00"]
    assert pd.DatetimeIndex(read(cells)[0]).hour.tolist() == [1, 1, 2]


@pytest.mark.parametrize("zone", ["America/New_York", "Europe/London"])
def test_the_timezone_brings_utc_onto_the_local_clock_through_clock_changes(zone):
    hours = pd.date_range("2023-01-01", "2024-04-15", freq="h", tz=zone)
    train, test = hours[:-1200], hours[-1200:]
    times = read(
        train.astype(str), test.tz_convert("UTC").strftime("%Y-%m-%dT%H:%MZ"), timezone=zone
    )
    assert (np.concatenate(times) == hours.tz_localize(None)).all()


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ([["2024-01-31", "2024-02-30"]], "line 3: time is '2024-02-30', which is not a date"),
        ([["2024-01-31", None]], "line 3: time is empty"),
        ([["31/01/2024", "30/01/2024", "01/29/2024"]], "line 4: .*in the column's format"),
        ([["45292.5"]], "a number, not a date"),
        ([HOURS.strftime("%y-%m-%d")], "four-digit years"),
        ([["2024-01-31 00:00"], ["2024-02-01 00:00Z"]], "test gives times in UTC, but train"),
        ([["2024-01-31 00:00-05:00"], ["2024-07-01 00:00Z"]], "--timezone"),
    ],
)
def test_unreadable_times_get_one_message(columns, message):
    with pytest.raises(StackbikeError, match=message):
        read(*columns)


def test_impossible_fields_are_named():
    fields = read_table(pd.DataFrame({"y": [2023], "m": [2], "d": [29], "on": ["2023-02-01"]}))
    with pytest.raises(StackbikeError, match="line 2: d is '29', which is not a day of that month"):
        read_times([fields], ["y", "m", "d"])
    with pytest.raises(StackbikeError, match="d is '29', which is not a time of day"):
        read_times([fields], ["on", "d"])


def test_durations():
    hours = [parse_duration(text) / np.timedelta64(1, "h") for text in ("7d", "2 Weeks", "15min")]
    assert hours == [168, 336, 0.25]
    for text in ("7", "0d", "-1d", "3m", "99999999w"):
        with pytest.raises(StackbikeError, match="like 15min, 36h, 7d, 2w"):
            parse_duration(text)


@pytest.mark.parametrize("name", ["day_first_dates", "season_letters", "whole_line_quoted"])
def test_real_resaved_files_match_the_clean_one(shared, name):
    clean = read_table(shared / "tasks/dc-bikes/train.csv")
    resaved = read_table(shared / f"raw/resaved/{name}.csv")
    assert np.array_equal(*read_times([clean, resaved], ["datetime"]))
    assert clean.values("windspeed").equals(resaved.values("windspeed"))
