import os
import subprocess
import sys
import time

import numpy as np
import pytest

from survcore.errors import InputError
from survcore.parallel import cluster, run_tasks, using
from survcore.runs.workflow import run_cohort
from tests.runs.cohorts import small_cohort, small_plan
from tests.waiting import free_port, wait_until

distributed = pytest.importorskip("distributed")


class Cluster:
    """A real scheduler and its workers on loopback."""

    def __init__(self, folder):
        self.folder, self.port, self.processes = folder, free_port(), {}
        self.address, self.log = f"tcp://127.0.0.1:{self.port}", folder / "cluster.log"
        self._dask("scheduler", "--port", str(self.port), "--dashboard-address", "127.0.0.1:0")

    def _dask(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
        with self.log.open("a") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log, cwd=self.folder)
        self.processes[process.pid] = process

    def add_workers(self, count):
        for _ in range(count):
            self._dask("worker", self.address, "--no-nanny", "--nthreads", "1", "--dashboard-address", "127.0.0.1:0")
        with distributed.Client(self.address, timeout=90) as client:
            client.wait_for_workers(count, timeout=90)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    started = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        started.add_workers(2)
        yield started
    finally:
        for process in started.processes.values():
            process.kill()
            process.wait()


def test_the_data_leaves_the_caller_once(dask):
    sent = []

    class Counted:
        def __reduce__(self):
            sent.append(1)
            return list, ([1, 2, 3],)

    with using(cluster=dask.address):
        results = dict(
            run_tasks(lambda data, item: (sum(data) * item[1], os.getpid()), Counted(), [(max, 1), (max, 2)])
        )
    assert [results[0][0], results[1][0]] == [6, 12]
    assert {pid for _, pid in results.values()} <= set(dask.processes)
    assert len(sent) == 1


def test_an_error_reaches_the_caller_but_not_the_clusters_log(dask):
    def fail(name, item):
        raise InputError(f"Row 3 holds {name}.")

    with using(cluster=dask.address), pytest.raises(InputError, match="Row 3 holds Ada Byron"):
        list(run_tasks(fail, "Ada Byron", [0]))
    assert "Byron" not in dask.log.read_text()


def test_a_lost_workers_tasks_are_redone_and_the_results_equal_the_local_ones(dask, tmp_path):
    def first_attempt_hangs(folder, item):
        if item == 0 and not any(folder.iterdir()):
            (folder / str(os.getpid())).touch()
            time.sleep(600)
        return item

    cohort = small_cohort()
    plan = small_plan(cohort, tune=True, settings={"n_trials": 3})
    with using(cluster=dask.address):
        hanging = run_tasks(first_attempt_hangs, tmp_path, range(3))
        doomed = dask.processes[int(wait_until(lambda: list(tmp_path.iterdir()))[0].name)]
        remote = run_cohort(cohort, plan, lambda event: doomed.kill() if hasattr(event, "score") else None)
        assert dict(hanging) == {0: 0, 1: 1, 2: 2}
    assert doomed.poll() is not None
    with using(workers=1):
        local = run_cohort(cohort, plan)
    assert remote.trials == local.trials
    np.testing.assert_array_equal(remote.model.predict(cohort.predictors), local.model.predict(cohort.predictors))
    for theirs, ours in zip(remote.held_out["deepsurv"].folds, local.held_out["deepsurv"].folds, strict=True):
        np.testing.assert_array_equal(theirs.score, ours.score)


def test_a_missing_scheduler_is_explained(monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE_SECONDS", 0.2)
    with pytest.raises(InputError, match="dask scheduler"), using(cluster=f"tcp://127.0.0.1:{free_port()}"):
        pass
