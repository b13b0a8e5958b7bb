"""Downloading and submitting, through Kaggle's real client."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import pandas as pd
import pytest
from kaggle_stand_in import KEY, SIGNED_IN, SLUG, as_json, failure, kaggle_on_loopback

from stackbike.competition.kaggle import download, parse_slug
from stackbike.competition.patience import pauses
from stackbike.competition.submit import submit
from stackbike.errors import StackbikeError
from stackbike.simulation import simulate_city, write_competition
from stackbike.store.entries import weights_path
from stackbike.store.uploads import UploadLog

SUBMIT = ("submit", "--competition", SLUG, "--yes")
FIRST_PAUSE = next(pauses())


@pytest.fixture
def kaggle(monkeypatch, tmp_path_factory):
    monkeypatch.setattr("stackbike.competition.patience.LEAST_PAUSE", 0.01)
    with kaggle_on_loopback(monkeypatch, tmp_path_factory.mktemp("home")) as stand_in:
        yield stand_in


@pytest.fixture
def entry(cli, tmp_path):
    city = simulate_city(days=42)[["time", "rides"]]
    write_competition(city, tmp_path, held_out=city["time"] >= "2022-02-09", targets=["rides"])
    cli("init", "--country", "US")
    return write_entry(1)


def write_entry(number):
    path = Path("submissions", f"blend-{number:03}.csv")
    path.parent.mkdir(exist_ok=True)
    pd.read_csv("data/sample_submission.csv").assign(rides=number).to_csv(path, index=False)
    facts = {"cv": 0.29, "metric": "rmsle", "description": f"blend {number}"}
    flags = {"used_priors": True, "used_later_data": False}
    weights_path(path).write_text(json.dumps(facts | flags))
    return path


def test_submit_shows_the_entry_asks_uploads_and_reports_the_score(cli, kaggle, entry):
    latest = write_entry(2)
    result = cli("submit", "--competition", SLUG, stdin="y\n")
    assert "left today: 3" in result.stderr
    assert "outside data: yes" in result.stderr
    assert "rows it predicts: no" in result.stderr
    assert "(ref 101)" in result.stdout
    assert "Public score 0.31250, local CV 0.29000" in result.stdout
    assert kaggle.files == [latest.read_bytes()]
    assert kaggle.submissions[0]["description"].startswith("blend 2 [stackbike ")

    _, first, second = cli("submissions").stdout.splitlines()
    assert first.endswith("not submitted")
    assert second.split()[1:] == ["rmsle", "0.29000", "0.31250", "-", "101", "scored"]
    assert "(ref 102)" in cli("submit", entry, "--yes").stdout, "the slug is remembered"


@pytest.mark.parametrize("answer", ["n\n", "\n", ""])
def test_nothing_is_sent_without_a_yes(cli, kaggle, entry, answer):
    cli("submit", "--competition", SLUG, stdin=answer, fails=True)
    assert kaggle.files == []


def test_a_file_that_fails_its_check_is_not_sent(cli, kaggle, entry):
    entry.write_text("".join(entry.read_text().splitlines(keepends=True)[:-1]))
    assert entry.name in cli(*SUBMIT, fails=True).stderr
    assert kaggle.files == []


def test_a_file_that_changes_during_the_question_is_not_sent(kaggle, entry):
    with pytest.raises(StackbikeError, match="changed after its check"):
        submit(Path(), competition=SLUG, confirm=lambda _: entry.write_text("other") > 0)
    assert kaggle.files == []


def test_the_same_bytes_go_up_once_under_any_name_and_from_any_workspace(cli, kaggle, entry):
    cli(*SUBMIT)
    cli(*SUBMIT, write_entry(2))
    kaggle.limits = {}
    shutil.copy(entry, "copy.csv")
    assert "already submitted to city-rides (ref 101)" in cli(*SUBMIT, "copy.csv").stdout
    Path("runs/uploads.json").unlink()
    assert "already submitted to city-rides (ref 101)" in cli(*SUBMIT, entry).stdout
    assert len(kaggle.submissions) == 2


def test_a_lost_reply_is_found_and_not_sent_twice(cli, kaggle, entry):
    kaggle.faults["CreateSubmission"] = lambda handle: handle() and None
    assert "may have arrived" in cli(*SUBMIT, fails=True).stderr
    kaggle.faults.clear()
    assert "(ref 101)" in cli(*SUBMIT).stdout
    assert len(kaggle.submissions) == 1


def test_a_reply_without_a_ref_is_no_success_and_only_again_resends(cli, kaggle, entry):
    kaggle.faults["CreateSubmission"] = lambda _: as_json({"message": "Thanks"})
    assert "no submission ref" in cli(*SUBMIT, fails=True).stderr
    kaggle.faults.clear()
    assert "pass --again" in cli(*SUBMIT, fails=True).stderr
    assert "unconfirmed" in cli("submissions").stdout
    assert "(ref 101)" in cli(*SUBMIT, "--again").stdout


@pytest.mark.parametrize(
    ("call", "reply", "message"),
    [
        ("blob", (400, {}, b""), "no submission was spent"),
        ("CreateSubmission", failure(400, "Submissions are closed"), "Submissions are closed"),
        ("CreateSubmission", as_json({"code": 400, "message": "Too large"}), "Too large"),
        ("GetSubmissionLimits", as_json({"numToday": 5}), "left today (5 used)"),
        ("GetSubmissionLimits", as_json({"numTotal": 9, "limitedByTotal": True}), "all 9"),
        ("CreateSubmission", (429, {"Retry-After": 3600}, b""), "fewer requests"),
        ("ListSubmissions", (502, {}, b"<html>"), "fault of its own (HTTP 502)"),
        ("ListSubmissions", (200, {}, b"<html>"), "could not be read"),
        ("ListSubmissions", None, "Could not reach Kaggle"),
    ],
)
def test_a_failure_is_named_spends_nothing_and_allows_a_retry(
    cli, kaggle, entry, call, reply, message
):
    kaggle.faults[call] = lambda _: reply
    assert message in cli(*SUBMIT, fails=True).stderr
    kaggle.faults.clear()
    assert "was submitted to city-rides (ref 101)" in cli(*SUBMIT).stdout


def test_each_access_problem_has_its_own_message(cli, kaggle, entry, monkeypatch):
    assert "Add --competition" in cli("submit", fails=True).stderr
    assert "no competition named 'typo'" in cli(*SUBMIT, "--competition", "typo", fails=True).stderr
    kaggle.rules_accepted = False
    assert f"{SLUG}/rules" in cli(*SUBMIT, fails=True).stderr
    monkeypatch.setenv("KAGGLE_KEY", "expired")
    assert "did not accept your credentials" in cli(*SUBMIT, fails=True).stderr
    monkeypatch.delenv("KAGGLE_KEY")
    assert "no valid Kaggle credentials" in cli(*SUBMIT, fails=True).stderr


PAST = "2015-05-29T23:59:00Z"


@pytest.mark.parametrize(
    ("joined", "competition", "message"),
    [
        (False, {}, "You have not joined city-rides. Accept the rules"),
        (False, {"newEntrantDeadline": PAST}, "closed to new entrants on 2015-05-29"),
        (False, {"newEntrantDeadline": PAST, "deadline": PAST}, "Accept the rules"),
        (True, {"isKernelsSubmissionsOnly": True}, "is a code competition"),
        (True, {"submissionsDisabled": True}, "is closed"),
        (True, {"deadline": PAST}, "closed on 2015-05-29"),
    ],
)
def test_a_refusal_to_take_files_says_why(cli, kaggle, entry, joined, competition, message):
    kaggle.rules_accepted, kaggle.limits = joined, {}
    kaggle.competition |= competition
    assert message in cli(*SUBMIT, fails=True).stderr
    assert kaggle.files == []


def test_a_late_submission_goes_through_where_kaggle_allows_it(cli, kaggle, entry):
    kaggle.competition["deadline"] = PAST
    assert "(ref 101)" in cli(*SUBMIT).stdout


def test_a_429_is_waited_out_for_as_long_as_kaggle_asks(cli, kaggle, entry):
    kaggle.throttle("ListSubmissions", 3, {})
    kaggle.throttle("CreateSubmission", 1, {"Retry-After": 1})
    assert "Public score 0.31250" in cli(*SUBMIT).stdout
    assert len(kaggle.submissions) == 1 and kaggle.pauses("CreateSubmission")[0] >= 1


def test_polls_are_no_faster_than_the_client_allows(cli, kaggle, entry, monkeypatch):
    kaggle.verdict = {}
    monkeypatch.setattr("stackbike.competition.patience.LEAST_PAUSE", 0.2)
    cli(*SUBMIT, "--timeout", 1)
    assert min(kaggle.pauses("ListSubmissions")) >= 0.2
    assert FIRST_PAUSE >= import_module("kaggle").KaggleApi._MIN_POLL_INTERVAL


def test_a_silent_server_times_out(cli, kaggle, entry):
    kaggle.faults["GetSubmissionLimits"] = kaggle.hang
    assert "did not answer within 0.5 s" in cli(*SUBMIT, "--timeout", 0.5, fails=True).stderr


def test_a_rejected_file_shows_kaggles_reason(cli, kaggle, entry):
    kaggle.verdict = {"status": "ERROR", "errorDescription": "Expected 9 rows"}
    assert "(ref 101): Expected 9 rows" in cli(*SUBMIT, fails=True).stderr
    assert "rejected" in cli("submissions").stdout


def test_a_late_score_reaches_the_list(cli, kaggle, entry):
    kaggle.verdict = {}
    assert "not scored it yet" in cli(*SUBMIT, "--timeout", 1).stdout
    kaggle.faults["ListSubmissions"] = lambda _: None
    assert "may be out of date" in cli("submissions").stdout
    kaggle.faults.clear()
    kaggle.verdict = {"status": "COMPLETE", "publicScore": "0.4"}
    assert " 0.4 " in cli("submissions").stdout
    kaggle.verdict["privateScore"] = "0.5"
    assert " 0.5 " not in cli("submissions").stdout
    assert " 0.5 " in cli("submissions", "--refresh").stdout


def test_a_manual_score_follows_the_content(cli, kaggle, entry):
    assert " 0.35 " in cli("submissions", "--add", entry, 0.35).stdout
    assert "not nan" in cli("submissions", "--add", entry, "nan", fails=True).stderr
    assert "added by hand" in cli(*SUBMIT, fails=True).stderr
    entry.write_text(entry.read_text().replace(",1\n", ",2\n"))
    _, old, new = cli("submissions").stdout.splitlines()
    assert "(replaced)" in old and "0.35" in old
    assert "not submitted" in new


def test_two_submits_cannot_run_at_once(cli, kaggle, entry):
    with UploadLog.locked(Path()), ThreadPoolExecutor(1) as other:
        refusal = other.submit(cli, *SUBMIT, fails=True).result()
    assert "Another `stackbike submit`" in refusal.stderr


def test_credentials_are_never_printed_or_stored(cli, kaggle, entry, monkeypatch, tmp_path):
    monkeypatch.setattr("kaggle.KaggleApi.args", ["--verbose"])
    output = cli(*SUBMIT).output
    monkeypatch.setenv("KAGGLE_API_TOKEN", KEY)
    output += cli(*SUBMIT, write_entry(2)).output
    monkeypatch.setenv("KAGGLE_API_TOKEN", KEY * 20)
    output += cli(*SUBMIT, fails=True).output
    stored = "".join(path.read_text() for path in tmp_path.rglob("*") if path.is_file())
    assert not any(secret in output + stored for secret in (KEY, *SIGNED_IN))


def test_download_unpacks_remembers_and_replaces_nothing(kaggle, tmp_path):
    city = simulate_city(days=3)
    source = write_competition(city, tmp_path, held_out=city.index > 60, targets=["rides"])
    kaggle.archive = Path(shutil.make_archive(tmp_path / "all", "zip", source)).read_bytes()
    folder = tmp_path / "workspace"
    data = download(f"https://www.kaggle.com/competitions/{SLUG}/data", folder)
    assert (data / "train.csv").read_bytes() == (source / "train.csv").read_bytes()
    assert UploadLog(folder).competition == SLUG

    (data / "train.csv").write_text("mine")
    with pytest.raises(StackbikeError, match=r"train\.csv exists and differs"):
        download(SLUG, folder)
    assert (data / "train.csv").read_text() == "mine"


def test_a_download_says_to_join_first_and_waits_out_a_429(kaggle, entry, tmp_path):
    kaggle.archive = Path(shutil.make_archive("all", "zip", "data")).read_bytes()
    kaggle.rules_accepted = False
    with pytest.raises(StackbikeError, match=f"Accept the rules at .*{SLUG}/rules"):
        download(SLUG, tmp_path / "new")
    kaggle.rules_accepted = True
    kaggle.throttle("DownloadDataFiles", 2, {})
    data = download(SLUG, tmp_path / "new")
    assert (data / "train.csv").read_bytes() == Path("data/train.csv").read_bytes()


def test_a_slug_is_read_as_people_paste_it():
    assert parse_slug(" City-Rides ") == parse_slug("kaggle.com/c/city-rides?tab=1") == SLUG
    with pytest.raises(StackbikeError, match="not a competition's slug"):
        parse_slug("City Rides 2024")


def test_init_downloads_and_submit_needs_no_slug(cli, kaggle, entry):
    kaggle.archive = Path(shutil.make_archive("all", "zip", "data")).read_bytes()
    shutil.rmtree("data")
    Path("stackbike.toml").unlink()
    cli("init", "--kaggle", SLUG, "--country", "US")
    assert "was submitted to city-rides" in cli("submit", "--yes").stdout
