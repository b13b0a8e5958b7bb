"""Kaggle's Bike Sharing Demand files, rebuilt from the public UCI data set they were cut from."""

import os
from http.client import HTTPException
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.request import urlopen
from zipfile import BadZipFile, ZipFile

import pandas as pd

from stackbike.errors import StackbikeError
from stackbike.files.folders import unpack

EXAMPLE = "bike-sharing-demand"
URL = "https://archive.ics.uci.edu/static/public/275/bike+sharing+dataset.zip"
MIRROR_VARIABLE = "STACKBIKE_EXAMPLE_URL"
TIMEOUT_SECONDS = 30
LAST_TRAIN_DAY = 19


def download_example(name: str, folder: Path) -> Path:
    """Write the example to `folder/data`, which is returned, and `folder/answers.csv`."""
    if name != EXAMPLE:
        raise StackbikeError(f"There is no example named {name!r}. Use --example {EXAMPLE}.")
    url = os.environ.get(MIRROR_VARIABLE) or URL
    try:
        with ZipFile(BytesIO(_fetch(url))) as archive, archive.open("hour.csv") as file:
            rows = _in_kaggle_layout(pd.read_csv(file))
    except (BadZipFile, KeyError, ValueError):
        raise StackbikeError(
            f"{url} is not UCI's Bike Sharing zip, with its hour.csv. "
            f"Set {MIRROR_VARIABLE} to the address of a copy."
        ) from None
    # Packed as Kaggle would, since `unpack` writes all or nothing and replaces no file.
    with TemporaryDirectory() as scratch:
        bundle = Path(scratch, f"{EXAMPLE}.zip")
        with ZipFile(bundle, "w") as archive:
            for path, table in _competition_files(rows).items():
                text = table.to_csv(index=False, float_format="%g", lineterminator="\n")
                archive.writestr(path, text)
        return unpack(bundle, folder) / "data"


def _fetch(url: str) -> bytes:
    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            return response.read()
    except (OSError, HTTPException, ValueError) as error:
        raise StackbikeError(
            f"Could not download {url}: {getattr(error, 'reason', error)}. "
            f"Check your connection, or set {MIRROR_VARIABLE} to the address of a copy."
        ) from None


def _in_kaggle_layout(hours: pd.DataFrame) -> pd.DataFrame:
    """UCI scales the weather to between 0 and 1; Kaggle gives its units."""
    return pd.DataFrame(
        {
            "datetime": pd.to_datetime(hours["dteday"]) + pd.to_timedelta(hours["hr"], unit="h"),
            **hours[["season", "holiday", "workingday"]],
            "weather": hours["weathersit"],
            "temp": hours["temp"] * 41,
            "atemp": hours["atemp"] * 50,
            "humidity": hours["hum"] * 100,
            "windspeed": hours["windspeed"] * 67,
            **hours[["casual", "registered"]],
            "count": hours["cnt"],
        }
    )


def _competition_files(rows: pd.DataFrame) -> dict[str, pd.DataFrame]:
    in_test = rows["datetime"].dt.day > LAST_TRAIN_DAY
    answers = rows.loc[in_test, ["datetime", "count"]]
    return {
        "data/train.csv": rows[~in_test],
        "data/test.csv": rows[in_test].drop(columns=["casual", "registered", "count"]),
        "data/sampleSubmission.csv": answers.assign(count=0),
        "answers.csv": answers,
    }
