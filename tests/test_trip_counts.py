"""Trips that would be counted twice, lost, or put at the wrong place or time."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from stackbike.errors import StackbikeError
from stackbike.trips import copies
from stackbike.trips.aggregate import aggregate_trips
from stackbike.trips.details import read_details
from stackbike.trips.reading import Reading


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def bikes(start="2021-06-01", days=6, n=2000, seed=0, **columns):
    random = np.random.default_rng(seed)
    times = pd.Timestamp(start) + pd.to_timedelta(random.integers(0, days * 86400, n), unit="s")
    rides = {
        "started_at": times,
        "ended_at": times + pd.to_timedelta(random.integers(99, 999, n), unit="s"),
        "start_station_id": random.choice([11, 12, 13], n),
        "end_station_id": random.choice([11, 12, 13], n),
    }
    return pd.DataFrame(rides).assign(**columns)


def count(*parts, **options):
    for number, part in enumerate(parts):
        part.to_csv(f"{number}.csv", index=False)
    aggregate_trips([f"{number}.csv" for number in range(len(parts))], "out", **options)
    return pd.read_csv("out/train.csv", dtype={"zone": str}, keep_default_na=False)


def rounded(trips, step):
    return trips.drop(columns="ended_at").assign(started_at=trips.started_at.dt.floor(step))


JUNE = bikes()
IN_ORDER = JUNE.sort_values("started_at")


@pytest.mark.parametrize(
    "parts",
    [
        pytest.param([JUNE[:900], JUNE, JUNE[900:]], id="whole and parts"),
        pytest.param([JUNE, JUNE[:300], bikes(seed=1)], id="one part, beside another fleet"),
        pytest.param([IN_ORDER[:1100], IN_ORDER[1000:]], id="exports that overlap"),
        pytest.param([rounded(x, "h") for x in (JUNE, JUNE[:900], JUNE[900:])], id="rounded"),
    ],
)
def test_trips_in_two_files_are_refused(parts, monkeypatch):
    monkeypatch.setattr(copies, "SAMPLE", 1000)
    with pytest.raises(StackbikeError, match=r"\d\.csv and .*\d\.csv hold the same trips"):
        count(*parts)


@pytest.mark.parametrize("step", ["s", "min", "15min", "h"])
def test_parts_alone_add_up_however_coarse_their_times(step):
    assert count(*(rounded(x, step) for x in (JUNE[:1900], JUNE[1900:]))).trips.sum() == 2000


@pytest.mark.parametrize(
    ("form", "is_given"),
    [
        ("%Y-%m-%d %H:%M:%S.%f+00:00", False),
        ("%Y-%m-%d %H:%M:%S +0000", False),
        ("%Y-%m-%d %H:%M:%S UTC+00:00", False),
        ("%Y-%m-%d %H:%M:%S Etc/UTC", False),
        ("%Y-%m-%dT%H:%MZ", False),
        ("%d.%m.%Y %H:%M:%S+00:00", True),
        ("%d.%m.%Y %H:%M:%S%z", True),
    ],
)
def test_a_zero_offset_is_utc(form, is_given):
    local = bikes("2021-03-25").query("started_at.dt.hour == 8")
    utc = local[["started_at", "ended_at"]].apply(
        lambda time: time.dt.tz_localize("Europe/Oslo").dt.tz_convert("UTC")
    )
    trips = local.assign(**utc.apply(lambda time: time.dt.strftime(form)))
    form = form if is_given else None
    with pytest.raises(StackbikeError, match="--timezone"):
        count(trips, reading=Reading(time_format=form))
    table = count(trips, reading=Reading(time_format=form, timezone="Europe/Oslo"))
    assert set(table.query("trips > 0").time.str[11:13]) == {"08"}


def test_a_time_without_an_offset_among_others_is_local():
    times = ["2021-06-01 06:10:00Z", "2021-06-01 01:20:00 -05:00", "2021-06-01 08:30:00"]
    trips = pd.DataFrame({"started_at": times, "start_station_id": 4})
    table = count(trips, reading=Reading(timezone="Europe/Oslo")).query("trips > 0")
    assert table[["time", "trips"]].values.tolist() == [["2021-06-01 08:00:00", 3]]


def test_two_digit_years_do_not_settle_the_order_of_day_and_month():
    with pytest.raises(StackbikeError, match="day first or month first"):
        count(JUNE.assign(started_at=JUNE.started_at.dt.strftime("%d/%m/%y %H:%M")))


@pytest.mark.parametrize(
    ("columns", "timezone", "country"),
    [
        ({}, None, None),
        ({}, "Europe/Madrid", "ES"),
        ({}, "America/Toronto", "CA"),
        ({}, "US/Eastern", "US"),
        ({}, "EST", None),
        ({"member_casual": "member"}, "Europe/Oslo", "NO"),
        ({"member_casual": "member"}, None, "US"),
    ],
)
def test_holidays_need_evidence_of_the_country(columns, timezone, country):
    count(bikes(**columns), reading=Reading(timezone=timezone))
    assert json.loads(Path("out/columns.json").read_text())["country"] == country


def taxis(*rides):
    table = pd.DataFrame(rides, columns=["zone", "end", "seconds", "trip_distance", "fare_amount"])
    start = pd.Timestamp("2023-05-02 09:00")
    return table.rename(columns={"zone": "PULocationID", "end": "DOLocationID"}).assign(
        tpep_pickup_datetime=start,
        tpep_dropoff_datetime=start + pd.to_timedelta(table.seconds, unit="s"),
    )


def test_rides_that_plainly_happened_count_but_not_in_the_mean_that_they_lack():
    happened = [(5, 6, 600, 4, 20), (5, 6, 0, 0, 10), (5, 5, 400, None, 30), (5, 6, 600, 2, 0)]
    mistakes = [(5, 5, 9, 0, 3), (5, 264, 2, 0, 3), (5, 6, 600, 0, 0), (5, 6, 600, 4, -20)]
    trips = taxis(*happened, *mistakes)
    (cell,) = count(trips).query("trips > 0").itertuples()
    assert (cell.trips, cell.mean_distance, cell.mean_fare) == (4, "3.00", "20.00")
    assert count(trips, strict=True).trips.sum() == 1


def test_a_month_that_one_fleet_lacks_is_refused():
    def fleet(prefix, month):
        trips = bikes(f"2021-{month}-01", days=9, seed=ord(prefix))
        return pd.DataFrame({f"{prefix}pep_pickup_datetime": trips.started_at, "PULocationID": 5})

    green_june, yellow_june, yellow_july = fleet("l", 6), fleet("t", 6), fleet("t", 7)
    with pytest.raises(StackbikeError, match="green files lack 2021-07"):
        count(green_june, yellow_june, yellow_july)
    assert count(green_june, yellow_june, yellow_july, end="2021-07-01").trips.sum() == 4000
    assert count(green_june, yellow_july).trips.sum() == 4000, "one layout may follow another"


def test_an_unknown_place_is_no_zone():
    trips = taxis(*[(zone, 264, 600, 1, 9) for zone in (5, 264, "265.0", "NULL", "\\N", "NA")])
    assert set(count(trips).zone) == {"5"}
    details = read_details(Path("out"))
    assert details.dropped == {"no zone": 5} and details.routes.empty
    assert set(count(trips, strict=True).zone) == {"5", "264", "265"}
    own = Reading({"time": "when", "zone": "region"})
    regions = pd.DataFrame({"when": "2023-05-02 09:00", "region": ["NA", "264", "null"]})
    assert set(count(regions, reading=own).zone) == {"NA", "264"}


def test_an_unknown_place_is_no_zone_for_drop_offs_either():
    trips = taxis((5, 6, 600, 1, 9), (5, 264, 600, 1, 9), (5, 265, 600, 1, 9))
    assert set(count(trips, reading=Reading({"zone": "DOLocationID"})).zone) == {"6"}
    assert set(count(trips.assign(base=264), reading=Reading({"zone": "base"})).zone) == {"264"}


def test_spellings_that_differ_only_in_form_are_one_zone_and_one_number():
    zones = ["Caf\u00e9", "Cafe\u0301", "caf\u00e9 "]
    fares = ["\uff11\uff12", "EUR 1,5", "1.234,5 kr"]
    trips = pd.DataFrame({"when": "2023-05-02 09:00", "area": zones, "paid": fares})
    table = count(trips, reading=Reading({"time": "when", "zone": "area", "fare": "paid"}))
    assert table.query("trips > 0")[["trips", "mean_fare"]].values.tolist() == [[3, "416.00"]]


def placed(trips, stations):
    """`stations` gives each of the three an id, a name and a latitude."""
    ids, names, north = (
        dict(zip([11, 12, 13], x, strict=True)) for x in zip(*stations, strict=True)
    )
    start = trips.start_station_id
    return trips.assign(
        start_station_id=start.map(ids),
        end_station_id=trips.end_station_id.map(ids),
        start_station_name=start.map(names),
        start_lat=start.map(north),
        start_lng=-74,
    )


def test_a_station_keeps_its_series_when_its_id_changes():
    before = [("72", "Elm St & 1 Ave", 40.70), ("79", "Pier", 40.71), ("80", "Park", 40.72)]
    after = [("6.01", "Elm  St & 1 ave", 40.701), ("7.5", "Pier 4", 40.7101), ("9", "Park", 40.8)]
    first, second = placed(JUNE, before), placed(bikes("2021-06-07", seed=1), after)
    totals = count(first, second).groupby("zone").trips.sum()
    assert set(totals.index) == {"6.01", "7.5", "80", "9"}
    assert totals["6.01"] == pd.concat([first, second]).start_station_id.isin(["72", "6.01"]).sum()
    details = read_details(Path("out"))
    assert set(details.routes.destination) == set(totals.index)
    assert "Pier 4" in set(details.zones.zone_name)


def test_docks_that_share_a_name_and_a_time_stay_apart():
    twins = [("1", "Hall", 40.7), ("2", "Hall", 40.7), ("3", "Hall", 40.7)]
    assert set(count(placed(JUNE, twins)).zone) == {"1", "2", "3"}
