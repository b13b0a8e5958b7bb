"""Local workers, and what is left when a process is killed or interrupted."""

import os
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from running import (
    COMMAND,
    Data,
    Probe,
    complain,
    crash,
    ended,
    signed_in,
    small_workspace,
    started,
    trials,
    until,
)

from stackbike import StackbikeError
from stackbike.execution.interrupts import ctrl_c_deferred
from stackbike.execution.jobs import Deadline, WorkerLost, run_jobs
from stackbike.execution.workers import start_workers

pytestmark = [
    pytest.mark.real_workers,
    pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals"),
]

TUNE = (COMMAND, "tune", "--models", "profile,lightgbm", "--jobs", 2, "--trials", 10**6)
SCRIPT = """
from stackbike import Workspace
print("top of the script")
print(Workspace().tune(2, models="profile", jobs=1).trials)
"""


@pytest.fixture
def workspace(tmp_path):
    return small_workspace(tmp_path)


def wait_for_trials(workspace, process, count):
    until(lambda: len(trials(workspace)) >= count or process.poll() is not None)
    assert process.poll() is None, process.communicate()


def test_killed_workers_and_a_killed_tune_change_no_byte_of_the_submission(workspace, tmp_path):
    with started(tmp_path, *TUNE) as tune:
        wait_for_trials(workspace, tune, 3)
        tune.children()[0].kill()
        wait_for_trials(workspace, tune, 14)
        workers = tune.children()
        tune.kill()
        assert "Traceback" not in tune.communicate()[1]
    until(lambda: ended(workers))
    assert len(workers) == 2
    assert any(each.contribution for each in trials(workspace)), "the search had not begun"
    total = trials(workspace)[-1].number + 8

    unbroken = small_workspace(tmp_path / "unbroken")
    for each in (workspace, unbroken):
        assert each.tune(total, models="profile,lightgbm", jobs=2).trials["failed"] == 0
    assert trials(workspace) == trials(unbroken)
    assert workspace.blend(jobs=1).path.read_bytes() == unbroken.blend(jobs=1).path.read_bytes()


def test_a_second_tune_is_refused_and_ctrl_c_keeps_finished_trials(workspace, tmp_path):
    with started(tmp_path, COMMAND, "tune", "--models", "profile", "--trials", 10**6) as tune:
        wait_for_trials(workspace, tune, 2)
        with pytest.raises(StackbikeError, match="Another `stackbike tune` is running"):
            workspace.tune(1)
        finished, workers = trials(workspace), tune.children()
        os.killpg(tune.pid, signal.SIGINT)
        log = tune.communicate(timeout=60)[1]
    assert tune.returncode == 130
    assert "Finished trials are kept" in log
    assert "Traceback" not in log
    assert all(each in trials(workspace) for each in finished)
    assert ended(workers)


def test_ctrl_c_while_workers_start_prints_one_line(workspace, tmp_path):
    with started(tmp_path, *TUNE) as tune:
        until(tune.children)
        os.killpg(tune.pid, signal.SIGINT)
        log = tune.communicate(timeout=60)[1]
    assert log.splitlines()[-1].startswith("Stopped.")
    assert "Traceback" not in log


def test_ctrl_c_is_not_lost_in_code_that_would_drop_it():
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt), ctrl_c_deferred(), suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


@pytest.mark.parametrize(("jobs", "slots"), [(None, 1), (3, 3)])
def test_by_default_no_more_workers_run_than_memory_holds(jobs, slots):
    data = Data()
    data.worker_bytes = psutil.virtual_memory().total
    with start_workers(jobs) as workers:
        workers.share(data)
        assert workers.slots == slots


def test_a_busy_worker_ends_with_its_killed_coordinator(tmp_path):
    script = f"""
import pathlib, running, stackbike.execution.workers as execution
with execution.start_workers(1) as workers:
    workers.share(running.Data())
    workers.submit(running.Probe(pathlib.Path({str(tmp_path)!r}), company=2)).result()
"""
    with started(Path(__file__).parent, sys.executable, "-c", script) as coordinator:
        worker = psutil.Process(until(lambda: signed_in(tmp_path))[0])
        coordinator.kill()
        assert coordinator.communicate(timeout=60)[1].strip() in ("", "models print, at times")
    until(lambda: ended([worker]))


def test_files_named_like_libraries_are_harmless_and_a_run_is_quiet(workspace, tmp_path):
    for name in ("random", "lightgbm", "numpy", "pickle"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported from the workspace')")
    with started(tmp_path, COMMAND, "tune", "--models", "lightgbm", "--trials", 1) as tune:
        log = tune.communicate()[1]
    assert [each.state for each in trials(workspace)] == ["complete"], log
    assert all(
        line.startswith("Tuning on") or "trials |" in line for line in log.split("\n") if line
    )


@pytest.mark.parametrize("python", [["script.py"], ["-m", "IPython", "--quick", "-c", SCRIPT]])
def test_the_api_needs_no_main_guard(workspace, tmp_path, python, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    (tmp_path / "script.py").write_text(SCRIPT)
    with started(tmp_path, sys.executable, *python) as process:
        out, log = process.communicate()
    assert (out + log).count("top of the script") == 1
    assert "'complete': 2" in out, log


def test_workers_run_side_by_side_on_one_thread_with_data_sent_once(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "2")
    with start_workers(2) as workers:
        workers.share(Data())
        seen = [result for _, result in run_jobs(workers, iter([Probe(tmp_path, company=2)] * 6))]
        with pytest.raises(LookupError, match="no such row"):
            list(run_jobs(workers, iter([complain])))
        endless = iter([Probe(tmp_path, company=3)])
        assert not list(run_jobs(workers, endless, Deadline(time.monotonic() + 0.2)))
    assert len({each["pid"] for each in seen}) == 2
    assert all(each["arrivals"] == 1 and each["threads"] == {1} for each in seen)
    assert not any(psutil.pid_exists(each["pid"]) for each in seen)


def test_a_job_that_always_kills_its_worker_fails_alone(tmp_path):
    with start_workers(1) as workers:
        workers.share(Data())
        crashed, survived = dict(run_jobs(workers, iter([crash, Probe(tmp_path)]))).values()
    assert isinstance(crashed, WorkerLost)
    assert survived["arrivals"] == 1


def test_workers_start_with_a_job_or_early_on_spare_cores():
    before = set(psutil.Process().children())
    with start_workers(256):
        assert set(psutil.Process().children()) <= before
    with start_workers(256, early=True):
        assert len(set(psutil.Process().children()) - before) < os.cpu_count()
    assert set(psutil.Process().children()) <= before
