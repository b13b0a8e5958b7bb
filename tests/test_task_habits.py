"""Habits of real files and real users: extra rows, monthly data, and running `init` again."""

import numpy as np
import pandas as pd
import pytest
from task_files import city, save, shops, split

from stackbike.task.settings_file import read_settings
from stackbike.workflows.init import initialise


@pytest.mark.parametrize(
    ("position", "line", "message"),
    [
        (1, ",°C,trips", "line 2: when is empty, and the line looks like a row of units"),
        (1, "local,°C,trips", "row of units"),
        (999, "Total,,7", "line 674: when is 'Total', and the line looks like a row of totals"),
        (999, ",,{total}", "row of totals"),
        (999, ",9.5,7", "when is empty, which is not a date"),
        (1, ",9.5,7", "when is empty, which is not a date"),
    ],
)
def test_rows_of_units_and_totals_are_named(cli, tmp_path, position, line, message):
    frame = city()[["when", "temp", "rides"]]
    lines = frame.to_csv(index=False).splitlines()
    lines.insert(position, line.format(total=frame.rides.sum()))
    (save(tmp_path, None) / "data/train.csv").write_text("\n".join(lines), encoding="utf-8")
    assert message in cli("init", fails=True).stderr


def test_full_width_labels_are_the_same_labels(tmp_path):
    train, test = split(shops(), ["sales"])
    wide = {code: code + 0xFEE0 for code in range(33, 127)}
    test = test.assign(
        item=test["item"].str.translate(wide), store=test.store.astype(str).str.translate(wide)
    )
    assert len(initialise(save(tmp_path, train, test)).task.series_names) == 6


def test_a_damaged_row_number_does_no_harm(tmp_path):
    frame = city()
    frame.insert(0, "instant", [str(number) for number in range(len(frame))])
    frame.loc[160, "instant"] = "\x1160"
    assert initialise(save(tmp_path, frame)).settings.id == "instant"


def test_a_stand_in_for_missing_values_is_not_taken_for_a_measurement(cli, tmp_path):
    frame = city()
    frame.loc[3, "temp"] = -3.4e38
    save(tmp_path, frame)
    assert "line 5: temp is '-3.4e+38', beyond the limit" in cli("init", fails=True).stderr


def test_init_again_keeps_rules_and_roles_until_told_otherwise(cli, tmp_path):
    save(tmp_path, shops())
    cli("init", "--past-only", "--no-priors", "--known", "price")
    assert 'Changed: metric ("rmse" to "mae");' in cli("init", "--metric", "mae").stdout
    cli("init", "--target", "price")
    cli("init", "--later-data", "--priors")
    settings = read_settings(tmp_path)
    assert (settings.targets, settings.covariates) == (("price",), ())
    assert (settings.past_only, settings.priors) == (False, True)
    cli("init", "--data", "data")
    assert read_settings(tmp_path).targets == ("sales",)


@pytest.mark.parametrize(
    ("step", "spelling"),
    [("MS", "%Y-%m"), ("ME", "%Y-%m-%d"), ("QS", "%Y-%m-%d"), ("28D", "%Y-%m-%d")],
)
def test_months_are_forecast_on_their_own_dates(tmp_path, step, spelling):
    dates = pd.date_range("2019-01-01", periods=50, freq=step)
    history = pd.DataFrame({"month": dates[:26].strftime(spelling), "sales": np.arange(26) % 7})
    task = initialise(save(tmp_path, history), horizon="12mo").task
    count = {"QS": 4, "28D": 13}.get(step, 12)
    assert task.test.time.tolist() == dates[26 : 26 + count].tolist()


def test_a_shop_that_shuts_on_sundays_stays_shut_in_the_forecast(tmp_path):
    def is_open(time, always):
        return (pd.DatetimeIndex(time).day_of_week != 6) | always

    frame = shops().query("item == 'tea'").drop(columns=["item", "price"])
    save(tmp_path, frame.assign(open=is_open(frame.date, frame.store == 1).astype(int)))
    future = initialise(tmp_path, known=["open"]).task.test
    assert future.covariates["open"].tolist() == is_open(future.time, future.series == 0).tolist()


@pytest.mark.parametrize("placeholders", [{}, {"sales": 0, "customers": 0}])
def test_a_test_file_that_holds_the_target_vouches_for_no_other_amount(tmp_path, placeholders):
    frame = shops().rename(columns={"price": "customers"})
    train, test = split(frame.assign(promo=frame.customers % 2), [])
    save(tmp_path, train, test.assign(**placeholders))
    assert initialise(tmp_path).settings.covariates == ("promo",)


def test_an_id_of_the_test_file_alone_is_used_and_side_tables_are_named(tmp_path):
    train, test = split(shops(), ["sales"])
    save(tmp_path, train, test.assign(Id=range(len(test))))
    (tmp_path / "data/store.csv").write_text("store,kind\n1,a\n")
    inference = initialise(tmp_path)
    assert inference.task.layout.header == ("Id", "sales")
    assert "store.csv on store: matches 33.3% of train rows" in str(inference)
