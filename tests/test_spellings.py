"""Tables as people keep them give the same task as clean ones."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from task_files import city, save, task_contents

from stackbike import Workspace
from stackbike.errors import StackbikeError
from stackbike.files.tables import read_table
from stackbike.files.times import read_times
from stackbike.task.loading import load_task
from stackbike.workflows.init import initialise

HOURS = pd.date_range("2022-09-05", periods=400, freq="h")
NEXT_HOURS = HOURS + pd.Timedelta("1h")
DAYS = pd.date_range("2022-09-05", "2024-03-08")
WEEKS = pd.date_range("2019-09-02", periods=130, freq="W-MON")
MONTHS = pd.date_range("1996-04-01", periods=80, freq="MS")
QUARTERS = pd.date_range("2008-01-01", periods=45, freq="QS")
YEARS = pd.date_range("1961", periods=50, freq="YS")
NUMBERS = pd.to_datetime(np.arange(1, 61), unit="D")


def quarters(form):
    return QUARTERS.to_period("Q").strftime(form)


def times(cells, **options):
    return read_times([read_table(pd.DataFrame({"on": cells}))], ["on"], **options)[0]


@pytest.mark.parametrize(
    ("time", "columns"),
    [
        (WEEKS, {"Year": WEEKS.strftime("%G"), "Week No": WEEKS.strftime("%V")}),
        *((WEEKS, {"wk": WEEKS.strftime(f)}) for f in ("%G-W%V", "%G%V", "%G-%V", "Week %V, %G")),
        (WEEKS, {"span": WEEKS.to_period("W").astype(str)}),
        (MONTHS, {"year": MONTHS.year, "month": MONTHS.month}),
        (MONTHS, {"yr": MONTHS.year, "Month": MONTHS.month_name(), "quarter": MONTHS.quarter}),
        *(
            (MONTHS, {"period": MONTHS.strftime(form)})
            for form in ("%b-%y", "%B %Y", "%Y%m", "%m/%Y", "%YM%m", "%Y-%m", "%d/%m/%Y")
        ),
        *((QUARTERS, {"q": quarters(form)}) for form in ("%YQ%q", "Q%q %Y", "%qQ%y", "%Y-Q%q")),
        (QUARTERS, {"year": QUARTERS.year, "quarter": QUARTERS.quarter}),
        (QUARTERS, {"year": QUARTERS.year, "qtr": quarters("Q%q")}),
        (YEARS, {"Year": YEARS.year}),
        (NUMBERS, {"t": range(1, 61)}),
        (NUMBERS, {"week": [f"Week {number}" for number in range(1, 61)]}),
        (
            HOURS,
            {"date": HOURS.date, "hour": HOURS.strftime("%H:00-") + NEXT_HOURS.strftime("%H:00")},
        ),
        (HOURS, {"date": HOURS.date, "time": HOURS.strftime("%I-") + NEXT_HOURS.strftime("%I %p")}),
        *(
            (HOURS, {"slot": HOURS.strftime("%d.%m.%Y %H:%M") + NEXT_HOURS.strftime(end)})
            for end in ("-%H:%M", " - %H:%M", " - %d.%m.%Y %H:%M")
        ),
    ],
)
def test_every_spelling_of_time_is_found_unaided(tmp_path, time, columns):
    sold = np.random.default_rng(0).poisson(2000, len(time))
    task = initialise(save(tmp_path, pd.DataFrame({**columns, "sold": sold}))).task
    assert list(task.train.time) == list(time)
    assert task.frequency.dated == (time is not NUMBERS)
    assert task.test.time[0] > time[-1]


def test_the_train_file_says_that_a_short_test_file_has_weeks(tmp_path):
    frame = pd.DataFrame({"period": WEEKS.strftime("%G%V"), "sold": np.arange(130) % 9})
    task = initialise(save(tmp_path, frame[:-6], frame[-6:][["period"]])).task
    assert list(task.test.time) == list(WEEKS[-6:])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["2021-W52", "2021-W53", "2022-W01"], "line 3: .*not a week of its year"),
        (["Jan-19", "Feb-19", "soon"], "line 4: .*not a month"),
        (pd.date_range("2023-01-01", "2023-12-31").strftime("%b-%d"), "not a date"),
        (pd.date_range("2023-01-10", "2023-02-20").strftime("%b-%d"), "not a date"),
    ],
)
def test_labels_that_are_no_periods_are_named(cells, message):
    with pytest.raises(StackbikeError, match=message):
        times(cells)


def test_mixed_spellings_are_read_where_one_order_fits():
    short = [f"{day.day}/{day.month}/{day:%y}" for day in DAYS]
    assert (times(np.where(DAYS.day <= 12, short, DAYS.strftime("%d-%m-%Y"))) == DAYS).all()
    assert (times(np.where(DAYS.month == 5, DAYS.strftime("%Y-%m-%d"), short)) == DAYS).all()


@pytest.mark.parametrize(
    ("days", "swapped", "ordered"),
    [
        (DAYS, DAYS.day <= 12, True),
        (DAYS, DAYS.day <= 12, False),
        (DAYS, DAYS == "2023-02-07", True),
        (DAYS, DAYS == "2024-02-11", False),
        (DAYS.repeat(2), np.arange(2 * len(DAYS)) == 2 * len(DAYS) - 1, True),
        (WEEKS, WEEKS.day <= 12, True),
    ],
)
def test_rows_with_day_and_month_swapped_are_named(days, swapped, ordered):
    cells = np.where(swapped, days.strftime("%m/%d/%Y"), days.strftime("%d/%m/%Y"))
    with pytest.raises(StackbikeError, match=r"line \d+: .*day and month swapped"):
        times(cells if ordered else np.random.default_rng(0).permutation(cells))


@pytest.mark.parametrize("seed", range(40))
def test_right_dates_are_never_taken_for_swapped_ones(seed):
    random = np.random.default_rng(seed)
    series = []
    for _ in range(random.choice([1, 3, 40])):
        days = DAYS[random.integers(200) : random.integers(300, 550) : random.choice([1, 7])]
        series.append(days[random.random(len(days)) < random.choice([0.2, 0.6, 1])])
    cells = np.concatenate([days.strftime("%d/%m/%Y") for days in series])
    for order in (np.arange(len(cells)), np.argsort(cells), random.permutation(len(cells))):
        assert (times(cells[order]) == np.concatenate(series)[order]).all()


@pytest.mark.parametrize("zone", ["Europe/Madrid", "Europe/London", "Australia/Sydney"])
def test_days_stored_in_utc_need_their_zone(zone):
    cells = DAYS.tz_localize(zone).tz_convert("UTC").astype(str)
    with pytest.raises(StackbikeError, match="--timezone"):
        times(cells)
    assert (times(cells, timezone=zone) == DAYS).all()
    assert (times(cells.str[:19], timezone=zone) == DAYS).all()


@pytest.mark.parametrize(
    "cells",
    [
        ["$1,203.50", "-$4.00", "$0.00"],
        ["$ 1,203.50", "$ (4.00)", "$ -"],
        ["1,203.50", "(4.00)", "0"],
        ["1.203,5", "4,0-", "0"],
        ["£1203.5", "-4", "£0"],
        ["1.203,50 €", "-4,00 €", "0 €"],
        ["R$ 1.203,50", "R$ -4,00", "R$ 0"],
        ["USD 1203.5", "USD -4", "USD 0"],
        ["1203.5%", "-4%", "0%"],
        ["1203.5 °C", "-4°C", "0"],
        ["1203.5 km/h", "-4 km/h", "0 km/h"],
        ["1203.5 units", "-4 unit", "0 units"],
    ],
)
def test_a_number_with_a_sign_or_a_unit_is_a_number(cells):
    values = read_table(pd.DataFrame({"x": [*cells, "n/a"]})).values("x")
    np.testing.assert_array_equal(values, [1203.5, -4, 0, np.nan])


@pytest.mark.parametrize(
    "cells",
    [
        ["1A", "2A"],
        ["1st", "2nd"],
        ["1", "2", "2b"],
        ["1 PM", "2 PM"],
        ["330ml", "1.5l"],
        ["$", "$$"],
    ],
)
def test_codes_stay_text(cells):
    assert read_table(pd.DataFrame({"x": cells * 9})).values("x").tolist() == cells * 9


@pytest.mark.parametrize(("form", "odd"), [("${}", "€7.5"), ("{} kg", "750 g"), ("{}k", "950")])
def test_a_cell_in_another_unit_is_named(form, odd):
    cells = [form.format(number / 4) for number in range(1, 30)] + [odd] * 5
    with pytest.raises(StackbikeError, match=r"line 31: .*not a number in"):
        read_table(pd.DataFrame({"x": cells})).values("x")


def test_a_few_signs_do_not_hide_that_a_file_is_utf_8(tmp_path):
    lines = [f"Köln,\N{MINUS SIGN}{number}.5" for number in range(60)]
    (tmp_path / "a.csv").write_text("\n".join(["shop,temp", *lines]), encoding="utf-8")
    assert read_table(tmp_path / "a.csv").values("temp")[3] == -3.5


def test_a_workbook_with_a_title_and_notes_reads_as_its_csv_does(tmp_path):
    frame, path = city(), tmp_path / "rides.xlsx"
    clean = initialise(save(tmp_path, frame)).task
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        pd.DataFrame({"About": ["Counted by hand", 2023]}).to_excel(
            book, sheet_name="Notes", index=False
        )
        frame.to_excel(book, sheet_name="Rides", index=False, startrow=2, startcol=1)
        book.sheets["Rides"].write(0, 1, "Rides by the hour")
    assert task_contents(initialise(tmp_path, data=path).task) == task_contents(clean)


def test_merged_cells_several_sheets_and_broken_workbooks(tmp_path):
    frame, path = (
        pd.DataFrame({"shop": [*"aabb"], "day": [1, 2] * 2, "sold": 5}),
        tmp_path / "a.xlsx",
    )
    frame.set_index(["shop", "day"]).to_excel(path, engine="xlsxwriter")
    assert read_table(path).text("shop").tolist() == [*"aabb"]
    with pd.ExcelWriter(path, engine="xlsxwriter") as book:
        for sheet in ("North", "South"):
            frame.to_excel(book, sheet_name=sheet)
    with pytest.raises(StackbikeError, match="several sheets: North, South"):
        read_table(path)
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(StackbikeError, match="cannot be opened as a workbook"):
        read_table(path)


def polars(frame):
    return pytest.importorskip("polars").from_pandas(frame.astype({"sky": "category"}))


@pytest.mark.parametrize(
    "kind",
    [
        polars,
        pa.Table.from_pandas,
        lambda frame: frame.set_index("when").to_period("h"),
        lambda frame: frame.assign(when=frame.when.dt.to_period("h")),
        lambda frame: frame.set_index("when", drop=False),
        lambda frame: frame.set_index(frame.when.to_numpy()),
    ],
)
def test_every_kind_of_frame_gives_the_same_task(tmp_path, kind):
    train, test = city()[:500], city()[500:][["when", "temp", "sky"]]
    clean = Workspace(tmp_path).init(train, test).task
    assert task_contents(Workspace(tmp_path).init(kind(train), kind(test)).task) == task_contents(
        clean
    )


def test_an_unnamed_index_of_times_serves_for_later_rows_too(tmp_path):
    frame = city().set_index("when").rename_axis(None)
    Workspace(tmp_path).init(frame[:500])
    assert list(load_task(tmp_path, rows=frame[500:]).test.time) == list(frame.index[500:])
    with pytest.raises(StackbikeError, match="A list is not a table"):
        Workspace(tmp_path).init([1, 2])
