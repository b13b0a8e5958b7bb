"""What would go wrong unseen: a column that returns, rows cut from their day, a skipped label."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from task_files import city, save, shops, split

from stackbike import Workspace
from stackbike.files import stamps
from stackbike.task.loading import load_task
from stackbike.task.settings_file import read_settings, settings_text
from stackbike.workflows.init import initialise


def edit(folder, **changes):
    (folder / "stackbike.toml").write_text(settings_text(replace(read_settings(folder), **changes)))


@pytest.mark.parametrize(
    "changes",
    [
        {"covariates": ("sky",)},
        {"covariates": ("sky",), "past_covariates": ("temp",)},
        {"holiday_flag": None},
        {"parts": ()},
    ],
)
def test_a_removal_stands_and_a_new_column_is_found(tmp_path, changes):
    frame = city().assign(holiday=lambda f: (f.when.dt.day == 8).astype(int))
    initialise(save(tmp_path, *split(frame)))
    edit(tmp_path, **changes)
    for flags in ({"metric": "mae"}, {}, {"data": tmp_path / "data"}):
        settings = initialise(tmp_path, **flags).settings
        assert {key: getattr(settings, key) for key in changes} == changes
    save(tmp_path, *split(frame.assign(wind=frame.temp.to_numpy()[::-1])))
    assert "wind" in initialise(tmp_path).settings.covariates
    assert "temp" in initialise(tmp_path, known=["Temp"]).settings.covariates
    assert "temp" in initialise(tmp_path).settings.covariates


def test_a_removal_stands_without_a_record_of_roles(tmp_path):
    initialise(save(tmp_path, *split(city())))
    edit(tmp_path, covariates=("sky",))
    (tmp_path / "stackbike.roles.json").unlink()
    assert [initialise(tmp_path).settings.covariates for _ in range(2)] == [("sky",)] * 2


def test_part_of_a_day_gets_its_surroundings_or_a_note(tmp_path):
    frame = city().drop(columns=["members", "visitors", "sky"])
    frame["rides"] = (frame.rides * np.exp(frame.temp.rolling(3, 1).mean() / 5)).round()
    train, test = split(frame, ["rides"])
    workspace = Workspace(save(tmp_path, train, test))
    workspace.init()
    workspace.tune(trials=1, models=["profile"], jobs=1)
    whole, part = (workspace.predict(rows, quantiles=[0.9]) for rows in (test, test[62:56:-1]))
    assert part.rides.tolist() == pytest.approx(whole.rides[part.index].tolist(), rel=1e-6)
    assert (part.rides_q90 > part.rides).all()
    later = test.assign(when=test.when + pd.Timedelta(days=7))
    notes = [
        str(x.attrs["notes"]) for x in (part, *map(workspace.predict, (later[:24], later[:6])))
    ]
    assert ["rest of their day" in note for note in notes] == [False, False, True]


@pytest.mark.parametrize(
    ("step", "mark", "flags", "said"),
    [
        ("h", "Z", {}, True),
        ("h", "+00:00", {"timezone": "UTC"}, False),
        ("h", "", {}, False),
        ("D", "Z", {}, False),
    ],
)
def test_init_says_that_hours_are_in_utc(tmp_path, step, mark, flags, said):
    frame = city(step=step)
    save(tmp_path, frame.assign(when=frame.when.dt.strftime("%Y-%m-%dT%H:%M:%S") + mark))
    assert ("--timezone" in str(initialise(tmp_path, **flags))) == said


def test_series_that_only_the_covariates_file_has_are_named(tmp_path):
    initialise(save(tmp_path, shops()), known=["price"])
    plan = pd.DataFrame({"date": "2023-04-10", "store": ["01", "3"], "item": "Tea", "price": 5})
    notes = [load_task(tmp_path, covariates=rows).notes for rows in (plan, plan[:1])]
    assert "match no series: item 'Tea', store '3'." in "".join(notes[0])
    assert "no series" not in "".join(notes[1])


@pytest.mark.parametrize(("days", "kept"), [(60, True), (30, False)])
def test_a_joined_event_is_kept_though_the_test_rows_have_none(tmp_path, days, kept):
    save(tmp_path, *split(shops(), ["sales"]))
    calendar = pd.DataFrame({"date": pd.date_range("2023-03-01", periods=days)})
    calendar["event_name_1"] = pd.Series({3: "Final", 17: "Fair", 28: "Fair", 43: "Final"})
    calendar["parade"] = pd.Series({5: 1, 20: 1})
    calendar.to_csv(tmp_path / "data/calendar.csv", index=False)
    task = initialise(tmp_path).task
    assert [name in task.settings.covariates for name in ("event_name_1", "parade")] == [kept] * 2
    if kept:
        future = load_task(tmp_path, horizon="21d").test
        assert future.covariates.event_name_1.dropna().tolist() == ["Final"] * 6
        assert future.covariates.parade.isna().all()


def test_the_same_dates_are_parsed_once(tmp_path, monkeypatch):
    frame, parsed, parse = city(step="D", start="1987-03-01"), [], stamps._read_days
    monkeypatch.setattr(stamps, "_read_days", lambda dates: parsed.append(dates) or parse(dates))
    save(tmp_path, *split(frame.drop(columns="temp")))
    frame[["when", "temp"]].to_csv(tmp_path / "data/weather.csv", index=False)
    assert "temp" in initialise(tmp_path).settings.covariates
    assert len(parsed) == len(set(map(tuple, parsed))) > 0
