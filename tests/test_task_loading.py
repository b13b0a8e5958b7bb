from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from task_files import append_settings, city, contents, save, shops, split, task_contents

from stackbike.errors import StackbikeError
from stackbike.features.timeline import Timeline
from stackbike.task.loading import load_task
from stackbike.workflows.init import initialise


@pytest.mark.parametrize("seed", range(3))
def test_row_order_and_saving_leave_no_trace(tmp_path, seed):
    train, test = split(city())
    train = pd.concat([train, train[:40].assign(sky="fog"), train[:9].assign(temp=np.nan)])
    clean = initialise(save(tmp_path, train, test)).task
    train = train.sample(frac=1, random_state=seed).rename(columns=lambda name: f" {name.upper()}")
    train.iloc[:, ::-1].to_csv(tmp_path / "data/train.csv", sep=";", decimal=",", encoding="utf-16")
    test = test.sample(frac=1, random_state=seed)
    test.to_csv(tmp_path / "data/test.csv", sep="\t", date_format="%m/%d/%Y %I:%M %p")
    assert task_contents(load_task(tmp_path)) == task_contents(clean)
    assert task_contents(initialise(tmp_path).task) == task_contents(clean)


def test_series_keys_agree_across_spellings_and_new_ones_come_last(tmp_path):
    train, test = split(shops(), ["sales"])
    test = test.assign(store=test.store.replace(2, 0) * 1.0, item=" " + test["item"].str.upper())
    task = initialise(save(tmp_path, train, test)).task
    assert task.series_names[:3] == ("NA / 1", "NA / 2", "NA / 10")
    assert task.series_names[6:] == ("NA / 0.0", "tea / 0.0")
    assert set(task.test.series) == {0, 2, 3, 5, 6, 7}


def test_other_rows_replace_the_test_file(tmp_path):
    train, test = split(shops().reset_index(names="id"), ["sales"])
    task = initialise(save(tmp_path, train, test, test[["id"]].assign(sales=0))).task
    for rows in (tmp_path / "data/test.csv", test[::-1]):
        other = load_task(tmp_path, rows=rows)
        assert task_contents(other) == task_contents(task)
        assert other.layout.header == ("id", "date", "item", "store", "sales")
    assert contents(load_task(tmp_path, horizon="2d").train) == contents(task.train)
    with pytest.raises(StackbikeError, match="has no column 'price'"):
        load_task(tmp_path, rows=test.drop(columns="price"))


def test_empty_targets_and_outages_are_left_out_and_counted(tmp_path):
    frame = city()
    frame.loc[[100, 101], "rides"] = np.nan
    initialise(save(tmp_path, frame))
    append_settings(tmp_path, "fill_absent = true\nexclude = [[2023-03-02, 2023-03-03]]")
    task = load_task(tmp_path)
    assert len(task.train) == len(frame) - 50
    assert task.notes[:3] == (
        "Left out 2 row(s) whose target is empty.",
        "Left out 48 row(s) in excluded periods.",
        "Filled 0 absent rows with zero demand.",
    )


def test_absent_rows_become_zeros_but_test_days_do_not(tmp_path):
    frame = city().assign(night=lambda frame: frame.when.dt.hour // 22)
    held_out = frame.when.dt.day.between(10, 12)
    test = frame[held_out].drop(columns=["members", "visitors", "rides"])[1:]
    settings = initialise(save(tmp_path, frame[~held_out].drop(index=[22, 23]), test)).settings
    task = load_task(tmp_path, settings=replace(settings, fill_absent=True))
    assert (task.train.time == frame.when[~held_out]).all()
    assert (task.outcomes[22:24] == 0).all(axis=None)
    assert task.train.covariates.temp[22:24].tolist() == [frame.temp[21]] * 2
    assert task.train.covariates.night[21:24].tolist() == [0, 1, 1]


def test_future_covariates_are_given_computed_or_normal(tmp_path):
    def calendar(when):
        holiday = (when.dt.strftime("%m-%d") == "01-01").astype(int)
        working = (when.dt.day_of_week < 5) & (holiday == 0)
        return {"holiday": holiday, "month": when.dt.month, "working": working.astype(int)}

    frame = city(60, start="2023-10-30")
    frame.loc[frame.when.dt.strftime("%m-%d") == "12-25", "when"] = pd.NaT
    frame = frame.dropna()
    frame = frame.assign(temp=frame.temp / 100 + frame.when.dt.hour, **calendar(frame.when))
    frame.loc[frame.when.dt.strftime("%m-%d") == "11-01", ["holiday", "working"]] = [1, 0]
    initialise(save(tmp_path, frame), country="FR")
    outlook = pd.DataFrame({"When": ["2023-12-29"], "Sky": ["hail"]})
    task = load_task(tmp_path, horizon="5d", covariates=outlook)
    when = pd.Series(pd.date_range("2023-12-29", periods=120, freq="h"))
    future, expected = task.test.covariates, calendar(when)
    assert (task.test.time == when).all()
    assert (task.test.holiday == expected["holiday"]).all()
    assert (future.working == expected["working"]).all()
    assert (future.month == expected["month"]).all()
    assert (future.sky == "hail").tolist() == [True] * 24 + [False] * 96
    assert np.allclose(future.temp, when.dt.hour, atol=0.3)
    assert task.notes == (
        "From the table of covariates, for 24 of 120 rows: 'sky'.",
        "Computed from the calendar or series: 'month', 'working'.",
        "Seasonal normals: 'sky', 'temp'.",
    )
    with pytest.raises(StackbikeError, match="no row for the forecast's times"):
        load_task(tmp_path, covariates=outlook.assign(When="2024-06-20"))


def test_a_panel_has_a_future_for_every_series_on_its_open_days(tmp_path):
    frame = shops().assign(floor_space=lambda frame: frame.store * 3.5)
    initialise(save(tmp_path, frame[frame.date.dt.day_of_week < 6]), known=["price"])
    outlook = pd.DataFrame({"date": "2023-04-10", "store": [10.0, 1.0], "price": [5, 6]})
    task = load_task(tmp_path, covariates=outlook)
    ids = task.layout.ids
    future = task.test.covariates.assign(
        floor_space=task.static.floor_space.to_numpy()[task.test.series]
    )
    assert len(ids) == 6 * 6
    assert (future.floor_space == ids.store.astype(int) * 3.5).all()
    first = ids.date == "2023-04-10"
    assert future.price[first & (ids.store == "10")].tolist() == [5, 5]
    assert (future.price[~first] >= 100).all()


def test_a_number_that_the_test_file_lacks_is_known_for_the_past_alone(tmp_path):
    frame = shops().assign(queue=lambda f: f.sales * 3 + 0.5).sample(frac=1, random_state=0)
    ahead = frame.date > "2023-04-01"
    save(tmp_path, frame[~ahead], frame[ahead].drop(columns=["sales", "queue"]))
    task = initialise(tmp_path).task
    timeline = Timeline(task)
    past, future = np.split(timeline.past_numbers["queue"], [len(task.train)])
    assert (past == task.targets[:, 0] * 3 + 0.5).all()
    assert np.isnan(future).all()
    assert list(timeline.numbers) == ["price"]
    assert task.settings.metric == "rmsle"


def test_a_forecast_aims_at_the_mean_unless_earlier_settings_say_otherwise(tmp_path):
    assert initialise(save(tmp_path, shops().eval("sales = sales - 20"))).settings.metric == "rmse"
    initialise(save(tmp_path, shops()), metric="rmsle")
    assert initialise(tmp_path).settings.metric == "rmsle"
