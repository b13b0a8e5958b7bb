import numpy as np
import pandas as pd
import pytest

from stackbike import Workspace
from stackbike.evaluation.folds import make_folds


def load(folder, time, /, **flags):
    sold = np.random.default_rng(0).poisson(30, len(time))
    return Workspace(folder).init(pd.DataFrame({"when": time, "sold": sold}), **flags).task


@pytest.mark.parametrize(
    ("step", "count", "words", "seasons", "period"),
    [
        ("s", 30, "second", (60, 3600, 86_400, 604_800, 31_449_600), "second"),
        ("10s", 200, "10 seconds", (6, 360, 8640, 60_480, 3_144_960), "minute"),
        ("5min", 500, "5 minutes", (12, 288, 2016, 104_832), "hour"),
        ("h", 400, "hour", (24, 168, 8736), "day"),
        ("D", 60, "day", (7, 364), "day"),
        ("B", 60, "business day", (5, 260), "business day"),
        (pd.offsets.CDay(weekmask="1111001"), 60, "business day", (5, 260), "business day"),
        ("W-THU", 60, "week", (52,), "week"),
        ("2W", 60, "2 weeks", (26,), "step"),
        ("4W", 12, "4 weeks", (13,), "step"),
        ("SMS", 60, "half month", (24,), "half month"),
        ("MS", 600, "month", (12,), "month"),
        ("ME", 60, "month", (12,), "month"),
        ("QE", 60, "quarter", (4,), "quarter"),
        ("YS", 90, "year", (), "year"),
    ],
)
def test_every_step_is_found_and_continued(tmp_path, step, count, words, seasons, period):
    time = pd.date_range("1971-03-02", periods=count + 6, freq=step)
    task = load(tmp_path, time[:count], horizon="6")
    frequency = task.frequency
    assert (str(frequency), frequency.seasons, frequency.period_name) == (words, seasons, period)
    assert list(task.test.time) == list(time[count:])
    assert (np.diff(frequency.steps(np.append(task.train.time, task.test.time))) == 1).all()
    assert len(make_folds(task).folds) >= 2


def test_numbered_periods_go_on_counting(tmp_path):
    task = load(tmp_path, range(10, 400, 5), time="when", horizon="3")
    assert not task.frequency.dated
    assert task.frequency.seasons == ()
    assert task.layout.ids["when"].tolist() == ["400", "405", "410"]


def test_yearly_data_takes_a_horizon_of_years(tmp_path):
    task = load(tmp_path, pd.date_range("1950", "2020", freq="YS"), horizon="12y")
    assert task.layout.ids["when"].iloc[-1] == "2032-01-01"
