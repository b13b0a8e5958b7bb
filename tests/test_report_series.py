"""The report as a planner uses it: one series at a time, beside last year, on any screen."""

import re

import numpy as np
import pandas as pd
import pytest
from browser import opened
from task_files import append_settings, city, save

from stackbike.api import Workspace
from stackbike.report.sections import series
from stackbike.report.words import number, score

WEEKS = pd.date_range("2020-01-03", periods=150, freq="7D")  # ends in mid-November
INTERVAL = ["forecast", "forecast q10", "forecast q90"]


def sales(stores=3, depts=12, weeks=WEEKS):
    """December doubles sales, which fall by a tenth a year. Higher numbers sell less."""
    keys = [weeks, range(1, depts + 1), range(1, stores + 1)]
    frame = pd.MultiIndex.from_product(keys, names=["Date", "Dept", "Store"]).to_frame(index=False)
    years = (frame.Date - weeks[0]).dt.days / 364
    level = 9000 / (frame.Dept + frame.Store) * (1 + (frame.Date.dt.month == 12)) * 0.9**years
    noise = np.random.default_rng(0).normal(1, 0.02, len(frame))
    return frame.assign(
        Region=np.where(frame.Store == 1, "North", "South"), Sales=(level * noise).round(2)
    )


def start(folder, frame, **more):
    workspace = Workspace(folder)
    workspace.init(
        frame, target="Sales", series=["Dept", "Store"], horizon="6", metric="mae", **more
    )
    return workspace


@pytest.fixture(scope="module")
def planned(tmp_path_factory):
    workspace = start(tmp_path_factory.mktemp("stores"), sales())
    workspace.tune(1, models="profile", jobs=1)
    workspace.blend(jobs=1)
    tested = workspace.backtest(windows=2, jobs=1)
    out = workspace.folder / "forecast.csv"
    workspace.forecast("8", quantiles=[0.1, 0.9], out=out, jobs=1)
    return workspace.report(), pd.read_csv(out, parse_dates=["Date"]), tested


def test_the_headline_sets_the_written_forecast_against_last_year(planned):
    report, forecast, _ = planned
    before = sales().loc[lambda x: x.Date.isin(forecast.Date - pd.Timedelta(weeks=52))]
    change = forecast.Sales.sum() / before.Sales.sum() - 1
    gap = f"{abs(change):.{int(abs(change) < 0.1)}%} {'above' if change > 0 else 'below'}"
    said = report.sections["Forecast"]["Predictions"]
    mean = forecast.Sales.sum() / 8
    assert f"{mean:,.0f} Sales per week, {gap} the same period last year" in said
    text = report.path.read_text(encoding="utf-8")
    assert "in forecast.csv" in text and said in text.split("</header>")[0]


def test_cards_name_keys_seasons_scopes_and_caveats(planned):
    sections, text = planned[0].sections, planned[0].path.read_text(encoding="utf-8")
    assert "is Store 1, Dept 1," in sections["Demand"]["The busiest series"]
    assert re.search("after 5[23] weeks", sections["Memory"]["Autocorrelation (ACF)"])
    assert "Demand over time <small>All series added together" in text
    assert "Error by series <small>Series by series" in text
    assert "<li>Holiday priors: " in text and "<li>Later data: " in text
    error = (planned[2].Sales - planned[2].Sales_actual).abs().mean()
    assert f"MAE is {score(error)}, " in sections["Errors"]["Backtest"]
    assert "best simple forecast (" in sections["Errors"]["Backtest"]
    assert "last third" not in sections["Demand"]["Demand over time"]  # those are other seasons


def test_a_covariate_gets_no_credit_for_the_season(tmp_path):
    frame, random = sales(2, 2), np.random.default_rng(2)
    frame["Frost"] = 1.0 * ((frame.Date.dt.month == 12) | (random.random(len(frame)) < 0.1))
    said = start(tmp_path, frame, known=["Frost"]).report().sections["Drivers"]
    assert max(map(float, re.findall(r"([\d.]+)%", said["Weather and other covariates"]))) < 3


def listed(page, name):
    """The finder's table for what was typed."""
    page.get_by_label("Name of a series").fill(name)
    page.locator("#series details").evaluate("details => details.open = true")
    rows = [row.split("\t") for row in page.locator("#series tr").all_inner_texts()]
    shown = pd.DataFrame(rows[1:], columns=rows[0]).set_index("")
    return shown.replace(",", "", regex=True).astype(float)


def drawn(page):
    lines = page.evaluate("document.querySelector('#series .chart').data")
    return {line["name"]: line["y"] for line in lines if "name" in line}


def test_a_quiet_series_shows_the_numbers_of_the_csv(browser, planned):
    report, forecast, _ = planned
    with opened(browser, report) as page:
        shown = listed(page, "dept 12 store 3")
        assert page.locator("#series .sentence b").inner_text() == "Store 3, Dept 12"
        own = forecast.query("Store == 3 and Dept == 12")
        assert list(shown.index) == list(own.Date.astype(str))
        np.testing.assert_allclose(shown[INTERVAL], own.iloc[:, -3:], rtol=1e-5)
        past = sales().query("Store == 3 and Dept == 12").Sales
        np.testing.assert_allclose(shown["last year"], past[-52:-44], rtol=1e-5)
        lines = drawn(page)
        np.testing.assert_allclose(lines["history"], past, rtol=1e-5)
        assert {"held out", "backtest"} <= lines.keys()

        own = planned[2].query("Store == 3 and Dept == 12")
        miss = number((own.Sales - own.Sales_actual).abs().mean())
        assert f"backtest misses by {miss} " in page.locator("#series .sentence").inner_text()

        for store, dept in ((2, 3), (3, 2)):
            listed(page, f"dept {dept} store {store}")
            assert page.locator("#series .sentence b").inner_text() == f"Store {store}, Dept {dept}"


def test_totals_have_the_intervals_of_forecast_by_though_none_was_asked_for(browser, tmp_path):
    frame = sales(depts=2)
    newcomer = frame.query("Store == 3 and Dept == 2").tail(3).assign(Store=4, Sales=5.0)
    workspace = start(tmp_path, pd.concat([frame, newcomer]))
    append_settings(tmp_path, "decimals = 0")
    workspace.tune(1, models="ets", jobs=1)
    workspace.forecast(out=tmp_path / "forecast.csv", jobs=1)  # with no blend saved
    tested = workspace.backtest(1, jobs=1).groupby("Date").Sales.sum()
    with opened(browser, workspace.report()) as page:
        # No window could forecast the newcomer, which is too small to cost the total its backtest.
        np.testing.assert_allclose(drawn(page)["backtest"], tested, rtol=1e-5)
        for name, by, rows in (
            ("all series", [], "Sales > 0"),
            ("region south", ["Region"], "Region == 'South'"),
            ("store 2", ["Store"], "Store == 2"),
            ("store 2 dept 1", None, "Store == 2 and Dept == 1"),
        ):
            written = workspace.forecast(by=by, quantiles=[0.1, 0.9], jobs=1).query(rows)
            np.testing.assert_allclose(listed(page, name)[INTERVAL], written.iloc[:, -3:], atol=0.6)


def test_the_band_leaves_out_the_history_between_stretches_to_predict(browser, tmp_path):
    frame = city(28)[["when", "rides"]]
    later = frame.when.dt.day.isin([13, 14, 27, 28])
    workspace = Workspace(save(tmp_path, frame[~later], frame[later][["when"]]))
    workspace.tune(1, models="profile", jobs=1)
    written = workspace.blend(jobs=1).submission
    with opened(browser, workspace.report()) as page:
        outline = page.locator("#series .js-fill").get_attribute("d")
        assert outline.count("Z") == 2
        page.locator("#series summary").click()
        times = page.locator("#series td:first-child").all_inner_texts()
        assert times == list(written.when.dt.strftime("%Y-%m-%d %H:%M"))


def test_covariates_are_shuffled_for_a_member_that_reads_them(tmp_path):
    frame = sales(2, 2)
    frame["Offer"] = np.random.default_rng(1).integers(0, 2, len(frame))
    workspace = start(
        tmp_path, frame.assign(Sales=frame.Sales * (1 + frame.Offer)), known=["Offer"]
    )
    workspace.tune(2, models="naive,lightgbm_lags", jobs=1)
    workspace.blend(weights="naive=9,lightgbm_lags=1", jobs=1)
    report = workspace.report()
    assert report.sections["Models"]["Permutation importance"].startswith("Shuffling Offer")
    text = report.path.read_text(encoding="utf-8")
    assert re.search(r"lightgbm_lags-\d+, fitted again", text)
    assert re.search(r"The blend is scored on the last \d of \d forward folds", text)


def test_the_worst_week_opens_and_leads_to_its_series(browser, planned):
    with opened(browser, planned[0]) as page:
        card = page.locator("article", has_text="The worst weeks")
        week = card.locator("button:visible").first.inner_text()
        card.locator("button:visible").first.click()
        assert (
            card.locator(".sentence:visible").inner_text().startswith(f"For the week of {week}, ")
        )
        name = card.locator("button:visible").nth(1).inner_text()
        card.locator("button:visible").nth(1).click()
        assert page.locator("#series .sentence b").inner_text() == name


def test_on_a_phone_a_tap_keeps_the_zoom_and_the_legend_survives_rotation(browser, planned):
    wide, tall = {"width": 844, "height": 390}, {"width": 340, "height": 844}
    with opened(browser, planned[0], viewport=wide, has_touch=True, is_mobile=True) as page:
        chart = page.locator("#series .chart")
        chart.locator(".legend").wait_for()
        zoom = ["2022-01-01", "2022-12-01"]
        chart.evaluate("(chart, range) => Plotly.relayout(chart, {'xaxis.range': range})", zoom)
        chart.tap()
        page.wait_for_timeout(400)
        assert chart.evaluate("chart => chart.layout.xaxis.range") == zoom
        for screen in (tall, wide, tall):
            page.set_viewport_size(screen)
            page.wait_for_timeout(400)
            legend, plot = (chart.locator(x).bounding_box() for x in (".legend", ".nsewdrag"))
            assert legend["y"] + legend["height"] <= plot["y"] + 1
            assert plot["x"] + plot["width"] <= screen["width"]


def test_a_page_that_would_be_too_large_says_what_was_thinned(tmp_path, monkeypatch):
    workspace = start(tmp_path, sales(10, 10))
    assert "thinned" not in workspace.report().path.read_text(encoding="utf-8")
    monkeypatch.setattr(series, "MOST_BYTES", 30_000)
    text = workspace.report().path.read_text(encoding="utf-8")
    assert "is thinned to means over 5 weeks" in text and "quietest series are left out" in text
    assert len(text.split('class="finder"')[1].split("</script>")[0]) < 35_000
