"""What every registered family must do."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

from stackbike.errors import StackbikeError
from stackbike.evaluation.folds import make_folds
from stackbike.execution.context import FitContext
from stackbike.files.tables import read_table
from stackbike.metrics.builtin import METRICS
from stackbike.models.member import predict
from stackbike.models.registry import choose_spaces, family_names, load_family
from stackbike.models.spaces.space import Start
from stackbike.search.portfolio import task_traits
from stackbike.simulation import simulate_city
from stackbike.store.project import Project
from stackbike.store.records import Member
from stackbike.task.loading import build_task
from stackbike.task.rows import take
from stackbike.task.settings import Settings
from stackbike.task.sources import Sources

NO_WORKSPACE = Path(__file__).parent
EFFORT = {
    "rounds": 8,
    "max_iter": 5,
    "n_estimators": 4,
    "epochs": 3,
    "updates": 4,
    "landmarks": 30,
    "rows": 1500,
}
SETTINGS = Settings(
    "train",
    "test",
    time=("time",),
    targets=("rides",),
    parts=("members", "visitors"),
    series=("station",),
    covariates=("temperature", "rain", "sky"),
    country="US",
    peak_hours=(8, 9, 17, 18),
)


def city(days, step, series=2):
    frame = simulate_city(days, series, start="2022-03-01", step=step)
    frame["sky"] = np.where(frame["humidity"] > 70, "grey", "blue")
    outage = frame["time"].dt.normalize() == "2022-03-09"
    frame.loc[outage, ["members", "visitors", "rides"]] = 0
    return frame


def task_of(frame, held_out, **settings):
    test = frame[held_out].drop(columns=["members", "visitors", "rides"])
    sources = Sources(read_table(frame[~held_out]), read_table(test), None)
    return build_task(replace(SETTINGS, **settings), sources)


def forward(**settings):
    frame = city(36, "3h")
    return task_of(frame, frame["time"] >= "2022-04-03", **settings)


def interleaved():
    frame = city(45, "3h", series=3)
    return task_of(frame, frame["time"].dt.day.between(12, 14))


def daily():
    frame = city(460, "1D")
    return task_of(frame, frame["time"] >= "2023-05-20")


def untidy():
    """Missing covariates and rows; in the test, an unseen category and a new series too."""
    frame = city(36, "3h").sample(frac=0.9, random_state=0)
    held_out = frame["time"] >= "2022-04-03"
    frame.loc[frame.index % 5 == 0, ["temperature", "sky"]] = np.nan
    frame.loc[held_out, "rain"] = np.nan
    frame.loc[held_out & (frame.index % 3 == 0), "sky"] = "hail"
    frame.loc[held_out & (frame["station"] == "station-2"), "station"] = "station-new"
    return task_of(frame, held_out)


def coarse(step, length, numbered=False):
    """Four shops with a yearly season, a peak, a promotion and a spell of closure."""
    random, time = np.random.default_rng(0), pd.date_range("2016-01-01", periods=length, freq=step)
    season = 1 + 0.4 * np.sin(time.day_of_year / 58) + (time.day_of_year > 358)
    frames = []
    for number in range(4):
        rain = random.random(length)
        rate = 40 * (number + 1) * season * (1.5 - rain) * np.linspace(1, 1.5, length)
        rate *= (number > 0) | (abs(np.arange(length) - length / 2) > 7)
        members, visitors = random.poisson(rate), random.poisson(rate / 4)
        columns = {"members": members, "visitors": visitors, "rides": members + visitors}
        columns |= {"temperature": random.normal(size=length), "rain": rain, "sky": "blue"}
        when = np.arange(1, length + 1) if numbered else time
        frames.append(pd.DataFrame({"time": when, "station": f"s{number}", **columns}))
    frame = pd.concat(frames, ignore_index=True)
    return task_of(frame, frame["time"] >= when[-6])


TASKS = {
    "weekly": lambda: coarse("W-MON", 160),
    "monthly": lambda: coarse("MS", 48),
    "numbered": lambda: coarse("MS", 60, numbered=True),
    "forward": forward,
    "interleaved": interleaved,
    "daily": daily,
    "one step": lambda: forward(one_step=True),
    "untidy": untidy,
    **{
        metric: lambda metric=metric: forward(metric=metric)
        for metric in sorted(METRICS.keys() - {"rmsle"})
    },
}


@cache
def context_for(kind):
    task = TASKS[kind]()
    return FitContext(task, make_folds(task))


@pytest.fixture(scope="module", autouse=True)
def offline_on_one_thread():
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):
        patch.setenv("HF_HUB_OFFLINE", "1")
        yield


@pytest.fixture(scope="module", params=family_names(NO_WORKSPACE))
def space(request):
    if request.param == "chronos":
        hub = pytest.importorskip("huggingface_hub", reason="needs the neural extra")
        if not isinstance(hub.try_to_load_from_cache("amazon/chronos-2", "model.safetensors"), str):
            pytest.skip("needs amazon/chronos-2 in the local model cache")
    space = choose_spaces(NO_WORKSPACE, [request.param])[0]
    if reason := why_unsuited(space, "forward") and why_unsuited(space, "one step"):
        assert "extra" in reason
        pytest.skip(reason)
    return space


def why_unsuited(space, kind):
    try:
        return load_family(space.name).why_unsuited(context_for(kind).task)
    except StackbikeError as error:
        return str(error)


def served(space, kind):
    if reason := why_unsuited(space, kind):
        pytest.skip(f"{space.name} declines this task: {reason}")
    return context_for(kind)


def least_effort(space):
    if space.name == "chronos":
        return {"context": 32}
    return {key: value for key, value in EFFORT.items() if key in space.parameters}


def cheap(space, **changes):
    return space.defaults | least_effort(space) | changes


def member(space, params):
    return Member("trial", space.name, load_family(space.name).version, params, seed=7)


def first_fold(space, params, context):
    return predict(member(space, params), context.fold_problems(context.folds.folds[0]))


def with_outcomes_changed(context, rows):
    outcomes = context.task.outcomes.copy()
    outcomes.iloc[rows] = outcomes.iloc[rows].to_numpy()[::-1] * 3 + 50
    return FitContext(replace(context.task, outcomes=outcomes), context.folds)


def switched_on(space):
    """Every optional feature at once, so that each has its chance to leak."""
    last = {key: p.choices[-1] for key, p in space.parameters.items() if p.choices}
    flags = {key: True for key, value in last.items() if isinstance(value, bool)}
    return (
        space.defaults
        | {key: last[key] for key in last.keys() - {"baseline"}}
        | flags
        | least_effort(space)
    )


@pytest.mark.parametrize("kind", ["forward", "interleaved", "daily", "monthly"])
def test_held_out_targets_never_reach_their_predictions(space, kind):
    context = served(space, kind)
    changed = with_outcomes_changed(context, context.folds.folds[0].held)
    for params in (cheap(space), switched_on(space)):
        assert np.array_equal(
            first_fold(space, params, context), first_fold(space, params, changed)
        )


def test_one_step_ahead_a_row_sees_only_earlier_targets(space):
    context = served(space, "one step")
    held = context.folds.folds[0].held
    time = context.task.train.time[held]
    moment = time[len(time) // 2]
    changed = with_outcomes_changed(context, held[time >= moment])
    before, after = (first_fold(space, switched_on(space), each) for each in (context, changed))
    np.testing.assert_allclose(before[time <= moment], after[time <= moment], atol=1e-5)


@pytest.mark.parametrize("kind", ["daily", "monthly"])
def test_the_first_steps_ignore_how_many_follow(space, kind):
    if space.name == "chronos":
        pytest.skip("every step of its forecast attends to the others")
    context = served(space, kind)
    task, count = context.task, len(context.task.test) // 2
    first = replace(task, test=take(task.test, np.arange(count)))
    shorter = FitContext(first, horizon=context.folds.horizon)
    compared = np.flatnonzero(first.test.time < first.test.time[-1])  # a covariate may lead by one
    for start, _ in space.portfolio(traits(kind)) or [Start(space.defaults)]:
        trial = member(space, start | least_effort(space))
        long, short = (
            predict(trial, each.test_problems(0))[compared] for each in (context, shorter)
        )
        np.testing.assert_allclose(short, long, rtol=1e-4)


def test_predictions_repeat_and_follow_the_past(space):
    context, params = served(space, "forward"), cheap(space)
    first = first_fold(space, params, context)
    assert np.array_equal(first, first_fold(space, params, FitContext(context.task, context.folds)))
    busier = with_outcomes_changed(context, context.folds.folds[0].past)
    assert first_fold(space, params, busier).mean() > first.mean()


@pytest.mark.parametrize(
    "kind",
    ["untidy", "daily", "weekly", "monthly", "numbered", *sorted(METRICS.keys() - {"rmsle"})],
)
def test_every_test_row_gets_a_finite_prediction(space, kind):
    context = served(space, kind)
    values = predict(member(space, cheap(space)), context.test_problems(0))
    assert values.shape == (len(context.task.test), 1)
    assert np.isfinite(values).all()
    assert values.min() >= 0 and values.max() > 0


@pytest.mark.parametrize("sold", [[], [0], [-1]], ids=["never", "first", "last"])
def test_a_target_that_has_hardly_sold_stays_near_zero(space, sold):
    context = served(space, "monthly")
    outcomes = context.task.outcomes * 0
    outcomes.iloc[sold] = 5
    quiet = FitContext(replace(context.task, outcomes=outcomes), context.folds)
    for start, _ in space.portfolio(traits("monthly") | {"sparse"}) or [Start(space.defaults)]:
        values = predict(member(space, start | least_effort(space)), quiet.test_problems(0))
        assert np.median(values) < 0.1


def test_every_declared_parameter_reaches_the_model(space):
    @cache
    def fit(kind, *changes):
        return first_fold(space, cheap(space, **dict(changes)), context_for(kind))

    def reaches(key, parameter):
        kinds = [
            kind
            for kind in ("forward", "monthly", "weekly", "daily", "one step", "interleaved")
            if traits(kind).issuperset(parameter.needs) and not why_unsuited(space, kind)
        ]
        usual = cheap(space)[key]
        others = (
            [usual + 2]
            if key in least_effort(space)
            else [v for v in parameter.edges if v != usual]
        )
        # Some parameters matter only beside a certain choice of another.
        choices = [(k, v) for k, p in space.parameters.items() if k != key for v in p.choices]
        everything = [(k, v) for k, v in switched_on(space).items() if k != key]
        return any(
            not np.array_equal(fit(kind, *beside), fit(kind, *beside, (key, value)))
            for beside in [(), everything, *([choice] for choice in choices)]
            for kind in kinds
            for value in others
        )

    assert [key for key, parameter in space.parameters.items() if not reaches(key, parameter)] == []


def traits(kind):
    context = context_for(kind)
    return task_traits(Project(NO_WORKSPACE, context.task, context.folds, None, None))


def test_each_start_has_a_cost(space):
    family = load_family(space.name)
    assert all(0 < family.cost(start) < 1000 for start, _ in space.portfolio(traits("forward")))
