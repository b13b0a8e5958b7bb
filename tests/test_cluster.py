"""`tune --scheduler`, against a real Dask scheduler and workers on loopback."""

import json
import os
import socket
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from loopback import HOST
from running import COMMAND, Data, Probe, ended, signed_in, small_workspace, started, trials, until

from stackbike import StackbikeError
from stackbike.execution.jobs import Deadline, run_jobs
from stackbike.execution.workers import start_workers

distributed = pytest.importorskip("distributed")
pytestmark = [
    pytest.mark.real_workers,
    pytest.mark.skipif(os.name != "posix", reason="uses POSIX process groups"),
]

ENDLESS_TUNE = (COMMAND, "tune", "--models", "profile", "--trials", 10**6, "--scheduler")


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.folder, self.workers = folder, []

    def start(self):
        file = self.folder / "scheduler.json"
        self.scheduler = self.dask("scheduler", "--port", 0, "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = self.enter_context(distributed.Client(self.address, set_as_default=False))

    def dask(self, *arguments, python=(), path=Path(__file__).parent):
        command = (sys.executable, *python, "-m", "dask", *arguments, "--host", HOST)
        command += ("--no-dashboard", "--dashboard-address", f"{HOST}:0")
        env = os.environ | {"PYTHONPATH": str(path), "DASK_TEMPORARY_DIRECTORY": str(self.folder)}
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        return self.enter_context(started(self.folder, *command, env=env, **quiet))

    def add_worker(self, threads=1, **options):
        worker = self.dask("worker", self.address, "--no-nanny", "--nthreads", threads, **options)
        self.workers.append(worker)
        until(lambda: len(self.client.nthreads()) == len(self.workers))

    def resize(self, count):
        while len(self.workers) > count:
            self.workers.pop(0).kill()
        until(lambda: len(self.client.nthreads()) == len(self.workers))
        while len(self.workers) < count:
            self.add_worker()

    def fits(self):
        return [child for worker in self.workers for child in worker.children()]

    def is_clean(self):
        tasks = self.client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))
        data = self.client.run(lambda dask_worker: len(dask_worker.data))
        return not tasks and not any(data.values()) and not self.fits()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.start()
        yield cluster


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr("stackbike.execution.cluster.CONNECT_SECONDS", 1)


def test_a_missing_extra_is_named(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert ".[dask]" in cli("tune", "--scheduler", f"{HOST}:1", fails=True).output


def test_an_unreachable_scheduler_is_named(cli, impatient):
    with socket.socket() as deaf:
        deaf.bind((HOST, 0))
        for address in (f"{HOST}:{deaf.getsockname()[1]}", f"{HOST}:port", f"pigeon://{HOST}"):
            output = cli("tune", "--scheduler", address, fails=True).output
            assert f"Cannot reach a Dask scheduler at {address}" in output


def test_workers_that_cannot_serve_are_named(cluster, cli, tmp_path, impatient):
    cluster.resize(0)
    assert "no workers" in cli("tune", "--scheduler", cluster.address, fails=True).output

    (packages := tmp_path / "packages").mkdir()
    for package in Path(sysconfig.get_path("purelib")).iterdir():
        if "stackbike" not in package.name:
            (packages / package.name).symlink_to(package)
    cluster.add_worker(python=["-S"], path=packages)
    assert "has no stackbike" in cli("tune", "--scheduler", cluster.address, fails=True).output

    (record := packages / "stackbike-0.0.1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: stackbike\nVersion: 0.0.1\n")
    assert "has stackbike 0.0.1" in cli("tune", "--scheduler", cluster.address, fails=True).output
    cluster.resize(0)


def test_work_survives_the_loss_of_all_workers_and_spreads_to_new_ones(cluster, tmp_path):
    cluster.resize(1)
    with ThreadPoolExecutor() as background, start_workers(None, cluster.address) as workers:
        workers.share(Data())
        held_up = background.submit(list, run_jobs(workers, iter([Probe(tmp_path, company=2)])))
        first = psutil.Process(until(lambda: signed_in(tmp_path))[0])
        cluster.resize(0)
        until(lambda: ended([first]))
        cluster.add_worker()
        assert len(held_up.result()) == 1

        cluster.add_worker(threads=2)
        until(lambda: workers.slots == 3)
        seen = [result for _, result in run_jobs(workers, iter([Probe(tmp_path, company=4)] * 9))]
        assert len({each["pid"] for each in seen}) == 3
        assert all(each["arrivals"] == 1 and each["threads"] == {1} for each in seen)

        endless = iter([Probe(tmp_path, company=9)])
        assert not list(run_jobs(workers, endless, Deadline(time.monotonic() + 0.3)))
    until(cluster.is_clean)


def test_a_cluster_that_loses_a_worker_matches_a_local_run(cluster, tmp_path):
    cluster.resize(2)
    remote, local = small_workspace(tmp_path / "remote"), small_workspace(tmp_path / "local")
    with ThreadPoolExecutor() as background:
        tune = background.submit(
            remote.tune, 14, models="profile", jobs=2, scheduler=cluster.address
        )
        until(lambda: trials(remote) or tune.done())
        cluster.resize(1)
        assert tune.result().trials["failed"] == 0
    local.tune(14, models="profile", jobs=2)
    assert trials(remote) == trials(local)

    there = {"scheduler": cluster.address}
    assert remote.blend(**there).path.read_bytes() == local.blend(jobs=1).path.read_bytes()
    assert remote.forecast(horizon=5, **there).equals(local.forecast(horizon=5, jobs=1))
    assert remote.backtest(2, **there).equals(local.backtest(2, jobs=1))


def test_a_killed_coordinator_leaves_no_work_and_no_data(cluster, tmp_path):
    cluster.resize(1)
    until(cluster.is_clean)
    small_workspace(tmp_path)
    with started(tmp_path, *ENDLESS_TUNE, cluster.address) as tune:
        until(cluster.fits)
        tune.kill()
    until(cluster.is_clean)


def test_a_lost_scheduler_ends_the_run_in_one_message(tmp_path):
    workspace = small_workspace(tmp_path / "workspace")
    with Cluster(tmp_path) as cluster:
        cluster.start()
        cluster.add_worker()
        cluster.client.close()
        with started(workspace.folder, *ENDLESS_TUNE, cluster.address) as tune:
            finished, fits = until(lambda: trials(workspace)), cluster.fits()
            cluster.scheduler.kill()
            log = tune.communicate(timeout=120)[1]
        until(lambda: ended(fits))
    assert "Lost the Dask scheduler" in log
    assert "Traceback" not in log
    assert all(each in trials(workspace) for each in finished)
    assert workspace.status().trials["failed"] == 0


def test_a_cluster_that_stays_empty_ends_the_run(cluster, monkeypatch):
    cluster.resize(1)
    with start_workers(None, cluster.address) as workers:
        workers.share(Data())
        cluster.resize(0)
        monkeypatch.setattr("stackbike.execution.cluster.PATIENCE_SECONDS", 1)
        with pytest.raises(StackbikeError, match="no workers"):
            list(run_jobs(workers, iter([repr])))
