from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from task_files import city, save, shops, split

from stackbike.errors import StackbikeError
from stackbike.task.settings import Settings
from stackbike.task.settings_file import read_settings, settings_text

TRAIN, TEST = split(city())
CSV = TRAIN.to_csv(index=False).encode()
MINIMAL = 'train = "a.csv"\ntime = ["t"]\ntargets = ["y"]\n'


def with_cell(column, value):
    frame = TRAIN.astype({column: object})
    frame.loc[5, column] = value
    return frame


def refusal(cli, tmp_path, *flags):
    result = cli("init", *flags, fails=True)
    assert result.stderr.count("\n") == 1
    assert not (tmp_path / "stackbike.toml").exists()
    return result.stderr


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (CSV.splitlines()[0], "no rows"),
        (CSV[:-9], "line 505"),
        (np.random.default_rng(0).bytes(4000), "text"),
    ],
    ids=["empty", "header-only", "truncated", "binary"],
)
def test_broken_files(cli, tmp_path, content, message):
    (save(tmp_path, None, TEST) / "data/train.csv").write_bytes(content)
    text = refusal(cli, tmp_path)
    assert "train.csv" in text
    assert message in text


@pytest.mark.parametrize(
    ("train", "test", "messages"),
    [
        (with_cell("rides", "many"), TEST, ["line 7", "rides", "'many'", "not a number"]),
        (with_cell("when", pd.Timestamp("1900-01-01")), TEST, ["line 7", "1900", "far from"]),
        (with_cell("rides", -3), TEST, ["line 7", "negative", "--metric rmse"]),
        (TRAIN[:7], TEST, ["too little history", "7 distinct"]),
        (TRAIN.assign(rides=np.nan), TEST, ["target is empty"]),
        (TRAIN.rename(columns={"temp": "temperature"}), TEST, ["'temperature'", "'temp'"]),
        (TRAIN.rename(columns={"temp": "celsius"}), TEST, ["'celsius'", "'temp'"]),
        (TRAIN.rename(columns={"when": "stamp"}), TEST, ["'stamp'", "'when'"]),
        (TRAIN, TEST.assign(sky=1), ["'sky' holds text", "numbers in test.csv"]),
        (TRAIN.assign(when=45000 + TRAIN.index / 24), TEST, ["line 2", "a number, not a date"]),
        (
            TRAIN.assign(temp=TRAIN.temp.astype(object).mask(TRAIN.temp < 9, "cold")),
            TEST,
            ["'cold'", "not a number"],
        ),
        (
            pd.concat([TRAIN.assign(kind=TRAIN.members % 2), TRAIN.assign(kind=0), TRAIN]).drop(
                columns=["members", "visitors"]
            ),
            None,
            ["3.0 rows for each time", "'kind'", "--series"],
        ),
        (TRAIN.drop(columns="when"), None, ["no column of dates", "--time"]),
        (TRAIN.assign(end=TRAIN.when + pd.Timedelta("1h")), None, ["'when', 'end'", "--time"]),
        (TRAIN.drop(columns="rides"), None, ["'members', 'visitors'", "--target"]),
        (
            TRAIN[:264].assign(when=TRAIN.when.dt.strftime("%d/%m/%Y %H:%M")),
            None,
            ["day or the month", "--date-order"],
        ),
    ],
)
def test_mistakes_in_the_data(cli, tmp_path, train, test, messages):
    save(tmp_path, train, test, None if test is None else TEST[["when"]].assign(rides=0))
    text = refusal(cli, tmp_path)
    assert all(message in text for message in messages), text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--target", "ride"], "no column 'ride'"),
        (["--target", "rides", "--series", "rides"], "both target and series"),
        (["--country", "Narnia"], "no holiday calendar"),
        (["--country", "US-XX"], "no holiday calendar"),
        (["--horizon", "soon"], "not a duration"),
        (["--horizon", "5min"], "shorter than the data's step"),
        (["--horizon", "9000d"], "the limit is"),
        (["--data", "nowhere"], "nowhere does not exist"),
    ],
)
def test_mistakes_in_the_flags(cli, tmp_path, flags, message):
    save(tmp_path, TRAIN)
    assert message in refusal(cli, tmp_path, *flags)


def test_the_advice_mends_the_mistake(cli, tmp_path):
    frame = with_cell("rides", -3)[:264]
    save(tmp_path, frame.assign(when=frame.when.dt.strftime("%d/%m/%Y %H:%M")))
    shown = cli("init", "--metric", "rmse", "--date-order", "day-first").stdout
    assert "2023-03-01 to 2023-03-11" in shown


def test_a_series_key_that_the_test_file_lacks(cli, tmp_path):
    save(tmp_path, *split(shops().drop(columns="price"), ["sales", "store"]))
    assert "test.csv has no column 'store'" in refusal(cli, tmp_path)


def test_a_sample_that_is_cut_short(cli, tmp_path):
    save(tmp_path, TRAIN, TEST, TEST[["when"]].assign(rides=0)[:-1])
    assert "has 167 rows but test.csv has 168" in refusal(cli, tmp_path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("metrik = 'mae'", "Did you mean `metric`"),
        ("metric = 'auc'", "must be one of .*rmsle"),
        ("priors = 'no'", "must be true or false"),
        ("series = 'shop'", "must be a list"),
        ("peak_hours = [24]", "from 0 to 23"),
        ("peak_weight = nan", "above 0"),
        ("exclude = [[2024-02-02, 2024-02-01]]", "first and last times"),
        ("covariates = ['Y']", "'y' twice"),
        ("timezone = 'Mars/Olympus'", "must be a time zone"),
        ("repeats = 'add'", "`repeats` must be 'sum', 'mean' or 'keep', not 'add'"),
        ("days_off = [20]", "must be a list such as"),
        ("[events]\npriors = false", "move `priors` above"),
        ("folds = ", "not valid TOML"),
    ],
)
def test_mistakes_in_the_settings(tmp_path, line, message):
    (tmp_path / "stackbike.toml").write_text(MINIMAL + line)
    with pytest.raises(StackbikeError, match=message):
        read_settings(tmp_path)


def test_every_setting_is_read_and_shown_with_a_valid_example(tmp_path):
    names = {field.name for field in fields(Settings)}
    lines = settings_text(Settings('C:\\a "b".csv', time=("t",), targets=("y",))).splitlines()
    active = [line.removeprefix("# ") for line in lines if " = " in line or "[events]" in line]
    (tmp_path / "stackbike.toml").write_text("\n".join(active))
    settings = read_settings(tmp_path)
    assert settings.train == 'C:\\a "b".csv'
    assert all(getattr(settings, name) not in (None, (), {}) for name in names)
