"""Downloads as competitions give them: ids, side tables, wide tables and overlaps."""

import numpy as np
import pandas as pd
import pytest

from stackbike import Workspace
from stackbike.errors import StackbikeError
from stackbike.task.loading import load_task
from stackbike.task.submission import render
from stackbike.workflows.init import initialise

DAYS = pd.date_range("2021-08-02", periods=50)
CUT = DAYS[40]


def panel(depots=("north_1", "north", "St Ives"), goods=(3, 12), days=DAYS):
    keys = pd.MultiIndex.from_product([days, depots, goods], names=["day", "depot", "good"])
    frame = keys.to_frame(index=False)
    return frame.assign(sold=np.random.default_rng(1).poisson(30, len(frame)))


def parts(frame):
    return frame[frame.day < CUT], frame[frame.day >= CUT].drop(columns="sold")


def download(folder, **tables):
    (folder / "data").mkdir(exist_ok=True)
    for name, frame in tables.items():
        frame.to_csv(folder / "data" / f"{name}.csv", index=False)
    return folder


def shuffled(frame, seed=0):
    return frame.sample(frac=1, random_state=seed)


def stamp(day, depot, good):
    """A number that only the row with these keys has."""
    return (pd.DatetimeIndex(day) - DAYS[0]).days * 1e4 + depot.str.len().array * 100 + good.array


def stamped_entry(task):
    keys = task.static.iloc[task.test.series]
    return render(task, stamp(task.test.time, keys.depot, keys.good.astype(int)).to_numpy())


def assert_right_rows(task, asked):
    assert stamped_entry(task).iloc[:, -1].tolist() == list(
        stamp(asked.day, asked.depot, asked.good)
    )


IDS = {
    "keys first": lambda f: f.depot + "_" + f.good.astype(str) + "_" + f.day.astype(str),
    "date first": lambda f: f.day.dt.strftime("%Y%m%d") + "-" + f.good.astype(str) + "-" + f.depot,
    "words": lambda f: "g" + f.good.map("{:03}".format) + f.day.dt.strftime("|%d/%m/%Y|") + f.depot,
    "underscores": lambda f: (
        f.depot.str.replace(" ", "_")
        + f.day.dt.strftime("_%Y_%m_%d_")
        + f.good.astype(str)
        + "_eval"
    ),
    "month names": lambda f: (
        f.good.astype(str) + f.day.dt.strftime(":%d-%b-%Y:") + f.depot.str.upper()
    ),
}


@pytest.mark.parametrize("has_test", [True, False])
@pytest.mark.parametrize("form", IDS)
def test_ids_made_of_keys_find_their_rows(tmp_path, form, has_test):
    train, test = parts(panel())
    asked = shuffled(test, 1)
    sample = pd.DataFrame({"Id": IDS[form](asked), "sold": 0})
    download(
        tmp_path, train=train, sample_submission=sample, **({"test": test} if has_test else {})
    )
    initialise(tmp_path)
    task = load_task(tmp_path)
    assert_right_rows(task, asked)
    assert stamped_entry(task).Id.tolist() == sample.Id.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_every_id_keeps_its_prediction_however_the_files_are_shuffled(tmp_path, seed):
    random = np.random.default_rng(seed)
    frame = panel().eval("sold = sold * good").sample(frac=0.9, random_state=seed).sort_index()
    train, test = parts(frame.assign(price=random.uniform(1, 2, len(frame)).round(2)))
    samples = [
        pd.DataFrame({"Id": list(IDS.values())[seed](test)}),
        test[["good", "day", "depot"]],
        pd.DataFrame({"key": test.index * 7}),
    ]
    sample = samples[seed % 3].assign(sold=0)
    test = test.assign(row_id=test.index * 7) if "key" in sample else test
    entries = []
    for name, order in (("sorted", lambda f, _: f), ("shuffled", shuffled)):
        (tmp_path / name).mkdir()
        tables = {"train": train, "test": test, "sample_submission": sample}
        mixed = {role: order(table, random) for role, table in tables.items()}
        workspace = Workspace(download(tmp_path / name, **mixed))
        workspace.tune(1, models="profile", jobs=1)
        entry = workspace.blend(jobs=1).submission
        entries.append(entry.sort_values(list(entry.columns[:-1]), ignore_index=True))
    pd.testing.assert_frame_equal(*entries)
    assert entries[0].sold.max() > 3 * entries[0].sold.min()


@pytest.mark.parametrize(
    "ids", [lambda f: {"Id": [f"x{n * 31 % 97}" for n in range(len(f))]}, lambda f: {"day": f.day}]
)
def test_a_sample_is_never_matched_by_position(tmp_path, ids):
    train, test = parts(panel())
    download(
        tmp_path, train=train, test=test, sample_submission=pd.DataFrame(ids(test)).assign(sold=0)
    )
    with pytest.raises(StackbikeError, match="Nothing shows which row"):
        initialise(tmp_path)


def test_ids_that_count_the_test_rows_are_taken_on_the_users_word(cli, tmp_path):
    train, test = parts(panel())
    asked = shuffled(test.assign(Id=np.arange(len(test)) + 1))
    download(tmp_path, train=train, test=test, sample_submission=asked[["Id"]].assign(sold=0))
    assert "--id-format '{row}'" in cli("init", fails=True).stderr
    cli("init", "--id-format", "{row}")
    assert_right_rows(load_task(tmp_path), asked)


def test_ids_that_fit_two_formats_need_the_users_word(tmp_path):
    train, test = parts(panel(depots=("1", "22"), goods=(1, 22)))
    ids = test.good.astype(str) + "_" + test.depot + "_" + test.day.astype(str)
    download(
        tmp_path, train=train, test=test, sample_submission=pd.DataFrame({"Id": ids, "sold": 0})
    )
    with pytest.raises(StackbikeError, match="more than one way"):
        initialise(tmp_path)
    assert_right_rows(initialise(tmp_path, id_format="{good}_{depot}_{day}").task, test)


def test_files_are_known_by_what_they_hold(tmp_path):
    train, test = parts(panel().reset_index(names="id"))
    depots = pd.DataFrame({"depot": ["north_1", "north", "St Ives"], "bays": [2, 5, 5]})
    download(tmp_path, a=depots, b=test[["id"]].assign(sold=0), c=test, d=train)
    settings = initialise(tmp_path).settings
    assert (settings.train, settings.test, settings.sample) == (
        "data/d.csv",
        "data/c.csv",
        "data/b.csv",
    )
    assert settings.static == ("bays",)


def test_a_sample_that_is_only_a_header_names_the_columns(tmp_path):
    train, test = parts(panel().reset_index(names="id"))
    download(
        tmp_path, train=train, test=test, sample_submission=pd.DataFrame(columns=["ID", "Forecast"])
    )
    entry = stamped_entry(initialise(tmp_path).task)
    assert list(entry) == ["ID", "Forecast"]
    assert entry.ID.tolist() == test.id.astype(str).tolist()


def test_a_samples_column_of_notes_is_copied(tmp_path):
    train, test = parts(panel())
    download(tmp_path, train=train, test=test, submission=test.assign(sold=0, Usage="Public"))
    assert set(stamped_entry(initialise(tmp_path).task).Usage) == {"Public"}


def test_a_test_file_with_an_empty_series_key_is_refused(tmp_path):
    train, test = parts(panel())
    download(tmp_path, train=train, test=test.assign(depot=""))
    with pytest.raises(StackbikeError, match="depot is empty, as in every row"):
        initialise(tmp_path, series=["depot", "good"])


def side_tables():
    random = np.random.default_rng(2)
    prices = panel().drop(columns="sold").rename(columns={"day": "date", "good": "good_no"})
    prices["price"] = random.uniform(1, 9, len(prices)).round(2)
    towns = {"site": ["St Ives", "north", "north_1", "gone"], "town": ["Ayr", "Ely", "Ely", "Rye"]}
    weather = pd.MultiIndex.from_product([DAYS, ["Ayr", "Ely"]], names=["when", "town"])
    return {
        "prices_train": shuffled(prices[prices.date < CUT]),
        "prices_test": shuffled(prices[prices.date >= CUT]),
        "sites": pd.DataFrame(towns),
        "goods": pd.DataFrame({"id": [12, 3], "kilos": [0.5, 20]}),
        "a_weather": weather.to_frame(index=False).assign(rain=random.random(100).round(3)),
        "tills": pd.DataFrame(
            {"day": DAYS[:40], "queue": random.random(40), "customers": random.poisson(90, 40)}
        ),
        "takings": pd.DataFrame({"day": DAYS, "revenue": random.random(50)}),
        "offers": pd.DataFrame({"day": DAYS[[3, 9, 44]], "depot": ["north", "St Ives", "north"]}),
        "fuel": pd.DataFrame(
            {"month": ["2021-08-01", "2021-09-01", "2021-10-01"], "fuel": [1.5, 1.7, 2]}
        ),
        "calls": pd.concat([prices.rename(columns={"price": "minutes"})] * 2),
    }


def test_side_tables_join_by_key_time_or_both_and_leak_nothing(cli, tmp_path):
    (train, test), sides = parts(panel()), side_tables()
    download(tmp_path, train=train, test=shuffled(test), **sides)
    shown = cli("init").stdout
    assert "sites.csv on depot = site: matches 100% of train rows and 100% of test rows" in shown
    assert "calls.csv is not joined: it has several rows" in shown
    task = load_task(tmp_path)
    assert task.settings.covariates == ("fuel", "offers", "price", "rain")
    assert task.settings.past_covariates == ("customers", "queue", "revenue")
    assert task.settings.static == ("kilos", "town")
    assert (len(task.train), len(task.test)) == (len(train), len(test))

    got = task.static.iloc[task.test.series].reset_index(drop=True).astype({"good": int})
    got = got.assign(day=task.test.time, **task.test.covariates)
    prices = got.merge(
        sides["prices_test"],
        left_on=["day", "depot", "good"],
        right_on=["date", "depot", "good_no"],
    )
    rain = got.merge(sides["a_weather"], left_on=["day", "town"], right_on=["when", "town"])
    assert prices.price_x.tolist() == prices.price_y.tolist()
    assert rain.rain_x.tolist() == rain.rain_y.tolist()
    assert got.offers.tolist() == ((got.day == DAYS[44]) & (got.depot == "north")).tolist()
    assert (got.fuel == 1.7).all()
    assert got.kilos.tolist() == got.good.map({12: 0.5, 3: 20}).tolist()

    again = load_task(tmp_path, rows=test).test.covariates
    pd.testing.assert_frame_equal(again, task.test.covariates)
    assert "Changed" not in cli("init").stdout


def test_a_fuller_copy_of_the_data_gives_nothing_away(tmp_path):
    frame = panel().rename(columns={"sold": "crates"}).eval("lorries = crates // 4")
    train, test = frame[frame.day < CUT], frame[frame.day >= CUT].iloc[:, :3]
    inference = initialise(
        download(tmp_path, train=train, test=test, original=frame), targets=["crates"]
    )
    assert "original.csv is not joined: it holds 'crates' too" in repr(inference)
    assert inference.settings.covariates == ()


def test_a_join_can_be_changed_in_the_settings(cli, tmp_path):
    train, test = parts(panel())
    goods = pd.DataFrame({"good": [3, 12], "successor": [12, 3], "kilos": [20, 0.5]})
    download(tmp_path, train=train, test=test, goods=goods)
    cli("init")
    path = tmp_path / "stackbike.toml"
    path.write_text(path.read_text().replace('{good = "good"}', '{good = "successor"}'))
    static = load_task(tmp_path).static
    assert dict(zip(static.good, static.kilos, strict=True)) == {"3": 0.5, "12": 20}
    path.write_text(path.read_text().replace("columns =", "colums ="))
    assert "Did you mean `columns`" in cli("tune", fails=True).stderr


def test_a_side_table_gives_a_forecast_its_plan(tmp_path):
    train, _ = parts(panel())
    prices = pd.DataFrame({"day": DAYS, "price": np.random.default_rng(0).random(50).round(2)})
    future = initialise(download(tmp_path, train=train, prices=prices), horizon="3d").task.test
    assert future.covariates.price[::6].tolist() == prices.price[40:43].tolist()


@pytest.mark.parametrize("keys", [["id"], ["day", "depot", "good"]])
def test_labels_may_have_a_file_of_their_own(tmp_path, keys):
    train, test = parts(panel().reset_index(names="id"))
    labels = shuffled(train[[*keys, "sold"]])
    download(
        tmp_path, train_values=train.drop(columns="sold"), train_labels=labels, test_values=test
    )
    task = initialise(tmp_path).task
    expected = train.sort_values(
        ["day", "depot", "good"], key=lambda x: x.str.lower() if x.name == "depot" else x
    )
    assert task.targets[:, 0].tolist() == expected.sold.tolist()


def test_a_test_that_overlaps_the_train_file_gets_its_values(tmp_path):
    frame = panel()
    asked = shuffled(frame[frame.day >= DAYS[35]])
    task = initialise(
        download(tmp_path, train=parts(frame)[0], test=asked.drop(columns="sold"))
    ).task
    assert task.test.time.min() == CUT
    expected = np.where(asked.day < CUT, asked.sold, stamp(asked.day, asked.depot, asked.good))
    assert stamped_entry(task).sold.tolist() == expected.tolist()


def wide(frame, heading):
    table = frame.assign(day=frame.day.map(heading)).pivot_table(
        "sold", ["depot", "good"], "day", sort=False
    )
    return table.reset_index()


@pytest.mark.parametrize("form", ["%d.%m.%Y", "%Y-%m-%d"])
def test_a_table_with_a_column_for_each_date(tmp_path, form):
    train = parts(panel())[0]
    download(tmp_path, train=wide(train, lambda day: day.strftime(form)))
    task = initialise(tmp_path, targets=["sold"], horizon="2d").task
    assert (task.settings.series, task.targets.sum()) == (("depot", "good"), train.sold.sum())
    assert task.layout.ids.date.unique().tolist() == ["2021-09-11", "2021-09-12"]


def test_numbered_columns_take_their_dates_from_a_calendar_and_fill_a_wide_sample(cli, tmp_path):
    number = {day: f"d_{n}" for n, day in enumerate(DAYS, start=1)}
    train = wide(parts(panel())[0], number.get)
    stems = train.depot + "_" + train.good.astype(str)
    train.insert(0, "id", stems + "_final")
    calendar = pd.DataFrame({"date": DAYS, "d": number.values(), "wk": 700 + np.arange(50) // 7})
    calendar.loc[3, "fair"] = "spring"
    prices = panel(days=range(700, 708)).rename(columns={"day": "wk", "sold": "price"})
    sample = pd.DataFrame(
        {"id": [*stems + "_public", *stems + "_final"], "F1": 0, "F2": 0, "F3": 0}
    )
    download(
        tmp_path,
        sales_train_final=train,
        sales_train_public=train.iloc[:, :-3],
        calendar=calendar,
        prices=prices,
        sample_submission=sample,
    )
    task = (found := initialise(tmp_path)).task
    assert found.roles["fair"].name == "covariate"
    assert "price" in task.settings.covariates
    assert task.test.covariates.price.notna().all()
    entry = stamped_entry(task)
    assert entry.iloc[:6, 1:].to_numpy().tolist() == train.iloc[:, -3:].to_numpy().tolist()
    assert entry.F2[6:].tolist() == list(stamp([DAYS[41]] * 6, train.depot, train.good))
    entry.to_csv(tmp_path / "entry.csv", index=False)
    assert "is valid" in cli("check", "entry.csv").stdout
    assert Workspace(tmp_path).score(entry, entry.assign(F1=entry.F1 + 3)).measures["MAE"] == 1


def test_rounding_and_bounds_shape_the_entry_and_its_check(cli, tmp_path):
    train, test = parts(panel())
    initialise(download(tmp_path, train=train, test=test))
    with (tmp_path / "stackbike.toml").open("a") as file:
        file.write("decimals = 0\nminimum = 2\nmaximum = 30\n")
    entry = render(load_task(tmp_path), np.resize([0.2, 7.6, 99], 60))
    assert set(entry.sold) == {2, 8, 30}
    entry.assign(sold=7.5).to_csv(tmp_path / "entry.csv", index=False)
    assert "`decimals`" in cli("check", "entry.csv", fails=True).stderr


REAL = {
    "walmart": (("Dept", "Store"), 2, {"US"}),
    "recruit": (("air_store_id",), 2, {"JP"}),
    "nordic-shops": (("country", "product", "store"), 0, {"FI", "NO", "SE"}),
    "dengue": (("city",), 1, {None}),
}


@pytest.mark.parametrize("name", REAL)
def test_real_competitions_load_unaided(tmp_path, shared, name):
    task = initialise(tmp_path, data=shared / "competitions" / name, metric="mae").task
    assert (task.settings.series, len(task.settings.joins), set(task.countries)) == REAL[name]
