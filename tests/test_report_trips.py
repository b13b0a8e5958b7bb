"""The Trips section, and the whole page in a real browser."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely
from browser import opened
from scipy.stats import chi2_contingency

from stackbike.api import Workspace
from stackbike.trips.aggregate import aggregate_trips

ZONE = "<b>x</b></script><img src=x>"
COLUMN = "<script>alert(1)</script>"


@pytest.fixture(scope="module")
def trips():
    random, n = np.random.default_rng(0), 4000
    start = pd.Timestamp("2023-03-01") + pd.to_timedelta(random.integers(0, 21 * 86400, n), "s")
    end = random.choice([7, 74, 132], n)
    return pd.DataFrame(
        {
            "lpep_pickup_datetime": start,
            "lpep_dropoff_datetime": start + pd.Timedelta(minutes=9),
            "PULocationID": random.choice([7, 74], n, p=[0.3, 0.7]),
            "DOLocationID": end,
            "trip_distance": 2.0,
            "fare_amount": random.integers(8, 14, n) + 40.0 * (end == 132),
            "tip_amount": 2.0 * (random.random(n) < np.where(end == 132, 0.9, 0.7)),
            "payment_type": random.choice([1, 2], n),
        }
    )


@pytest.fixture(scope="module")
def report(trips, tmp_path_factory):
    folder = tmp_path_factory.mktemp("taxis")
    trips.to_parquet(folder / "trips.parquet")
    features = [
        {
            "type": "Feature",
            "properties": {"LocationID": zone, "zone_name": name},
            "geometry": shapely.box(i / 50, 40, (i + 1) / 50, 40.02).__geo_interface__,
        }
        for i, (zone, name) in enumerate({74: ZONE, 7: "Docks", 132: "Airport"}.items())
    ]
    zones = folder / "zones.geojson"
    zones.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    aggregate_trips([folder / "trips.parquet"], folder / "data", zones=[zones])
    train = pd.read_csv(folder / "data/train.csv")
    train[COLUMN] = np.random.default_rng(0).normal(size=len(train))
    train.to_csv(folder / "data/train.csv", index=False)
    workspace = Workspace(folder)
    workspace.init(known=COLUMN)
    workspace.tune(2, models="profile", jobs=1)
    return workspace.report()


def test_trip_findings_match_the_raw_trips(trips, report):
    said, cards = report.sections["Trips"], trips.query("payment_type == 1")
    assert (
        f"{ZONE}, with {(trips['PULocationID'] == 74).sum():,} trips" in said["Where trips start"]
    )
    counts = pd.crosstab(cards["DOLocationID"] == 132, cards["tip_amount"] > 0)
    z = np.sqrt(chi2_contingency(counts, correction=False).statistic)
    assert f"z = {z:.2f}" in said["Tipping"]
    assert f"{counts.iloc[1, 1] / counts.iloc[1].sum():.1%} of airport rides" in said["Tipping"]


@pytest.fixture
def page(browser, report):
    with opened(browser, report, viewport={"width": 390, "height": 800}) as page:
        yield page


def test_a_click_on_the_map_finds_the_zone(page):
    page.locator("#trips").scroll_into_view_if_needed()
    area = page.locator("#trips .chart").first
    area.scroll_into_view_if_needed()
    area.locator(".js-fill").first.wait_for()
    place = area.evaluate("chart => chart.data.findIndex(zone => zone.meta == 'Docks')")
    docks = area.locator(".js-fill").nth(place)
    docks.hover(force=True)
    page.wait_for_timeout(200)
    docks.click(force=True)
    assert page.locator("#series .sentence b").inner_text() == "Docks"


def test_the_page_works_offline_on_a_phone_and_keeps_text_as_text(page):
    assert page.locator("#forecast .chart svg").count() == 0  # not drawn until it is near

    clusters = page.locator("article", has=page.get_by_label("Kinds of route", exact=True)).last
    clusters.scroll_into_view_if_needed()
    clusters.locator("select").select_option(index=1)
    shown = clusters.locator(".finding:visible")
    assert shown.locator(".sentence").inner_text().startswith("Cluster 2 has")
    assert "→" in shown.locator("table").inner_text()
    for chart in shown.locator(".chart").all():
        chart.scroll_into_view_if_needed()
        chart.locator(".bars").first.wait_for()

    page.evaluate("dispatchEvent(new Event('beforeprint'))")  # draws every chart on show
    assert page.locator(".finding:not([hidden]) .chart:empty").count() == 0
    labels = page.locator("svg text").all_text_contents()
    assert COLUMN in labels and any(label.startswith("<b>x</b>") for label in labels)
    assert ZONE in page.locator("#trips .sentence").first.inner_text()
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    page.get_by_label("Name of a series").fill("img")
    assert page.locator("#series .sentence b").inner_text() == ZONE


def test_bike_trips_get_a_map_of_stations_and_clusters_without_fares(trips, tmp_path):
    start, station = trips["lpep_pickup_datetime"], trips["PULocationID"]
    rides = {"started_at": start, "ended_at": trips["lpep_dropoff_datetime"]}
    rides |= {"start_station_id": station, "end_station_id": trips["DOLocationID"]}
    rides |= {"start_lat": 40 + station / 1000, "start_lng": -74 + station / 1000}
    pd.DataFrame(rides).to_csv(tmp_path / "rides.csv", index=False)
    aggregate_trips([tmp_path / "rides.csv"], tmp_path / "data")
    report = Workspace(tmp_path).report()
    assert "Tipping" not in report.sections["Trips"]
    assert "Mean minutes: 9." in report.sections["Trips"]["Kinds of route"]
    assert f'"zone 74: {(station == 74).sum():,} trips"' in report.path.read_text(encoding="utf-8")
