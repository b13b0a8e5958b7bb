import json
import shutil
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest
from task_files import append_settings, city, save, shops, split, task_contents

from stackbike.task.holidays import holiday_names
from stackbike.task.inference.holiday_match import match_calendar
from stackbike.task.settings_file import read_settings
from stackbike.workflows.init import initialise


def inferred(folder, *frames, **flags):
    return initialise(save(folder, *frames), **flags).settings


def test_init_explains_every_column(cli, tmp_path):
    train, test = split(city())
    save(tmp_path, train.assign(revenue=train.rides * 2.5).drop(index=[30, 31]), test)
    shown = " ".join(cli("init").stdout.split())
    for line in (
        "when time",
        "rides target the total of other columns",
        "members part members + visitors = rides",
        "temp covariate in both files",
        "revenue past only not in test.csv",
        "Split forward",
        "Gaps 2 absent rows",
        "Repeats none",
    ):
        assert line in shown
    assert read_settings(tmp_path).covariates == ("sky", "temp")


def test_ids_and_counters_are_never_covariates(tmp_path):
    frame = city()
    frame = frame.assign(
        n=frame.index + 7,
        shuffled=np.random.default_rng(0).permutation(len(frame)),
        elapsed=frame.index // 24,
        code=[f"r{number}" for number in frame.index],
    )
    train, test = split(frame)
    settings = inferred(tmp_path, train, test, test[["code"]].assign(rides=0))
    assert (settings.id, settings.covariates) == ("code", ("sky", "temp"))


@pytest.mark.parametrize(
    "spread",
    [
        {"Date": "%Y-%m-%d", "Hour": "%H"},
        {"date": "%d/%m/%Y", "time": "%I:%M %p"},
        {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H"},
    ],
)
def test_time_may_be_spread_over_columns(tmp_path, spread):
    frame = city()
    when = frame.pop("when")
    frame = frame.assign(**{name: when.dt.strftime(form) for name, form in spread.items()})
    task = initialise(save(tmp_path, *split(frame))).task
    assert task.settings.time == tuple(spread)
    assert (np.concatenate([task.train.time, task.test.time]) == when).all()


@pytest.mark.parametrize(("step", "days"), [("15min", 12), ("1D", 60), ("7D", 280)])
def test_steps(tmp_path, step, days):
    assert initialise(save(tmp_path, city(days, step))).task.step == pd.Timedelta(step)


def test_several_series_keys_and_a_sparse_panel(tmp_path):
    settings = inferred(
        tmp_path, *split(shops().sample(frac=0.7, random_state=0).sort_index(), ["sales"])
    )
    assert (settings.series, settings.covariates) == (("item", "store"), ("price",))


def test_repeated_times_are_not_series(tmp_path):
    train, test = split(city())
    train = pd.concat([train, train[:60].assign(sky="hail")])
    inference = initialise(save(tmp_path, train, test))
    assert inference.settings.series == ()
    assert "60 train rows repeat" in str(inference)


def test_without_a_test_file_only_what_is_known_in_advance_is_used(tmp_path):
    frame = city()
    frame = frame.assign(
        closed=frame.when.dt.day_of_week // 6,
        revenue=frame.rides * 2.5,
        day_total=frame.groupby(frame.when.dt.date).rides.transform("sum"),
        offer=np.random.default_rng(1).integers(2, size=len(frame)),
    )
    settings = inferred(tmp_path, frame)
    assert (settings.targets, settings.covariates) == (("rides",), ("closed", "sky", "temp"))
    assert "offer" in inferred(tmp_path, frame, known=["Offer"]).covariates


def test_columns_json_settles_the_roles(tmp_path):
    frame = shops().assign(label=lambda frame: frame.store.map(str), rain_delay=np.arange(240) % 7)
    save(tmp_path, frame)
    roles = {"time": ["date"], "series": ["store", "item"], "targets": ["price"], "known": []}
    roles |= {"outcomes": ["sales", "rain_delay"], "labels": ["label"], "country": "US-NY"}
    (tmp_path / "data/columns.json").write_text(json.dumps(roles))
    settings = initialise(tmp_path).settings
    assert (settings.targets, settings.covariates, settings.country) == (("price",), (), "US-NY")


def test_a_label_that_groups_the_series_serves_for_totals(cli, tmp_path):
    days = pd.date_range("2023-03-01", periods=60)
    frame = pd.MultiIndex.from_product([days, range(4)], names=["time", "zone"]).to_frame()
    frame["trips"] = 10 + frame["zone"] + np.arange(240) % 7
    frame["zone_name"] = frame["zone"].map(dict(enumerate(["Mill", "Quay", "Green", "Fort"])))
    frame["borough"] = frame["zone"].map({0: "North", 1: "North", 2: "South"})
    frame["shift"] = np.resize(["early", "late", "night"], 240)
    save(tmp_path, frame)
    roles = {"series": ["zone"], "labels": ["zone_name", "borough", "shift"]}
    (tmp_path / "data/columns.json").write_text(json.dumps(roles))
    for _ in range(2):  # the second keeps the first one's roles
        settings = initialise(tmp_path).settings
        assert (settings.static, settings.covariates) == (("borough",), ())
    cli("tune", "--trials", 1)
    cli("forecast", "--horizon", "2d", "--by", "borough", "--out", "totals.csv")
    assert pd.read_csv("totals.csv")["borough"].fillna("").tolist() == ["North", "South", ""] * 2


def test_a_test_file_that_holds_the_answers_leaks_no_part(tmp_path):
    settings = inferred(tmp_path, *split(city(), []))
    assert (settings.targets, settings.covariates) == (("rides",), ("sky", "temp"))


def test_a_zip_with_parquet_and_any_letter_case(cli, tmp_path):
    train, test = split(city())
    with zipfile.ZipFile(tmp_path / "contest.zip", "w") as archive:
        archive.writestr("Train.parquet", train.to_parquet())
        archive.writestr("TEST.CSV", test.to_csv(index=False))
        archive.writestr("sampleSubmission.csv", test[["when"]].assign(rides=0).to_csv(index=False))
    cli("init", "--data", "contest.zip")
    assert read_settings(tmp_path).sample == "data/contest/sampleSubmission.csv"


def test_init_again_keeps_edits_and_a_backup(cli, tmp_path):
    save(tmp_path, *split(city()))
    cli("init", "--metric", "mae")
    append_settings(
        tmp_path, '# mine\nexclude = [[2023-03-02, 2023-03-02]]\n[events]\n"a b" = [2023-03-05]'
    )
    before, text = read_settings(tmp_path), (tmp_path / "stackbike.toml").read_text()
    assert "stackbike.toml.1.bak" in cli("init").stdout
    assert read_settings(tmp_path) == before
    assert before.events == {"a b": (date(2023, 3, 5),)}
    assert (tmp_path / "stackbike.toml.1.bak").read_text() == text
    assert "Changed: priors" in cli("init", "--no-priors").stdout


@pytest.mark.parametrize("country", ["US-DC", "GB-ENG", "FR", "PL"])
def test_the_calendar_is_found_from_the_flag(tmp_path, country):
    frame = city(730, "D", "2021-01-01")
    names = frame.when.dt.date.map(holiday_names(country, [2021, 2022])).fillna("None")
    task = initialise(save(tmp_path, *split(frame.assign(holiday=names)))).task
    assert task.settings.country == country
    assert "holiday" not in task.train.covariates
    assert (task.train.holiday == (names != "None")[: len(task.train)]).all()


def test_a_flag_that_matches_no_calendar_is_reported(tmp_path):
    frame = city(365, "D")
    flag = frame.index % 29 == 0
    assert match_calendar(frame.when.to_numpy(), flag, ["DE"], anywhere=False) == []
    inference = initialise(save(tmp_path, frame.assign(is_holiday=flag)))
    assert inference.settings.country is None
    assert "no calendar clearly matches 'is_holiday'" in str(inference)


def test_holiday_names_ignore_the_locale(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "uk")
    assert holiday_names("DE", [2023])[date(2023, 12, 25)] == "Christmas Day"


@pytest.mark.parametrize(
    ("name", "series", "country", "parts", "id_column"),
    [
        ("dc-bikes", 1, "US-DC", 2, None),
        ("dc-daily", 1, "US-DC", 2, "instant"),
        ("london-bikes", 1, "GB-ENG", 0, None),
        ("metro-traffic", 1, "US", 0, "id"),
        ("uber-boroughs", 7, "US", 0, "id"),
        ("taxi-zones", 257, "", 0, "id"),
        ("air-quality", 1, "", 0, None),
    ],
)
def test_real_tasks(tmp_path, shared, name, series, country, parts, id_column):
    task = initialise(tmp_path, data=shared / "tasks" / name).task
    settings = task.settings
    assert (len(task.series_names), len(settings.parts), settings.id) == (series, parts, id_column)
    assert (settings.country or "").startswith(country)


def test_real_files_saved_again(cli, tmp_path, shared):
    shutil.copytree(shared / "tasks/dc-bikes", tmp_path / "data", copy_function=shutil.copyfile)
    clean = task_contents(initialise(tmp_path).task)
    train, resaved = tmp_path / "data/train.csv", shared / "raw/resaved"
    train.write_bytes((resaved / "whole_line_quoted.csv").read_bytes())
    assert task_contents(initialise(tmp_path).task) == clean
    train.write_bytes((resaved / "season_letters.csv").read_bytes())
    assert "'season' holds text in train.csv" in cli("init", fails=True).stderr
    train.write_bytes((resaved / "day_first_dates.csv").read_bytes())
    assert "'temperature' is only in train.csv and 'temp'" in cli("init", fails=True).stderr
    train.write_bytes(train.read_bytes().replace(b"temperature", b"temp"))
    assert task_contents(initialise(tmp_path).task) == clean


def test_attributes_of_a_series_are_static_even_if_the_test_file_lacks_them(tmp_path):
    frame = shops().assign(
        floor=lambda f: f.store * 2.5, kind=lambda f: np.where(f.store > 1, "b", "a")
    )
    frame["offer"] = np.where(frame.date.dt.day == 5, "yes", "")
    task = initialise(save(tmp_path, *split(frame, ["sales", "kind"]))).task
    assert list(task.train.covariates) == ["offer", "price"]
    assert task.static[:3].to_numpy().tolist() == [
        ["NA", "1", 2.5, "a"],
        ["NA", "2", 5, "b"],
        ["NA", "10", 25, "b"],
    ]
