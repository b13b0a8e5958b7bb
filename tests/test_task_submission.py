import numpy as np
import pandas as pd
import pytest
from task_files import city, save, shops, split

from stackbike.errors import StackbikeError
from stackbike.task.submission import render, write_submission
from stackbike.workflows.init import initialise
from stackbike.workflows.score import score


@pytest.fixture
def answers(tmp_path):
    """A competition without settings, whose answers are saved as answers.csv."""
    frame = city().reset_index(names="id")
    train, test = split(frame)
    answers = frame.loc[test.index, ["id", "rides"]]
    save(tmp_path, train, test, answers.assign(rides=0))
    answers.to_csv(tmp_path / "answers.csv", index=False)
    return answers


def test_the_sample_is_copied_to_the_letter(cli, tmp_path):
    train, test = split(city())
    shuffled = test.sample(frac=1, random_state=0)
    stamps = shuffled.when.dt.strftime("%m/%d/%Y %H:%M")
    sample = pd.DataFrame({"When ": stamps, " Expected": 0})
    task = initialise(save(tmp_path, train, test, sample)).task
    guess = task.test.covariates[["temp"]].to_numpy() + 20
    write_submission(tmp_path / "out.csv", render(task, guess), task)
    lines = [f"{stamp},{temp + 20:g}" for stamp, temp in zip(stamps, shuffled.temp, strict=True)]
    assert (tmp_path / "out.csv").read_text().splitlines() == ["When , Expected", *lines]
    assert "is valid" in cli("check", "out.csv").stdout


def test_formulas_stay_text_and_extra_columns_follow(cli, tmp_path):
    frame = shops().replace({"item": {"tea": "=1+1"}, "store": {1: -1}})
    task = initialise(save(tmp_path, frame), horizon="1d").task
    guess = np.full((6, 1), 1 / 3)
    write_submission(tmp_path / "out.csv", render(task, guess, {"q90": np.arange(6) * 1e7}), task)
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[0] == "date,item,store,sales,q90"
    assert lines[3] == "2023-04-10,'=1+1,-1,0.333333,20000000"
    write_submission(tmp_path / "out.csv", render(task, guess), task)
    assert "is valid" in cli("check", "out.csv").stdout


@pytest.mark.parametrize("value", [np.nan, np.inf, -1.0])
def test_an_invalid_prediction_is_never_written(tmp_path, answers, value):
    task = initialise(tmp_path).task
    with pytest.raises(StackbikeError, match="finite number, zero or more"):
        write_submission(tmp_path / "out.csv", render(task, np.full((168, 1), value)), task)
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda frame: frame.rename(columns={"rides": "Rides"}), "must start with 'id,rides'"),
        (lambda frame: frame[1:], "167 rows but must have 168"),
        (lambda frame: frame[::-1], "line 2: 'id' is '671' but must be '504'"),
        (lambda frame: frame.assign(rides=-1), "line 2: 'rides' is -1"),
        (lambda frame: frame.assign(rides=np.nan), "line 2: 'rides' is empty"),
    ],
)
def test_check_names_the_fault(cli, tmp_path, answers, spoil, message):
    spoil(answers).to_csv(tmp_path / "entry.csv", index=False)
    assert message in cli("check", "entry.csv", fails=True).stderr
    assert not (tmp_path / "stackbike.toml").exists()


def test_score_matches_rows_by_id(cli, tmp_path, answers):
    answers.assign(rides=answers.rides * 1.25)[::-1].to_csv(tmp_path / "entry.csv", index=False)
    scores, truth = score(tmp_path, tmp_path / "entry.csv", tmp_path / "answers.csv"), answers.rides
    assert scores.value == pytest.approx(
        np.mean(np.log((1 + 1.25 * truth) / (1 + truth)) ** 2) ** 0.5
    )
    expected = {
        "MAPE": 0.25,
        "median absolute error": truth.median() / 4,
        "mean error": truth.mean() / 4,
        "mean percentage error": 0.25,
        "R²": 1 - np.mean((truth / 4) ** 2) / truth.var(ddof=0),
        "correlation": 1,
        "min-max error": 0.2,
    }
    assert {label: scores.measures[label] for label in expected} == pytest.approx(expected)
    answers[1:].to_csv(tmp_path / "entry.csv", index=False)
    refusal = cli("score", "entry.csv", "--solution", "answers.csv", fails=True).stderr
    assert "entry.csv has no row for id 504" in refusal


def test_weighted_rmsle_counts_peak_hours_more(tmp_path, answers):
    initialise(tmp_path, metric="weighted_rmsle")
    off_at_eight = np.expm1(np.log1p(answers.rides) + (answers.id % 24 == 8))
    answers.assign(rides=off_at_eight).to_csv(tmp_path / "entry.csv", index=False)
    scores = score(tmp_path, tmp_path / "entry.csv", tmp_path / "answers.csv")
    assert scores.value == pytest.approx((2 / (18 + 2 * 6)) ** 0.5)


def test_score_agrees_with_kaggle(cli, shared):
    cli("init", "--data", shared / "tasks/dc-bikes")
    entry = shared / "raw/kaggle-entries/scored_0.36904.csv"
    shown = cli("score", entry, "--solution", shared / "solutions/dc-bikes.csv").stdout
    assert float(shown.split()[1]) == pytest.approx(0.36904, abs=2e-5)
