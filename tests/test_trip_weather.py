"""Weather files as their publishers write them."""

import re
from pathlib import Path

import pandas as pd
import pytest

from stackbike.errors import StackbikeError
from stackbike.trips.aggregate import aggregate_trips
from stackbike.trips.reading import Reading


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def joined(text, start="2023-07-01", days=2, timezone=None, step="1d", file="weather.csv"):
    times = pd.date_range(start, periods=24 * days, freq="h")
    pd.DataFrame({"started_at": times, "start_station_id": 4}).to_csv("trips.csv", index=False)
    Path("weather.csv").write_text(text, encoding="utf-8")
    reading = Reading(timezone=timezone)
    aggregate_trips("trips.csv", "out", weather=file, step=step, reading=reading)
    return pd.read_csv("out/train.csv").iloc[:, 3:].fillna(-1)


GSOD = """STATION,DATE,LATITUDE,NAME,TEMP,TEMP_ATTRIBUTES,STP,WDSP,MAX,PRCP,PRCP_ATTRIBUTES,FRSHTT
7250,2023-07-01,40.7,X,  71.5,24,999.9,999.9,  80.1*, 0.25,G,010000
7250,2023-07-02,40.7,X,9999.9,24,999.9,  4.5,  82.0,99.99,,000000
"""
METEOSTAT = "date,tavg,prcp,snow,wspd,pres\n2023-07-01,21,3,5,9,999.9\n2023-07-02,22,0,0,8,1012\n"
GHCN = """ID,DATE,ELEMENT,DATA_VALUE,M_FLAG,Q_FLAG,S_FLAG,OBS_TIME
USW00000001,20230701,TMAX,300,,,W,2400
USW00000001,20230701,PRCP,12,,,W,2400
USW00000001,20230701,WT01,1,,,W,
USW00000001,20230702,TMAX,999,,X,W,2400
USW00000001,20230702,PRCP,0,T,,W,2400
"""


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            GSOD,
            {
                "precipitation": [0.25, -1],
                "temp_max": [80.1, 82],
                "temp_mean": [71.5, -1],
                "wind_speed": [-1, 4.5],
            },
        ),
        (
            METEOSTAT,
            {
                "temp_mean": [21, 22],
                "precipitation": [3, 0],
                "snow_depth": [5, 0],
                "wspd": [9, 8],
                "pres": [999.9, 1012],
            },
        ),
        (GHCN, {"temp_max": [300, -1], "precipitation": [12, 0]}),
        (GHCN.replace("PRCP", "prcp", 1), {"temp_max": [300, -1], "precipitation": [12, 0]}),
        ("date,temp\n01/07/2023,20\n02/07/2023,25\n", {"temp": [20, 25]}),
        ("date,temp\n07/01/2023,20\n07/02/2023,25\n", {"temp": [20, 25]}),
        ("year,month,day,temp\n2023,7,1,20\n2023,7,2,25\n", {"temp": [20, 25]}),
        (
            "date,temp,rain,flag\n2023-07-01,M,0.3,T\n2023-07-02,25,T,\n",
            {"temp": [-1, 25], "rain": [0.3, 0]},
        ),
    ],
    ids=[
        "GSOD",
        "Meteostat",
        "GHCN's long form",
        "an element in two cases",
        "day first",
        "month first",
        "a date in three columns",
        "flags",
    ],
)
def test_daily_files_keep_their_readings_and_lose_their_codes(text, expected):
    assert joined(text).to_dict("list") == expected


def open_meteo(zone, offset):
    """The temperature is the hour in UTC."""
    hours = pd.date_range("2023-06-30", periods=96, freq="h")
    rows = (f"{x + pd.Timedelta(seconds=offset):%Y-%m-%dT%H:%M},{x.hour},0.5\n" for x in hours)
    return (
        "latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation\n"
        f"59.9,10.7,23.0,{offset},{zone},GMT\n\n"
        f"time,temperature_2m (°C),rain (mm)\n{''.join(rows)}\n"
        "time,temperature_2m_max (°C)\n2023-07-01,23\n"
    )


def test_open_meteo_moves_to_the_local_clock():
    in_utc = open_meteo("GMT", 0)
    with pytest.raises(StackbikeError, match="--timezone"):
        joined(in_utc)
    hourly = joined(in_utc, timezone="Europe/Oslo", step="1h")
    assert hourly.loc[8].to_dict() == {"temperature_2m": 6, "rain": 0.5}
    assert joined(open_meteo("Europe/Oslo", 3600), step="1h").equals(hourly)
    assert joined(in_utc, timezone="Europe/Oslo").rain.tolist() == [12, 12]


@pytest.mark.parametrize(
    "resaved",
    [
        pytest.param(lambda text: f"Oslo, local time\n\n{text}", id="a title"),
        pytest.param(lambda text: re.sub(r"(?m)^(time|2023.*?),(.*)", r"\2,\1", text), id="order"),
        pytest.param(lambda text: text.replace("\n", "\r"), id="old line ends"),
        pytest.param(lambda text: text.replace("\n", "\n\n"), id="blank rows"),
        pytest.param(lambda text: text.replace(" (", "\xa0("), id="hard spaces"),
        pytest.param(lambda text: text.replace("utc_offset_s", "UTC Offset S"), id="a header"),
    ],
)
def test_open_meteo_may_be_saved_again(resaved):
    hourly = joined(resaved(open_meteo("Europe/Oslo", 3600)), step="1h")
    assert hourly.loc[8].to_dict() == {"temperature_2m": 6, "rain": 0.5}


def test_open_meteo_as_a_workbook():
    cells = pd.Series(open_meteo("Europe/Oslo", 3600).splitlines()).str.split(",", expand=True)
    cells.to_excel("weather.xlsx", header=False, index=False)
    hourly = joined("", step="1h", file="weather.xlsx")
    assert hourly.loc[8].to_dict() == {"temperature_2m": 6, "rain": 0.5}


def test_a_fault_in_an_open_meteo_file_is_named():
    with pytest.raises(StackbikeError, match="gives no utc_offset_seconds"):
        joined(open_meteo("GMT", 0).replace(",0,GMT", ",,GMT"))
    with pytest.raises(StackbikeError, match="line 6: time is 'soon'"):
        joined(open_meteo("GMT", 0).replace("2023-06-30T01:00", "soon"))


def test_times_written_in_utc_move_too():
    hours = pd.date_range("2023-06-30", periods=96, freq="h", tz="UTC")
    text = pd.DataFrame({"time": hours, "temp": hours.hour}).to_csv(index=False)
    with pytest.raises(StackbikeError, match="--timezone"):
        joined(text)
    assert joined(text, timezone="Europe/Oslo", step="1h").temp[8] == 6


@pytest.mark.parametrize("midnight", ["00:00Z", "05:00Z", "00:00-05:00"])
def test_a_day_keeps_its_weather_west_of_greenwich(midnight):
    text = "date,temp\n" + "".join(f"2023-07-0{day}T{midnight},{day}\n" for day in (1, 2, 3))
    assert joined(text, timezone="America/Chicago").temp.tolist() == [1, 2]


def test_meteostats_bulk_hours_are_in_utc():
    rows = (f"2023,7,{day},{hour},{hour},metar\n" for day in (1, 2) for hour in range(24))
    text = f"year,month,day,hour,temp,temp_source\n{''.join(rows)}"
    with pytest.raises(StackbikeError, match="--timezone"):
        joined(text)
    assert joined(text, timezone="Europe/Oslo", step="1h").temp[8] == 6


def test_hourly_rain_comes_from_the_routine_reports_and_stations_are_averaged():
    reports = [
        "A,2023-07-01T08:51:00,FM-15,0.10",
        "A,2023-07-01T08:58:00,FM-16,0.30",  # already in the next hour's total
        "A,2023-07-01T09:51:00,FM-15,0.40",
        "B,2023-07-01T09:53:00,FM-15,0.20",
    ]
    text = "\n".join(["STATION,DATE,REPORT_TYPE,HourlyPrecipitation", *reports])
    assert joined(text, days=1).precipitation.tolist() == [0.4]


def test_atlantas_rain(shared):
    text = (shared / "raw/weather/noaa_hourly_atlanta.csv").read_text()
    assert joined(text, "2020-01-01", 53).precipitation.sum() == pytest.approx(17.46)
