from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from cities import city, last_days, workspace_of
from hypothesis import given, settings
from hypothesis import strategies as st

from stackbike import StackbikeError
from stackbike.evaluation.folds import final_blocks, make_folds
from stackbike.files.tables import read_table
from stackbike.task.frequency import Frequency
from stackbike.task.loading import build_task, load_task
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources
from stackbike.task.task import Rows, Task


def task_on(train_days, test_days, **options):
    def rows(days):
        time = np.repeat(np.array(days, "datetime64[D]").astype("datetime64[s]"), 2)
        time[1::2] += np.timedelta64(12, "h")
        return Rows(time, np.zeros(len(time), int), pd.DataFrame(), np.zeros(len(time), bool))

    keys, step = pd.DataFrame(index=[0]), Frequency(43_200)
    return Task(
        Settings("train", **options), rows(train_days), None, rows(test_days), None, keys, step
    )


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    days=st.sets(st.integers(0, 120), min_size=12),
    test=st.sets(st.integers(0, 400), min_size=1, max_size=60),
    kind=st.sampled_from(["auto", "interleaved", "forward", "random"]),
    past_only=st.booleans(),
)
def test_no_day_is_split_or_seen_by_its_own_fold(days, test, kind, past_only):
    task = task_on(sorted(days), sorted(test), folds=kind, past_only=past_only)
    folds, day = make_folds(task), task.train.day
    assert folds.kind == "forward" or len(set(folds.rows)) == len(folds.rows)
    for fold in folds.folds:
        assert not set(day[fold.past]) & set(day[fold.held])
        assert np.isin(day, day[fold.held]).sum() == len(fold.held)
        if past_only or folds.kind == "forward":
            assert day[fold.past].max() < day[fold.held].min()


def test_an_interleaved_test_gives_blocks_from_every_month(tmp_path):
    workspace_of(tmp_path, city(365, step="12h"))
    task = load_task(tmp_path)
    folds = make_folds(task)
    assert str(folds) == "5 interleaved folds"
    assert sorted(folds.rows) == list(range(len(task.train)))
    for fold in folds.folds:
        assert len(np.unique(task.train.time[fold.held].astype("datetime64[M]"))) >= 6


def test_a_later_test_gives_windows_of_its_horizon(tmp_path):
    workspace_of(tmp_path, city(140), last_days(14))
    task = load_task(tmp_path)
    folds = make_folds(task)
    assert folds.kind == "forward"
    assert [len(set(task.train.day[fold.held])) for fold in folds.folds] == [14] * 3
    assert folds.folds[0].held[-1] == len(task.train) - 1


def months(lengths, horizon, ends=None):
    """Monthly series of these lengths, each with a test that follows its own end."""
    frames = [
        pd.DataFrame({"time": pd.date_range(end=end, periods=length + horizon, freq="MS")}).assign(
            shop=f"shop {number}", sales=np.arange(length + horizon) + 1.0
        )
        for number, (length, end) in enumerate(zip(lengths, ends or ["2020-12"] * 9, strict=False))
    ]
    train, test = (
        pd.concat(f[part] for f in frames) for part in (np.s_[:-horizon], np.s_[-horizon:])
    )
    sources = Sources(read_table(train), read_table(test.drop(columns="sales")), None)
    columns = {"time": ("time",), "targets": ("sales",), "series": ("shop",)}
    return build_task(Settings("train", "test", **columns), sources)


def test_folds_overlap_and_shorten_to_keep_two_seasons():
    folds = make_folds(months([36], 12)).folds
    assert [(len(fold.past), len(fold.held)) for fold in folds] == [(32, 4), (28, 8), (24, 12)]


def test_folds_follow_each_series_own_end():
    task = months([90, 70, 80], 6, ends=["2020-12", "2011-03", "2016-07"])
    folds = make_folds(task)
    assert (folds.kind, folds.horizon) == ("forward", 6)
    for number, fold in enumerate(folds.folds, start=1):
        assert np.bincount(task.train.series[fold.held]).tolist() == [6, 6, 6]
        kept = np.bincount(task.train.series[fold.past])
        assert kept.tolist() == [length - 6 * number for length in (90, 70, 80)]


def test_a_gap_before_the_test_is_kept_in_the_folds():
    task = task_on(range(200), range(210, 220))
    for fold in make_folds(task).folds:
        assert task.train.day[fold.held].min() - task.train.day[fold.past].max() == 11


def test_cutoffs_set_the_windows():
    task = task_on(range(100), range(100, 110), cutoffs=(date(1970, 2, 1), date(1970, 3, 1)))
    assert [task.train.day[fold.held].min() for fold in make_folds(task).folds] == [59, 31]
    outside = replace(task.settings, cutoffs=(date(1970, 2, 1), date(1971, 1, 1)))
    with pytest.raises(StackbikeError, match="inside the train period"):
        make_folds(replace(task, settings=outside))


def test_past_only_blocks_end_before_their_test_rows():
    days = np.arange(90)
    task = task_on(days[days % 30 < 20], days[days % 30 >= 20], past_only=True)
    blocks = final_blocks(task)
    assert [len(block.past) for block in blocks] == [40, 80, 120]
    assert all(task.train.time[b.past[-1]] < task.test.time[b.held[0]] for b in blocks)
