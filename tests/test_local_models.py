"""The families that forecast each series from its own past, on patterns with a known answer."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stackbike import Workspace
from stackbike.features.split import Split
from stackbike.features.timeline import Timeline
from stackbike.models.problem import Problem
from stackbike.models.registry import load_family
from stackbike.models.seasons import season_lengths
from stackbike.models.series import batches
from stackbike.models.spaces.files import read_space
from stackbike.task.frequency import DAY, WEEK, Frequency
from stackbike.task.settings import Settings
from stackbike.task.task import Rows, Task

LOCAL = ["ets", "theta", "intermittent", "naive"]
STEPS = {
    "D": Frequency(DAY),
    "7D": Frequency(WEEK),
    "MS": Frequency(1, "month"),
    "number": Frequency(1, "number"),
}
MONTHS = np.array([0.5, 0.6, 1.0, 1.2, 0.9, 1.1, 1.5, 1.4, 0.8, 0.7, 0.9, 1.4])


def problem_of(table, horizon, step="D", metric="rmse", group=None):
    """From steps by series, with NaN where there is no row. Each series' end is held out."""
    table = np.asarray(table, float).reshape(len(table), -1)
    dates = pd.date_range("2015-01-01", periods=len(table), freq=step.replace("number", "D"))
    at, series = np.nonzero(np.isfinite(table))
    held = at > pd.Series(at).groupby(series).transform("max").to_numpy() - horizon
    times, blank = dates.to_numpy("datetime64[s]")[at], pd.DataFrame(index=range(len(at)))
    train, test = (Rows(times[:n], series[:n], blank[:n], at[:n] < 0) for n in (len(at), 1))
    keys = pd.DataFrame({"item": range(table.shape[1]), "group": group}).astype(str)
    settings = Settings("train.csv", targets=("y",), metric=metric)
    y = table[at, series]
    task = Task(settings, train, pd.DataFrame({"y": y}), test, None, keys, STEPS[step])
    return Problem(Split(Timeline(task), np.flatnonzero(~held), np.flatnonzero(held)), y[~held])


def forecast(family, problem, **changes):
    """Raw values, from the model alone: no peak, holiday or closure is taken out for it."""
    params = read_space(Path("nowhere"), family).defaults
    params |= dict.fromkeys(["events", "holidays", "closures"], False)
    return problem.metric.from_scale(load_family(family).predict(problem, params | changes, 0))


def noisy(mean, noise=0.03, seed=0):
    return mean * np.random.default_rng(seed).lognormal(0, noise, np.shape(mean))


def miss(values, truth):
    return np.abs(values - np.ravel(truth)).mean() / np.mean(truth)


@pytest.mark.parametrize(
    ("step", "length", "steps", "found"),
    [("D", 9, 200, (7, 9, 364)), ("number", 12, 60, (12,)), ("7D", 4, 80, (4, 52))],
)
def test_a_cycle_in_no_calendar_is_found_and_followed(step, length, steps, found):
    shape = np.random.default_rng(1).uniform(0.5, 1.5, length)
    mean = (300 + np.arange(steps)) * np.resize(shape, steps)
    problem = problem_of(noisy(mean), length, step)
    assert season_lengths(problem) == found
    assert miss(forecast("ets", problem), mean[-length:]) < 0.05


@pytest.mark.parametrize("seed", range(8))
def test_noise_trends_and_walks_have_no_season(seed):
    random = np.random.default_rng(seed)
    shocks = random.normal(size=(random.integers(10, 700), random.integers(1, 9)))
    line = np.arange(len(shocks))[:, None]
    for table in (shocks, line + shocks, line + 0 * shocks, shocks.cumsum(axis=0), shocks > 1.5):
        assert season_lengths(problem_of(table, 1, "number")) == ()


@pytest.mark.parametrize("family", ["ets", "theta"])
@pytest.mark.parametrize("metric", ["mae", "rmsle"])
class TestSmoothing:
    @pytest.mark.parametrize("months", [14, 24])
    def test_a_short_history_gives_a_season(self, family, metric, months):
        mean = 800 * np.resize(MONTHS, months + 12)
        values = forecast(family, problem_of(noisy(mean), 12, "MS", metric))
        assert miss(values, mean[-12:]) < 0.07

    def test_a_year_and_a_bit_of_days_gives_a_season(self, family, metric):
        mean = 90 + 40 * np.cos(np.arange(490) * 2 * np.pi / 365.25)
        assert miss(forecast(family, problem_of(noisy(mean), 100, "D", metric)), mean[-100:]) < 0.05

    def test_an_outage_last_year_is_not_repeated(self, family, metric):
        sales = noisy(np.full(520, 700))
        sales[110:114] = 5
        assert forecast(family, problem_of(sales, 70, "D", metric)).min() > 600

    @pytest.mark.parametrize("factor", [0.25, 4])
    def test_an_odd_last_value_moves_little(self, family, metric, factor):
        mean = 800 * np.resize(MONTHS, 59)
        sales = noisy(mean)
        sales[-6] *= factor
        assert miss(forecast(family, problem_of(sales, 5, "MS", metric)), mean[-5:]) < 0.07

    def test_a_new_level_is_followed(self, family, metric):
        mean = np.where(np.arange(150) < 132, 70, 180)
        assert miss(forecast(family, problem_of(noisy(mean), 10, "D", metric)), mean[-10:]) < 0.1

    def test_random_walks_are_followed(self, family, metric):
        walks = noisy(np.ones((210, 30)), 0.03).cumprod(axis=0) * 900
        values = forecast(family, problem_of(walks, 10, "D", metric))
        assert miss(values, walks[-10:]) < 1.05 * miss(np.tile(walks[-11], 10), walks[-10:])

    def test_a_straight_decline_goes_on_and_stops_at_zero(self, family, metric):
        mean = np.maximum(600 - 4.0 * np.arange(190), 0)
        values = forecast(family, problem_of(noisy(mean), 70, "D", metric), drift=1.0)
        assert miss(values[:15], mean[120:135]) < 0.15
        assert values.min() >= 0 and values[-1] < 25

    def test_a_running_total_does_not_explode(self, family, metric):
        total = np.rint(9e4 / (1 + np.exp((50 - np.arange(95)) / 6)))
        values = forecast(family, problem_of(total, 35, "D", metric), drift=1.0)
        assert total[59] < values[-1] < 2 * total[-1]

    def test_a_seasonal_product_comes_back(self, family, metric):
        dates = pd.date_range("2015-01-01", "2018-11-25")
        mean = 60.0 * dates.month.isin([11, 12, 1, 2])
        assert miss(forecast(family, problem_of(noisy(mean), 25, "D", metric)), mean[-25:]) < 0.15


def test_a_series_borrows_the_season_of_its_group():
    group = np.arange(40) % 2
    mean = 50 * np.resize(MONTHS, 38)[:, None] ** (1 - 2 * group)
    sales = noisy(mean, 0.35)
    sales[:22, 0] = np.nan
    problem = problem_of(sales, 12, "MS", group=group)
    pooled, alone = (forecast("ets", problem, pooled=each) for each in (True, False))
    assert miss(pooled, mean[-12:]) < 0.8 * miss(alone, mean[-12:])
    assert np.corrcoef(pooled[::40], mean[-12:, 0])[0, 1] > 0.9


def test_a_series_around_zero_keeps_its_sign():
    mean = 30 * (np.resize(MONTHS, 60) - 1)
    values = forecast("ets", problem_of(mean + np.random.default_rng(0).normal(size=60), 12, "MS"))
    assert values == pytest.approx(mean[-12:], abs=2)


@pytest.mark.parametrize("family", ["ets", "theta", "intermittent"])
def test_rare_sales_get_the_point_that_the_metric_wants(family):
    sales = np.random.default_rng(0).poisson([0.2] * 40 + [9], (220, 41))
    mean, median = (
        forecast(family, problem_of(sales, 10, metric=metric)).reshape(10, -1)
        for metric in ("rmse", "smape")
    )
    assert mean[:, :-1].mean() == pytest.approx(0.2, rel=0.1)
    assert (median[:, :-1] == 0).all()
    assert median[:, -1] == pytest.approx(9, rel=0.2)


@pytest.mark.parametrize("latest", [1.0, 0.3, 0.15])
def test_naive_continues_a_line_however_it_averages(latest):
    line = 50 + 3.0 * np.arange(220)
    params = {"season": "none", "growth": 1.0, "damping": 1.0, "latest": latest}
    assert forecast("naive", problem_of(line, 20), **params) == pytest.approx(line[-20:], rel=0.01)


def test_naive_carries_growth_on():
    line = 40 + 3.0 * np.arange(30)
    drift = {"season": "none", "growth": 1.0}
    assert forecast("naive", problem_of(line, 4), **drift, damping=1.0) == pytest.approx(line[-4:])
    damped = forecast("naive", problem_of(line, 3), **drift, damping=0.5)
    assert damped == pytest.approx(line[-4] + [3, 4.5, 5.25])
    sales = np.outer([100, 120, 144], MONTHS).ravel()
    grown = forecast("naive", problem_of(sales, 12, "MS"), growth=1.0)
    assert grown == pytest.approx(sales[-12:])


def test_naive_takes_last_year_or_else_last_week():
    sales = np.arange(400.0)[:, None] * [1, 1]
    sales[:300, 1] = np.nan
    assert forecast("naive", problem_of(sales, 1), season="year") == pytest.approx([35, 392])


def test_a_median_of_weeks_skips_an_odd_one():
    sales = np.resize(np.arange(1.0, 8), 42)
    sales[28:35] = 99
    values = forecast("naive", problem_of(sales, 7), median=True, latest=0.5)
    assert values == pytest.approx(sales[-7:])


def ragged(seed):
    """Series of any size, with gaps, that start and end on their own dates."""
    random = np.random.default_rng(seed)
    steps, count = random.integers(12, 90), random.integers(2, 12)
    table = random.poisson(10 ** random.uniform(-1.5, 5, count), (steps, count)).astype(float)
    first, last = np.sort(random.integers(0, steps, (2, count)), axis=0)
    step = np.arange(steps)[:, None]
    absent = (step < first) | (step > last) | (random.random(table.shape) < 0.15)
    absent[:, 0] = False
    return np.where(absent, np.nan, table)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("family", LOCAL)
@pytest.mark.parametrize("seed", range(9))
def test_a_row_does_not_depend_on_the_other_rows_asked_for(family, seed):
    step, metric = ["D", "MS", "number"][seed % 3], ["rmse", "rmsle", "mae"][seed // 3]
    problem = problem_of(ragged(seed), 6, step, metric)
    values = forecast(family, problem, growth=1.0)
    assert np.isfinite(values).all() and values.min() >= 0
    fewer = replace(problem, split=replace(problem.split, future=problem.split.future[:3]))
    assert forecast(family, fewer, growth=1.0) == pytest.approx(values[:3], rel=1e-5)


@pytest.mark.parametrize("family", LOCAL)
def test_each_series_goes_on_from_its_own_end_in_any_batch(family, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CELLS", 100)
    table = np.resize(MONTHS, 70)[:, None] * np.arange(10, 80, 10)
    table[np.arange(70)[:, None] > 69 - 5 * np.arange(7)] = np.nan
    problem = problem_of(table, 4, "MS")
    truth = table[np.isfinite(table)][problem.split.future]
    assert forecast(family, problem) == pytest.approx(truth, rel=0.02)


def test_the_local_families_forecast_through_the_api(tmp_path):
    dates = pd.date_range("2016-01-01", periods=66, freq="MS")
    mean = 400 * np.resize(MONTHS, 66)
    workspace = Workspace(tmp_path)
    workspace.init(pd.DataFrame({"month": dates, "sales": noisy(mean)})[:60], horizon="6")
    workspace.tune(3, models=["ets", "theta", "naive"], jobs=1)
    workspace.blend(jobs=1)
    values = workspace.predict(pd.DataFrame({"month": dates[60:]}), jobs=1)["sales"].to_numpy()
    assert miss(values, mean[60:]) < 0.05
