"""`forecast --by`: totals that add up, with quantiles that know how errors move together."""

import numpy as np
import pandas as pd
import pytest

from stackbike import StackbikeError, Workspace

DAYS = pd.date_range("2022-01-03", periods=196)
HORIZON, REGIONS, SHOPS = 14, 12, 6
ROLES = {"time": "day", "target": "sold", "series": ["region", "shop"], "horizon": HORIZON}


def panel():
    """In the coast's regions the shops share most of their luck, and inland none of it."""
    rng, frames = np.random.default_rng(0), []
    for region in range(REGIONS):
        shared, together = rng.normal(size=len(DAYS)), 0.8 * (region % 2)
        for shop in range(SHOPS):
            luck = together**0.5 * shared + (1 - together) ** 0.5 * rng.normal(size=len(DAYS))
            sold = rng.uniform(50, 150) * (1 + 0.3 * (DAYS.day_of_week == 5)) * (1 + 0.1 * luck)
            keys = {"region": region + 1, "shop": f"s{shop}", "coast": region % 2}
            frames.append(pd.DataFrame({"day": DAYS, **keys, "sold": sold}))
    return pd.concat(frames, ignore_index=True)


ROWS = panel()


def until(horizons_back):
    return ROWS[ROWS["day"] < DAYS[-horizons_back * HORIZON]]


@pytest.fixture
def workspace(tmp_path):
    workspace = Workspace(tmp_path)
    workspace.init(until(3), **ROLES)
    workspace.tune(1, models="ets", jobs=1)
    return workspace


def test_totals_add_up_in_the_usual_columns(workspace, cli, tmp_path):
    each = workspace.forecast(jobs=1).merge(ROWS[["region", "coast"]].drop_duplicates())
    for by in (["region"], ["coast", "shop"], []):
        total = workspace.forecast(by=by, quantiles=[0.1, 0.9], jobs=1)
        assert list(total) == ["day", *by, "sold", "sold_q10", "sold_q90"]
        expected = each.groupby(["day", *by])["sold"].sum()
        np.testing.assert_allclose(total["sold"], expected, rtol=1e-12)
        assert total["sold"].between(total["sold_q10"], total["sold_q90"], "neither").all()

    cli("forecast", "--by", "Shop", "coast", "--out", "some.csv", "--jobs", "1")
    assert list(pd.read_csv(tmp_path / "some.csv")) == ["day", "shop", "coast", "sold"]
    cli("forecast", "--by", "", "--out", "all.csv", "--jobs", "1")
    np.testing.assert_allclose(pd.read_csv(tmp_path / "all.csv")["sold"], total["sold"], rtol=1e-5)
    with pytest.raises(StackbikeError, match=r"--by town: .* 'region', 'shop'"):
        workspace.forecast(by="town", jobs=1)


def test_intervals_of_totals_cover_whether_or_not_errors_move_together(workspace):
    workspace.blend(jobs=1)
    parts = []
    for horizons_back in (3, 2, 1):
        workspace.init(until(horizons_back), **ROLES)
        workspace.refit(jobs=1)
        parts.append(workspace.forecast(by="region", quantiles=[0.1, 0.9], jobs=1))
    actual = ROWS.groupby(["day", "region", "coast"])["sold"].sum().rename("actual").reset_index()
    got = pd.concat(parts).merge(actual)
    covered = got["actual"].between(got["sold_q10"], got["sold_q90"]).groupby(got["coast"]).mean()
    widths = ((got["sold_q90"] - got["sold_q10"]) / got["sold"]).groupby(got["coast"]).mean()
    assert 0.74 < covered.mean() < 0.86
    assert covered.between(0.72, 0.92).all()
    assert widths[1] > 1.7 * widths[0]
