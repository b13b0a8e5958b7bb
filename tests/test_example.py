from io import BytesIO
from zipfile import ZipFile

import pytest
from loopback import fence, serving

from stackbike.competition.example import EXAMPLE, MIRROR_VARIABLE, download_example
from stackbike.errors import StackbikeError

HOURS = """\
dteday,season,hr,holiday,workingday,weathersit,temp,atemp,hum,windspeed,casual,registered,cnt
2011-03-19,1,23,0,0,2,0.5,0.25,0.57,0.1045,1,2,3
2011-03-20,1,5,0,0,1,0.1,0.5,0.2,0,4,5,9
"""


def zipped(name, text):
    buffer = BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


@pytest.fixture
def download(monkeypatch, tmp_path):
    fence(monkeypatch)

    def run(body, status=200, name=EXAMPLE):
        with serving(lambda *_: (status, {}, body)) as url:
            monkeypatch.setenv(MIRROR_VARIABLE, f"{url}/bikes.zip")
            return download_example(name, tmp_path)

    return run


def test_late_days_are_held_out_and_their_answers_stay_outside_data(download, tmp_path):
    data = download(zipped("hour.csv", HOURS))
    rows = {path.name: path.read_text().splitlines()[1:] for path in data.iterdir()}
    assert rows == {
        "train.csv": ["2011-03-19 23:00:00,1,0,0,2,20.5,12.5,57,7.0015,1,2,3"],
        "test.csv": ["2011-03-20 05:00:00,1,0,0,1,4.1,25,20,0"],
        "sampleSubmission.csv": ["2011-03-20 05:00:00,0"],
    }
    assert (tmp_path / "answers.csv").read_text() == "datetime,count\n2011-03-20 05:00:00,9\n"
    assert download(zipped("hour.csv", HOURS)) == data, "a rerun is harmless"


def test_init_rebuilds_kaggles_files_from_the_real_hours(cli, shared, monkeypatch, tmp_path):
    fence(monkeypatch)
    body = zipped("hour.csv", (shared / "raw/uci-bikes/hour.csv").read_text())
    with serving(lambda *_: (200, {}, body)) as url:
        monkeypatch.setenv(MIRROR_VARIABLE, url)
        cli("init", "--example", EXAMPLE)
    for original in (shared / "tasks/dc-bikes").iterdir():
        assert (tmp_path / "data" / original.name).read_bytes() == original.read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((b"", 404), "Could not download .* Not Found"),
        ((b"<html>",), "not UCI's Bike Sharing zip"),
        ((zipped("day.csv", HOURS),), "not UCI's Bike Sharing zip"),
        ((b"", 200, "bikes"), "Use --example bike-sharing-demand"),
    ],
    ids=["absent", "no zip", "other zip", "unknown name"],
)
def test_a_bad_download_is_named_and_leaves_nothing(download, tmp_path, arguments, message):
    with pytest.raises(StackbikeError, match=message):
        download(*arguments)
    assert list(tmp_path.iterdir()) == []
