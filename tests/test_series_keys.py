"""Series stay apart and keep their names; repeated rows and planned rows are what the user says."""

import numpy as np
import pandas as pd
import pytest
from task_files import save

from stackbike import Workspace
from stackbike.errors import StackbikeError
from stackbike.task.loading import load_task
from stackbike.workflows.init import initialise

DAYS = pd.date_range("2020-02-03", periods=240)


def kiosks(spans, column="kiosk"):
    frames = [
        pd.DataFrame({"date": days, column: name, "sales": 10 * number + days.day % 5 + 1})
        for number, (name, days) in enumerate(spans.items())
    ]
    return pd.concat(frames, ignore_index=True)


@pytest.mark.parametrize(
    "names",
    [("0031", "05", "1200"), ("7", "007", "07"), ("ab", "AB", "c"), ("1.1", "1.10", "2.5")],
)
def test_keys_that_share_a_time_stay_apart_and_come_back_as_written(tmp_path, names):
    task = initialise(save(tmp_path, kiosks(dict.fromkeys(names, DAYS[:30])))).task
    assert sorted(task.layout.ids.kiosk.unique()) == sorted(names)
    rows = pd.DataFrame({"date": DAYS[31], "kiosk": names})
    asked = load_task(tmp_path, rows=rows)
    level = pd.Series(task.targets[:, 0] // 10).groupby(task.train.series).first()
    assert level[asked.test.series[asked.layout.order]].tolist() == [0, 1, 2]


def test_spellings_that_take_turns_are_one_series(tmp_path):
    frame = kiosks({"Quay": DAYS[:20], "QUAY": DAYS[20:40], "Mill": DAYS[:40]})
    assert len(initialise(save(tmp_path, frame)).task.static) == 2


@pytest.mark.parametrize(
    ("spans", "column"),
    [
        ({"old": DAYS, "new": DAYS[-15:], "newer": DAYS[-9:]}, "kiosk"),
        ({"old": DAYS[:200], "new": DAYS[200:]}, "branch"),
        ({"Monday market": DAYS[::7], "Friday market": DAYS[4::7]}, "site"),
    ],
)
def test_young_series_and_those_that_never_meet_are_not_merged(tmp_path, spans, column):
    task = initialise(save(tmp_path, kiosks(spans, column))).task
    assert set(task.series_names) == set(spans)


def test_two_series_of_one_town_are_not_merged(tmp_path):
    frame = kiosks({f"k{n}": DAYS[:20] for n in range(80)})
    frame["city"] = frame.kiosk.str.replace("k", "c").replace("c1", "c0")
    assert initialise(save(tmp_path, frame)).settings.series == ("kiosk",)


def test_a_series_without_any_target_is_named(tmp_path):
    frame = kiosks(dict.fromkeys(["quay", "mill", "park"], DAYS[:30]))
    frame["sales"] = frame.sales.mask(frame.kiosk == "park")
    assert "get no forecast: kiosk 'park'" in repr(initialise(save(tmp_path, frame)))


def test_order_lines_need_a_choice(cli, tmp_path):
    days = kiosks(dict.fromkeys(["quay", "mill"], DAYS[:30]), "store")
    counts = np.random.default_rng(0).integers(2, 6, len(days))
    save(tmp_path, days.loc[days.index.repeat(counts)])
    assert "--repeats sum" in cli("init", fails=True).stderr
    lines = (days.sales * counts).sum()
    expected = {"sum": (60, lines), "mean": (60, days.sales.sum()), "keep": (counts.sum(), lines)}
    for how, (rows, total) in expected.items():
        task = initialise(tmp_path, repeats=how).task
        assert (len(task.static), len(task.train), task.targets.sum()) == (2, rows, total)


def test_the_hour_that_clocks_repeat_needs_none(tmp_path):
    time = pd.date_range("2022-10-20", periods=400, freq="h", tz="Europe/Oslo").tz_localize(None)
    frame = pd.DataFrame({"time": time, "load": np.arange(400) % 24 + 1})
    assert len(initialise(save(tmp_path, frame)).task.train) == 400
    with pytest.raises(StackbikeError, match="--repeats"):
        initialise(save(tmp_path, pd.concat([frame, frame[12:13]])))


def test_rows_after_the_last_target_are_the_plan(tmp_path):
    frame = kiosks(dict.fromkeys(["quay", "mill"], DAYS[:50]))
    random = np.random.default_rng(0)
    frame = frame.assign(discount=random.random(100).round(2), queue=random.random(100))
    frame.loc[frame.date >= DAYS[46], ["sales", "queue"]] = np.nan
    task = initialise(save(tmp_path, frame)).task
    planned = frame[frame.sales.isna()].sort_values(["date", "kiosk"])
    assert task.test.covariates.discount.tolist() == planned.discount.tolist()
    assert task.settings.past_covariates == ("queue",)
    change = pd.DataFrame({"date": [DAYS[47]], "discount": [5.0]})
    changed = load_task(tmp_path, covariates=change).test.covariates.discount
    assert changed.tolist() == planned.discount.mask(planned.date == DAYS[47], 5).tolist()


def test_predictions_line_up_with_the_callers_rows(tmp_path):
    frame = kiosks(dict.fromkeys(["quay", "mill", "park"], DAYS[:50]))
    workspace = Workspace(tmp_path)
    workspace.init(frame[frame.date < DAYS[45]])
    workspace.tune(1, models="profile", jobs=1)
    later = frame[frame.date >= DAYS[45]].sample(frac=1, random_state=0)
    later["guess"] = workspace.predict(later.drop(columns="sales"), jobs=1).sales
    assert ((later.guess - later.sales).abs() < 5).all()
