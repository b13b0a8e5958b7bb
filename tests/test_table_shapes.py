"""Tables that leave the time out, spread it over columns, or carry their own totals."""

import calendar

import numpy as np
import pandas as pd
import pytest

from stackbike import StackbikeError, Workspace
from stackbike.task.loading import load_task

MONTHS = pd.date_range("2020-01-01", periods=30, freq="MS")


def shop_months():
    keys = pd.MultiIndex.from_product([MONTHS, [3, 4, 5]], names=["date", "shop_id"])
    rows = keys.to_frame(index=False)
    return rows.assign(sales=np.random.default_rng(0).poisson(20 * rows["shop_id"]))


@pytest.mark.parametrize(
    "times",
    [
        lambda date: {"date": date},
        lambda date: {"year": date.dt.year, "month": date.dt.month},
        lambda date: {"date_block_num": pd.factorize(date)[0]},
    ],
)
def test_a_test_file_without_times_asks_for_the_next_step(tmp_path, times):
    rows, workspace = shop_months(), Workspace(tmp_path)
    train = rows.drop(columns="date").assign(**times(rows["date"]))
    test = pd.DataFrame({"ID": [0, 1], "shop_id": [5, 3]})
    said = workspace.init(train, test, sample=pd.DataFrame({"ID": [0, 1], "sales": 0.5}))
    assert "has no time" in repr(said)
    task = load_task(tmp_path)
    assert set(task.test_periods) == {task.train_periods[-1] + 1}
    assert [task.series_names[n] for n in task.test.series[task.layout.order]] == ["5", "3"]
    with pytest.raises(StackbikeError, match="which time each of its rows asks for"):
        workspace.init(train, pd.DataFrame({"ID": range(4), "shop_id": [5, 5, 3, 3]}))


@pytest.mark.parametrize(("heading", "first"), [("h{}", 1), ("{}", 0), ("{:02}:00", 0)])
def test_a_column_for_each_hour(tmp_path, heading, first):
    days, values = pd.date_range("2024-03-01", periods=20), np.arange(20 * 24).reshape(20, 24)
    table = pd.DataFrame(values, columns=[heading.format(first + n) for n in range(24)])
    table = table.assign(Date=days, Total=values.sum(axis=1))
    Workspace(tmp_path).init(pd.concat([table.assign(zone=zone) for zone in "ab"]))
    Workspace(tmp_path).init()
    task = load_task(tmp_path)
    hours = (task.train.time - days.to_numpy()[0]) / np.timedelta64(1, "h")
    assert len(task.train) == 2 * values.size and (task.targets[:, 0] == hours - first).all()
    assert task.series_names == ("a", "b") and not task.settings.past_covariates


def test_a_column_for_each_month(tmp_path):
    values = np.append(np.arange(30.0), [np.nan] * 6).reshape(3, 12)
    table = pd.DataFrame(values, columns=calendar.month_abbr[1:]).assign(Year=[2020, 2021, 2022])
    task = Workspace(tmp_path).init(table).task
    assert list(task.train.time) == list(MONTHS) and list(task.targets[:, 0]) == list(range(30))
    assert task.layout.ids[["Year", "month"]].iloc[0].tolist() == ["2022", "Jul"]


def test_flags_for_the_months_are_no_wide_table(tmp_path):
    rows = shop_months().rename(columns={"sales": "cups"})
    flags = pd.get_dummies(rows["date"].dt.strftime("%b"), dtype=int)
    train = rows.join(flags).assign(year=rows["date"].dt.year)
    with pytest.raises(StackbikeError, match="Name it with --target"):
        Workspace(tmp_path).init(train)


def test_a_total_among_the_series_is_not_counted_twice(tmp_path):
    rows, workspace = shop_months().rename(columns={"shop_id": "shop"}), Workspace(tmp_path)
    total = rows.groupby("date", as_index=False)["sales"].sum().assign(shop="Total")
    workspace.init(pd.concat([rows.assign(shop="s" + rows["shop"].astype(str)), total]))
    workspace.tune(1, models="naive", jobs=1)
    each = workspace.forecast(by=["shop"], jobs=1)
    summed = workspace.forecast(by=[], quantiles=[0.1, 0.9], jobs=1)
    assert each["shop"].nunique() == 4 and "leave out shop 'Total'" in str(summed.attrs["notes"])
    assert np.allclose(
        summed["sales"], each.query("shop != 'Total'").groupby("date")["sales"].sum()
    )
