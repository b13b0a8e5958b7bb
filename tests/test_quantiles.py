"""Quantiles: their widths, their shape, and what they may draw on."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from stackbike import Workspace
from stackbike.ensemble.noise import measure_noise
from stackbike.ensemble.quantiles import Errors, Situation, offsets
from stackbike.models import member
from stackbike.models.family import Distribution

DAYS = pd.date_range("2021-03-01", periods=168)
CUTOFF = DAYS[140]
DECILES = [f"sold_q{10 * number}" for number in range(1, 10)]


def shops(**sold):
    frames = [pd.DataFrame({"day": DAYS, "shop": shop, "sold": y}) for shop, y in sold.items()]
    return pd.concat(frames, ignore_index=True)


def blended(folder, train, test=None, models="ets", **settings):
    workspace = Workspace(folder)
    workspace.init(train, test, time="day", target="sold", **settings)
    workspace.tune(2, models=models, jobs=1)
    workspace.blend(jobs=1)
    return workspace


def width(frame):
    return frame["sold_q90"] - frame["sold_q10"]


def test_widths_follow_each_series_noise_at_any_size_and_after_a_refit(tmp_path):
    noise = np.random.default_rng(0).normal(size=(12, len(DAYS)))
    sold = {
        f"{kind} {size:g}": size * (1 + share * noise[6 * (kind == "rough") + power])
        for kind, share in (("calm", 0.02), ("rough", 0.2))
        for power, size in enumerate(10.0 ** np.arange(-1, 5))
    }
    rows = shops(**sold)
    workspace = blended(tmp_path, rows[rows["day"] < CUTOFF], horizon="28d", metric="mase")
    got = workspace.forecast(quantiles=np.arange(1, 10) / 10, jobs=1)
    got = got.merge(rows, on=["day", "shop"], suffixes=("", "_actual"))
    assert (np.diff(got[DECILES]) >= 0).all()
    assert (got["sold_q50"] == got["sold"]).all()
    rough = got["shop"].str.startswith("rough")
    covered = got["sold_actual"].between(got["sold_q10"], got["sold_q90"])
    ideal = (np.abs(noise[:, -28:]) < 1.28).reshape(2, -1).mean(axis=1)  # of these very draws
    np.testing.assert_allclose(covered.groupby(rough).mean(), ideal, atol=0.1)

    sooner = workspace.forecast("3d", quantiles=0.9, jobs=1)
    np.testing.assert_allclose(sooner["sold_q90"], got["sold_q90"][: len(sooner)], rtol=1e-5)

    shaken = (rows["shop"] == "calm 100") & (rows["day"] >= CUTOFF)
    rows.loc[shaken, "sold"] += 20 * noise[0, :28]
    workspace.init(rows, time="day", target="sold", horizon="28d", metric="mase")
    workspace.refit(jobs=1)
    later = workspace.forecast(quantiles=[0.1, 0.9], jobs=1)
    change = width(later).groupby(later["shop"]).mean() / width(got).groupby(got["shop"]).mean()
    assert change.pop("calm 100") > 2.5
    assert change.between(0.6, 1.6).all()


def test_widths_grow_with_the_steps_ahead_where_the_level_wanders(tmp_path):
    noise = np.random.default_rng(1).normal(size=(8, len(DAYS)))
    sold = {f"walk {n}": 500 + 5 * noise[n].cumsum() for n in range(4)}
    sold |= {f"flat {n}": 500 + 5 * noise[n] for n in range(4, 8)}
    workspace = blended(tmp_path, shops(**sold), horizon="14d")
    got = workspace.forecast("56d", quantiles=[0.1, 0.9], jobs=1)
    widths = width(got).groupby([got["day"], got["shop"].str[:4]]).mean().unstack()
    growth = widths.iloc[-1] / widths.iloc[0]
    assert growth["walk"] > 2.5
    assert growth["flat"] < 1.7
    assert widths["walk"].iloc[-1] > 1.2 * widths["walk"].iloc[14]


def test_small_counts_get_whole_quantiles_and_a_closed_shop_gets_none(tmp_path):
    rng = np.random.default_rng(2)
    sold = {f"slow {n}": rng.poisson(0.6, len(DAYS)) for n in range(8)}
    rows = shops(**sold, shut=0, busy=rng.poisson(90, len(DAYS)) * (DAYS.day_of_week < 6))
    workspace = blended(tmp_path, rows, horizon="14d", metric="rmse")
    got = workspace.forecast(quantiles=[0.1, 0.9], jobs=1)
    assert got["sold"].between(got["sold_q10"], got["sold_q90"]).all()
    slow = got[got["shop"].str.startswith("slow")]
    assert set(slow["sold_q10"]) == {0}
    assert set(slow["sold_q90"]) <= {1, 2, 3}
    sunday = (got["shop"] == "busy") & (got["day"].dt.day_of_week == 6)
    assert got["sold_q90"][got["shop"] == "shut"].max() < 0.1
    assert got["sold_q90"][sunday].max() < 5


def test_past_only_quantiles_draw_on_nothing_later(tmp_path):
    rows = shops(a=np.random.default_rng(3).poisson(50, len(DAYS)))
    hidden = rows["day"].dt.day > 24
    test = rows.loc[hidden, ["day", "shop"]]
    changed = rows.assign(sold=rows["sold"] * np.where(rows["day"] > "2021-07-01", 3.3, 1))
    got = []
    for name, history in (("before", rows), ("after", changed)):
        workspace = Workspace(tmp_path / name)
        workspace.init(history[~hidden], test, time="day", target="sold", past_only=True)
        workspace.tune(1, models="profile", jobs=1)
        got.append(workspace.predict(test, quantiles=[0.1, 0.9], jobs=1))
    early = got[0]["day"] < "2021-07-01"
    pd.testing.assert_frame_equal(got[0][early], got[1][early])
    assert (width(got[1]) > width(got[0]))[~early].all()


def test_a_member_with_quantiles_of_its_own_contributes_them(tmp_path, monkeypatch):
    family = member.load_family("ets")

    def distribution(problem, params):
        values = family.predict(problem, params, 0)
        return Distribution(values, np.array([0.1, 0.5, 0.9]), values + np.c_[[-30, 0, 60]])

    opinionated = replace(family, distribution=distribution)
    monkeypatch.setattr(member, "load_family", lambda *_: opinionated)
    rows = shops(a=np.random.default_rng(4).normal(100, 1, len(DAYS)))
    workspace = blended(tmp_path, rows, horizon="7d")
    for _ in ("fitted", "stored"):
        got = workspace.forecast(quantiles=[0.1, 0.7], jobs=1)
        assert (got["sold_q10"] - got["sold"]).tolist() == pytest.approx([-30] * 7, abs=1e-3)
        assert (got["sold_q70"] - got["sold"]).tolist() == pytest.approx([30] * 7, abs=1e-3)


@pytest.mark.parametrize("seed", range(30))
def test_quantiles_are_finite_and_in_order_whatever_the_history(seed):
    rng = np.random.default_rng(seed)
    count, length = rng.integers(1, 5), rng.integers(1, 80)
    series, age = np.nonzero(rng.random((count, length)) < rng.choice([0.3, 1]))
    series, age = np.append(series, 0), np.append(age, 0)
    values = rng.poisson(rng.choice([0, 0.1, 50], count)[series]) * 10.0 ** rng.integers(-6, 12)
    noise = measure_noise(values, series, age, count + 1, (7, 364), 8)
    own, ahead = rng.integers(0, count + 1, 900), rng.integers(1, 500, 900)
    level = noise.level[own]
    parts = level * noise.jitter[own], level * noise.drift_in(ahead, own), 0 * level
    rows = Situation(level, rng.exponential(size=900), *parts, ahead, ahead % 9 == 0)
    errors = Errors(rows, level * rng.standard_cauchy(900), ahead)[: rng.choice([0, 1, 900])]
    away = offsets(rows, errors, np.array([0.001, 0.3, 0.5, 0.51, 0.999]))
    assert np.isfinite(away).all()
    assert (np.diff(away, axis=0) >= 0).all()
