from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stackbike.errors import StackbikeError
from stackbike.features.split import Split
from stackbike.features.timeline import Timeline
from stackbike.models.families.chronos import cached_model
from stackbike.models.problem import Problem
from stackbike.models.registry import load_family
from stackbike.models.series.departures import profile
from stackbike.models.series.prompts import make_prompts
from stackbike.models.spaces.files import read_space
from stackbike.task.frequency import Frequency
from stackbike.task.settings import Settings
from stackbike.task.task import Rows, Task

FITTED = ["naive", "poisson", "sarima", "gp", "var", "rnn"]
SMOOTHED = ["ets", "theta"]
QUICK = {"rnn": {"updates": 60, "units": 8}, "chronos": {"context": 96}}


def demand(steps=24 * 30, step="1h", series=3):
    """Series with a daily cycle, and spells above and below it that last for hours."""
    random = np.random.default_rng(0)
    time = pd.date_range("2023-03-01", periods=steps, freq=step)
    spells = pd.Series(random.normal(0, 1.2, steps)).ewm(alpha=0.1, adjust=False).mean()
    rate = 60 * np.exp(np.sin(time.hour.to_numpy() * np.pi / 12) + spells.to_numpy())
    frames = [
        pd.DataFrame({"time": time, "series": n, "y": random.poisson(rate * (n + 1)) * 1.0})
        for n in range(series)
    ]
    frame = pd.concat(frames).sort_values(["time", "series"], ignore_index=True)
    return frame.assign(temp=random.normal(size=steps).repeat(series))


def make_task(frame, step="1h", **settings):
    def rows(part):
        time = part["time"].to_numpy("datetime64[s]")
        return Rows(time, part["series"].to_numpy(), part[["temp"]], np.zeros(len(part), bool))

    return Task(
        Settings("train.csv", targets=("y",), **settings),
        rows(frame),
        frame[["y"]],
        rows(frame[:1]),
        None,
        pd.DataFrame({"series": range(frame["series"].max() + 1)}, dtype=str),
        Frequency(int(pd.Timedelta(step).total_seconds())),
    )


def make_problem(frame, held, step="1h", **settings):
    timeline = Timeline(make_task(frame, step, **settings))
    split = Split(timeline, np.flatnonzero(~held), np.flatnonzero(held))
    y = frame["y"].to_numpy()
    return Problem(split, y[split.past], y[split.future] if settings.get("one_step") else None)


def last(frame, span):
    return frame["time"] > frame["time"].max() - pd.Timedelta(span)


def forecast(family, problem, **changes):
    if family in QUICK and not find_spec("chronos" if family == "chronos" else "torch"):
        pytest.skip("needs the neural extra")
    if family == "chronos" and not cached_model():
        pytest.skip("needs amazon/chronos-2 in the local Hugging Face cache")
    params = read_space(Path("nowhere"), family).defaults | QUICK.get(family, {}) | changes
    return load_family(family).predict(problem, params, 0)


def error(values, frame):
    return np.sqrt(np.mean((values - np.log1p(frame["y"].to_numpy())) ** 2))


def test_naive_lags_by_time_and_averages_repeats():
    frame = demand(72, series=1).assign(y=np.arange(72.0)).drop([30, 40, 41])
    frame = pd.concat([frame, frame.loc[[25]].assign(y=35.0)]).sort_values("time")
    problem = make_problem(frame, frame.index >= 48, metric="rmse")
    yesterday = np.arange(24.0, 48)
    yesterday[[1, 6, 16, 17]] = 30, 6, 16, 17
    assert forecast("naive", problem, season="day") == pytest.approx(yesterday)
    assert forecast("naive", problem, season="none") == pytest.approx(47)


@pytest.mark.parametrize("family", ["sarima", "gp"])
def test_a_block_with_no_history_gets_the_profile(family):
    frame = demand()
    problem = make_problem(frame, frame["time"] < "2023-03-03")
    expected = profile(problem)[len(problem.demand) :]
    assert forecast(family, problem, covariates=False) == pytest.approx(expected)


@pytest.mark.parametrize("family", ["naive", "ets", "chronos"])
def test_a_block_with_no_history_gets_the_mean_for_its_time_of_week(family):
    frame = demand()
    held = frame["time"] < "2023-03-03"
    slot = [frame["series"], frame["time"].dt.day_of_week, frame["time"].dt.hour]
    expected = np.log1p(frame["y"].mask(held)).groupby(slot).transform("mean")[held]
    assert forecast(family, make_problem(frame, held)) == pytest.approx(expected.to_numpy())


@pytest.mark.parametrize("family", [*FITTED, *SMOOTHED, "intermittent"])
def test_a_revealed_value_alters_later_predictions_only(family):
    frame = demand()
    frame = pd.concat([frame, frame[-60:]]).sort_values("time", ignore_index=True)
    held = last(frame, "2D") | (frame["time"].dt.day == 10)
    problem, time = make_problem(frame, held, one_step=True), frame["time"][held].to_numpy()
    before = forecast(family, problem, season="none" if family == "naive" else "both")
    for row in (31, len(time) - 50):
        revealed = problem.revealed.copy()
        revealed[row] *= 5
        changed = replace(problem, revealed=revealed)
        after = forecast(family, changed, season="none" if family == "naive" else "both")
        later = time > time[row]
        assert (after[~later] == before[~later]).all()
        assert (after[later] != before[later]).any()


@pytest.mark.parametrize("family", [*FITTED[1:], "ets"])
def test_one_step_ahead_beats_the_profile_and_the_last_value(family):
    frame = demand()
    held = last(frame, "5D")
    problem = make_problem(frame, held, one_step=True)
    others = profile(problem)[len(problem.demand) :], forecast("naive", problem, season="none")
    best = min(error(values, frame[held]) for values in others)
    assert error(forecast(family, problem), frame[held]) < best


@pytest.mark.parametrize("family", [*FITTED, "chronos"])
def test_past_only_hides_later_covariates(family):
    frame = demand()
    held, late = last(frame, "1D"), last(frame, "12h")
    changes = {"covariates": "all"} if family == "chronos" else {}
    changed = frame.assign(temp=frame["temp"] + 3 * late)
    before, after = (
        forecast(family, make_problem(x, held, past_only=True), **changes)[~late[held]]
        for x in (frame, changed)
    )
    assert after == pytest.approx(before, abs=1e-6)


@pytest.mark.parametrize("family", [*FITTED, *SMOOTHED])
@pytest.mark.parametrize(("step", "steps"), [("15min", 96 * 9), ("1D", 90), ("7D", 40)])
def test_gaps_and_a_new_series_at_any_step(family, step, steps):
    frame = demand(steps, step)
    cut = frame["time"].quantile(0.9)
    frame = frame[(frame["series"] != 1) | (frame["time"] > cut)]
    frame = frame.sample(frac=0.85, random_state=0).sort_index()
    held = frame["time"] > cut
    assert error(forecast(family, make_problem(frame, held, step)), frame[held]) < 0.7


@pytest.mark.parametrize("family", [*FITTED, *SMOOTHED])
@pytest.mark.parametrize("value", [0.0, 7.0])
def test_a_short_constant_history_carries_on(family, value):
    frame = demand(40, series=1).assign(y=value)
    values = forecast(family, make_problem(frame, last(frame, "10h"), metric="rmse"))
    assert values == pytest.approx(value, abs=0.05)


@pytest.mark.parametrize("family", ["sarima", "gp", "var", "rnn"])
def test_a_change_of_level_carries_through_a_long_block(family):
    frame = demand(24 * 70)
    frame["y"] *= np.where(last(frame, "35D"), 3, 1)
    held = last(frame, "14D")
    problem = make_problem(frame, held)
    stale = error(profile(problem)[len(problem.demand) :], frame[held])
    assert error(forecast(family, problem), frame[held]) < 0.6 * stale


def test_chronos_follows_the_cycle_and_serves_a_new_series():
    frame = demand()
    frame = frame[(frame["series"] != 1) | last(frame, "1D")]
    held = last(frame, "1D")
    values = forecast("chronos", make_problem(frame, held), context=256)
    assert error(values, frame[held]) < 0.45


def test_chronos_reads_each_series_up_to_its_own_end():
    frame = demand(24 * 12, series=2)
    frame = frame[(frame["series"] == 0) | ~last(frame, "77h")].reset_index(drop=True)
    held = frame.groupby("series").cumcount(ascending=False) < 5
    (prompts,) = make_prompts(make_problem(frame, held, metric="rmse"), 128, "none", 8)
    for number, (_, own) in enumerate(frame[~held].groupby("series")):
        assert prompts.targets[0, number, :128] == pytest.approx(own["y"].to_numpy()[-128:])
    assert np.isnan(prompts.targets[:, :, 128:]).all()
    assert [each.tolist() for each in prompts.cells[1:]] == [[1] * 5 + [0] * 5, [*range(5)] * 2]


def test_chronos_gives_up_context_and_then_covariates_on_a_large_panel(monkeypatch):
    frame = demand(900, "1D", series=4)
    frame["temp"] = frame["y"] + np.random.default_rng(1).normal(size=len(frame))
    problem = make_problem(frame, last(frame, "9D"), "1D")

    def read(budget):
        monkeypatch.setattr("stackbike.models.series.prompts.BUDGET", budget)
        prompts = next(make_prompts(problem, 800, "all", 8))
        return prompts.context, len(prompts.known)

    assert [read(budget) for budget in (1000, 300, 1)] == [(800, 1), (560, 1), (144, 0)]


def test_chronos_reads_a_past_covariate_in_the_past_alone():
    frame = demand(24 * 12, series=1)
    problem = make_problem(frame, frame["time"].dt.day == 8)
    problem.timeline.past_numbers["visits"] = 3 * frame["y"].to_numpy()
    (prompts,) = make_prompts(problem, 128, "all", 8)
    (visits,) = prompts.past.values()
    assert visits[0, :128] == pytest.approx(3 * frame["y"].to_numpy()[168 - 128 : 168])
    assert np.isnan(visits[0, 128:]).all()


def test_objections_give_their_reason():
    frame = demand(48)
    assert load_family("poisson").why_unsuited(make_task(frame)) is None
    assert "below zero" in load_family("poisson").why_unsuited(make_task(frame.assign(y=-1.0)))
    sparse = make_task(demand(48, "1D"), "1s")
    assert "4,060,801 steps" in load_family("gp").why_unsuited(sparse)


@pytest.mark.parametrize("family", ["rnn", "chronos"])
def test_a_missing_extra_gives_the_install_command(family, monkeypatch):
    monkeypatch.setattr("stackbike.errors.find_spec", lambda module: None)
    with pytest.raises(StackbikeError, match=r'pip install "\.\[neural\]"'):
        load_family(family).why_unsuited(make_task(demand(48)))
