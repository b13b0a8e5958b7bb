import json
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import shapely

from stackbike.errors import StackbikeError
from stackbike.trips import cells, reading, scan
from stackbike.trips.aggregate import aggregate_trips
from stackbike.trips.coverage import covered_hours
from stackbike.trips.details import read_details

PICKUP, DROPOFF = "lpep_pickup_datetime", "lpep_dropoff_datetime"


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def rides(start="2023-03-10", days=5, n=1500, seed=0):
    random = np.random.default_rng(seed)
    times = pd.Timestamp(start) + pd.to_timedelta(random.integers(0, days * 86400, n), unit="s")
    return pd.DataFrame(
        {
            PICKUP: times,
            DROPOFF: times + pd.to_timedelta(random.integers(1, 40, n), unit="min"),
            "PULocationID": random.choice([7, 74, 132], n, p=[0.05, 0.85, 0.1]),
            "DOLocationID": random.choice([7, 41, 138], n),
            "trip_distance": random.integers(0, 30, n) / 4,
            "fare_amount": random.integers(-2, 60, n) / 2,
            "tip_amount": random.choice([0, 2.5], n),
            "payment_type": random.choice([1, 2], n),
        }
    )


def paid(trips):
    return trips.query("trip_distance > 0 and fare_amount > 0")


def saved(frame, name="trips.parquet", **options):
    (frame.to_parquet if name.endswith("parquet") else frame.to_csv)(name, index=False, **options)
    return name


def table():
    return pd.read_csv("out/train.csv", parse_dates=["time"])


def written(name="train.csv"):
    return Path("out", name).read_text(encoding="utf-8")


@pytest.mark.parametrize("step", ["1h", "15min", "1D"])
def test_cells_match_a_plain_group_by(step):
    trips = rides()
    aggregate_trips(saved(trips), "out", step=step.lower(), strict=True)
    kept = paid(trips).assign(minutes=lambda t: (t[DROPOFF] - t[PICKUP]).dt.seconds / 60)
    groups = kept.groupby([kept[PICKUP].dt.floor(step), "PULocationID"])
    times = pd.date_range("2023-03-10", "2023-03-15", freq=step, inclusive="left")
    grid = pd.MultiIndex.from_product([times, [7, 74, 132]])
    got = table().set_index(["time", "zone"])
    assert list(got.index) == list(grid)
    assert list(got.pop("trips")) == list(groups.size().reindex(grid, fill_value=0))
    means = groups[["fare_amount", "trip_distance", "minutes"]].mean().reindex(grid)
    np.testing.assert_allclose(got, means, atol=0.0051)


def test_drops_are_counted_by_reason(cli):
    trips = (
        paid(rides()).head(1000).reset_index(drop=True).astype({PICKUP: str, "PULocationID": float})
    )
    trips.loc[0, PICKUP] = "2008-12-31 23:00:00"
    trips.loc[1, PICKUP] = None
    trips.loc[2, PICKUP] = "soon"
    trips.loc[3:4, "trip_distance"] = 0
    trips.loc[4:7, "fare_amount"] = np.nan
    trips.loc[8, "PULocationID"] = np.nan
    output = cli("trips", saved(trips), "--out", "out", "--strict").stdout
    assert "Kept 991 of 1,000 trips (NYC TLC green layout)" in output
    assert "2023-03-10 00:00 up to 2023-03-15 00:00" in output
    assert read_details(Path("out")).dropped == {
        "outside the period": 1,
        "no start time": 1,
        "unreadable time, distance or fare": 1,
        "distance not positive": 2,
        "fare not positive": 3,
        "no zone": 1,
    }
    assert json.loads(written("columns.json")) == {
        "time": ["time"],
        "series": ["zone"],
        "targets": ["trips"],
        "outcomes": ["mean_fare", "mean_distance", "mean_minutes"],
        "known": [],
        "labels": [],
        "country": "US",
    }


def test_hours_between_files_are_absent_and_the_end_is_excluded():
    files = [saved(rides("2023-03-01"), "a.parquet"), saved(rides("2023-03-08"), "b.csv")]
    summary = aggregate_trips(files, "out", start=date(2023, 2, 28), end="2023-03-10")
    assert sorted(set(table().time.dt.day)) == [1, 2, 3, 4, 5, 8, 9]
    assert (summary.absent_steps, summary.total) == (72, 3000)


@pytest.mark.parametrize("streamed", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"sep": ";", "decimal": ",", "date_format": "%d.%m.%Y %H:%M:%S"},
        {"date_format": "%m/%d/%Y %I:%M:%S %p"},
        {"date_format": "%Y-%m-%dT%H:%M:%S-05:00"},
    ],
)
def test_csv_spellings_give_the_same_table_as_parquet(options, streamed, monkeypatch):
    trips = rides()
    aggregate_trips(saved(trips), "out")
    expected = written(), written("trip_details.json")
    if streamed:
        monkeypatch.setattr(reading, "SMALL_FILE_BYTES", 0)
    floats = trips.astype({"PULocationID": float}) if not options else trips
    aggregate_trips(saved(floats.rename(columns=str.upper), "trips.csv", **options), "out")
    assert (written(), written("trip_details.json")) == expected


def test_ambiguous_dates_and_utc_need_a_flag(cli):
    trips = rides("2023-03-01")
    cli("trips", saved(trips), "--out", "out")
    expected = written()
    spelling = "%d/%m/%Y %H:%M:%S"
    in_utc = trips.assign(
        **{c: trips[c].dt.tz_localize("Asia/Tokyo").dt.tz_convert("UTC") for c in (PICKUP, DROPOFF)}
    )
    for file, flag, value in [
        (saved(trips, "dates.csv", date_format=spelling), "--time-format", spelling),
        (saved(in_utc), "--timezone", "Asia/Tokyo"),
    ]:
        assert flag in cli("trips", file, "--out", "out", fails=True).stderr
        cli("trips", file, "--out", "out", flag, value)
        assert written() == expected


@pytest.mark.parametrize(
    ("header", "country"),
    [
        ("tpep_pickup_datetime,PULocationID,x", "US"),
        ("pickup_datetime,PUlocationID,x", "US"),
        ("started_at,start_station_id,start_station_name", None),
        ("starttime,start station id,start station name", None),
        ("Start date,Start station number,Start station", None),
    ],
)
def test_published_layouts_need_no_flags(header, country):
    Path("t.csv").write_text(f"{header}\n2020-05-01 08:00,31.10,Pier\n2020-05-01 08:59,31.1,Pier\n")
    aggregate_trips("t.csv", "out")
    assert table().query("trips > 0").trips.tolist() == [2]
    assert json.loads(written("columns.json"))["country"] == country
    assert ("Pier" in written()) == ("tation" in header)


def test_odd_names_stay_text(cli):
    zone = "=<script>'x\"</script>"
    trips = pd.DataFrame({'wh"en; --': pd.to_datetime(["2020-05-01 08:00"]), "it's": zone})
    saved(trips.assign(fare=-1, origin="other", price=4), "o'clock [1]*.parquet")
    saved(trips, "o'clock 1.parquet")
    flags = ["--time", 'wh"en; --', "--zone", "it's", "--fare", "price", "--airport", zone]
    cli("trips", "o'clock [1]*.parquet", "--out", "it's [here]", *flags)
    assert set(pd.read_csv("it's [here]/train.csv").zone) == {f"'{zone}"}
    zones = read_details(Path("it's [here]")).zones
    assert zones[["zone", "airport", "mean_fare"]].values.tolist() == [[zone, True, 4]]


def test_tips_and_routes_match_the_trips():
    aggregate_trips(saved(rides()), "out", strict=True)
    details = read_details(Path("out"))
    trips = paid(rides()).eval("airport = PULocationID == 132 or DOLocationID == 138")
    tipped = trips.query("payment_type == 1").groupby("airport").tip_amount
    assert details.tips.card_trips.tolist() == tipped.size().tolist()
    assert details.tips.tipped.tolist() == tipped.agg(np.count_nonzero).tolist()

    route = trips.query("PULocationID == 74 and DOLocationID == 138")
    route = route[(route[PICKUP].dt.day_of_week >= 5) & route[PICKUP].dt.hour.between(6, 9)]
    query = "origin == '74' and destination == '138' and period == 'morning' and weekend"
    (row,) = details.routes.query(query).itertuples()
    assert row.airport
    assert row.hours == np.bincount(route[PICKUP].dt.hour, minlength=24).tolist()
    assert row.mean_fare == pytest.approx(route.fare_amount.mean(), abs=0.0051)
    assert details.routes.trips.sum() == details.zones.trips.sum() == details.kept == len(trips)


def test_sampling_routes_leaves_the_counts_exact(monkeypatch):
    monkeypatch.setattr(scan, "ROUTE_SAMPLE", 500)
    aggregate_trips(saved(rides()), "out", strict=True)
    details = read_details(Path("out"))
    assert details.route_sampling == 3
    assert table().trips.sum() == len(paid(rides()))
    assert details.routes.trips.sum() == pytest.approx(details.kept, rel=0.15)


def test_zone_names_and_small_clockwise_shapes():
    Path("names.csv").write_text(
        "row,LocationID,Borough,Zone\n7,74,NA,Harlem\n74,7,Queens,Astoria\n"
    )
    disc = shapely.Point(-74, 40).buffer(0.1, quad_segs=2000)
    feature = {"properties": {"location_id": "74"}, "geometry": shapely.geometry.mapping(disc)}
    Path("map.geojson").write_text(json.dumps({"features": [feature]}))
    aggregate_trips(saved(rides()), "out", zones=["names.csv", "map.geojson"])
    details = read_details(Path("out"))
    assert details.zones.zone_name.fillna("").tolist() == ["Astoria", "Harlem", ""]
    assert ",Harlem,NA\n" in written()
    (feature,) = details.shapes["features"]
    shape = shapely.geometry.shape(feature["geometry"])
    assert feature["id"] == "74"
    assert not shape.exterior.is_ccw
    assert len(shape.exterior.coords) < 300
    assert shape.area == pytest.approx(disc.area, rel=0.01)


def test_daily_weather_and_the_weeks_after():
    days = pd.date_range("2023-03-01", "2023-03-17")
    saved(pd.DataFrame({"STATION": "X", "DATE": days, "TMAX": days.day, "TAVG": None}), "w.csv")
    aggregate_trips(saved(rides()), "out", weather="w.csv")
    assert (table().temp_max == table().time.dt.day).all()
    assert json.loads(written("columns.json"))["known"] == ["temp_max"]
    later = pd.read_csv("out/later_weather.csv")
    assert later.iloc[0].tolist() == ["2023-03-15 00:00:00", 15]
    assert len(later) == 72
    aggregate_trips("trips.parquet", "out")
    assert not Path("out/later_weather.csv").exists()


def test_hourly_weather_moves_from_standard_time_and_loses_its_flags():
    Path("w.csv").write_text(
        "DATE,HourlyDryBulbTemperature,HourlyPrecipitation\n"
        "2023-07-01T08:20:00,70,0.02\n2023-07-01T08:52:00,72s,0.05s\n"
        "2023-07-01T09:52:00,75,T\n2023-07-01T23:59:00,,\n"
    )
    aggregate_trips(saved(rides("2023-07-01", days=1)), "out", weather="w.csv")
    weather = table().groupby(table().time.dt.hour)[["temperature", "precipitation"]].mean()
    assert weather.dropna().round(3).T.to_dict("list") == {9: [71, 0.05], 10: [75, 0]}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nothing.csv", "nothing.csv does not exist"),
        ("w.csv", "--time COL --zone COL"),
        ("torn.parquet", "torn.parquet cannot be read"),
        ("copy.csv", "hold the same trips"),
        ("--fare cost", "no column 'cost' for --fare"),
        ("--time payment_type", "which is not a time"),
        ("--start 3/10/2023", "Write it like 2024-01-31"),
        ("--start 2024-01-01", "The files cover 2023-03-10"),
        ("--start 2023-03-12 --end 2023-03-12", "must be later"),
        ("--step 7h", "does not divide a day"),
        ("--timezone Mars", "is no time zone"),
        ("--weather w.csv", "misses 3 of the period's 5 days, from 2023-03-12"),
        ("--zones w.csv", "no column holds the trips' zones"),
        ("--zones bad.geojson", "not a GeoJSON FeatureCollection"),
    ],
)
def test_mistakes_get_one_message_and_write_nothing(cli, arguments, message):
    saved(rides(), "copy.csv")
    Path("w.csv").write_text("DATE,TMAX\n2023-03-10,40\n2023-03-11,41\n")
    Path("torn.parquet").write_bytes(Path(saved(rides())).read_bytes()[:500])
    Path("bad.geojson").write_text("[]")
    result = cli("trips", "trips.parquet", "--out", "out", *arguments.split(), fails=True)
    assert message in result.stderr
    assert not Path("out").exists()


def test_a_competitions_train_file_is_not_replaced():
    Path("train.csv").write_text("precious")
    with pytest.raises(StackbikeError, match="another --out"):
        aggregate_trips(saved(rides()), ".")
    assert Path("train.csv").read_text() == "precious"


def test_a_table_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(cells, "MOST_ROWS", 100)
    with pytest.raises(StackbikeError, match="3 zones by 120 steps"):
        aggregate_trips(saved(rides()), "out")


@pytest.mark.parametrize(
    ("daily", "covered"),
    [
        pytest.param([2, 0, 24, 2400, 2400, 1], [3, 4], id="strays at both ends"),
        pytest.param([2400, 0, 3, 2400], range(4), id="a storm"),
        pytest.param([2400, *[1] * 9, 2400], [0, 10], id="a missing month with strays"),
        pytest.param([2400, 2400, 600, 150, 48, 24], range(6), id="a season fading out"),
        pytest.param([1, *[0] * 400, 2, 3], [401, 402], id="a stray in a tiny file"),
    ],
)
def test_covered_days(daily, covered):
    hours = [day * 24 + trip % 24 for day, trips in enumerate(daily) for trip in range(trips)]
    assert {h // 24 for h in covered_hours(pd.Series(hours).value_counts().to_dict())} == {*covered}


def test_an_export_that_stops_at_noon_has_no_empty_afternoon():
    assert covered_hours(dict.fromkeys(range(60), 50)) == set(range(60))
    closed_at_night = {hour: 50 for hour in range(72) if 6 <= hour % 24 < 22}
    assert covered_hours(closed_at_night) == set(range(72))


def test_green_taxis(shared):
    files = sorted((shared / "raw/green-taxi").glob("*2023*.parquet"))
    summary = aggregate_trips(files, "out", start="2023-01-01", end="2023-06-01", strict=True)
    assert (summary.kept, summary.total) == (322_761, 339_630)
    assert pd.read_csv("out/train.csv").query("zone == 74").trips.sum() == 65_214
    aggregate_trips(files, "out", start="2023-01-01", end="2023-06-01")
    assert pd.read_csv("out/train.csv").query("zone == 14").trips.sum() == 292
