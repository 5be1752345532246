import stat
import sys

import numpy as np
import psutil
import pytest

from survcore.parallel import using
from survcore.progress import Epoch, Step
from survcore.runs.workflow import run_cohort
from survcore.service.jobs import Jobs, Status
from survcore.service.store import Store
from tests.runs.cohorts import small_cohort, small_plan
from tests.waiting import alive, wait_until

ENDLESS = {"settings": {"n_epochs": 10**7, "early_stopping": False, "calibrate": False}}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="limits another process's resources")


@pytest.fixture(scope="module")
def jobs():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("survcore.service.jobs.cores", lambda: 2)
        queue = Jobs(places=1)
        yield queue
        queue.close()


@pytest.fixture
def store(tmp_path, monkeypatch):
    monkeypatch.setenv("SURVCORE_HOME", str(tmp_path / "home"))
    return Store.of()


def submit(jobs, store, **choices):
    cohort = small_cohort()
    run = store.create("A run", cohort, small_plan(cohort, **choices))
    jobs.submit(run)
    return run


def ending(jobs, run):
    wait_until(lambda: not jobs.status(run).active)
    return jobs.status(run)


def busy_worker(jobs, run):
    wait_until(lambda: any(isinstance(event, Epoch) for event in run.events()))
    return psutil.Process(jobs._jobs[run].worker.process.pid)


def warm_worker(jobs, store):
    run = submit(jobs, store, **ENDLESS, validation={"scheme": "none"})
    worker = busy_worker(jobs, run)
    jobs.cancel(run)
    return worker


def assert_equals_a_direct_run(run):
    with using(workers=1):
        direct = run_cohort(run.cohort(), run.plan())
    for stored, expected in zip(
        run.result().held_out["deepsurv"].folds, direct.held_out["deepsurv"].folds, strict=True
    ):
        np.testing.assert_array_equal(stored.score, expected.score)


def test_a_run_finishes_privately_with_the_numbers_of_a_direct_run(jobs, store):
    run = submit(jobs, store)
    assert ending(jobs, run) == Status("finished")
    assert_equals_a_direct_run(run)
    wait_until(lambda: not list(run.folder.glob("checkpoint*")))
    if sys.platform != "win32":
        assert not [path for path in store.folder.parents[1].rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077]


def test_runs_queue_in_order_and_cancel_in_either_state(jobs, store):
    first, second, third = submit(jobs, store, **ENDLESS), submit(jobs, store), submit(jobs, store)
    busy_worker(jobs, first)
    assert [jobs.status(run) for run in (first, second, third)] == [
        Status("running"),
        Status("queued", ahead=0),
        Status("queued", ahead=1),
    ]
    jobs.cancel(second)
    assert (jobs.status(second), jobs.status(third)) == (Status("cancelled"), Status("queued", ahead=0))
    jobs.cancel(first)
    assert jobs.status(first) == Status("cancelled")
    assert ending(jobs, third) == Status("finished")


def test_bad_input_fails_with_its_own_message(jobs, store):
    status = ending(jobs, submit(jobs, store, horizon=1e9))
    assert status.state == "failed"
    assert "beyond follow-up" in status.reason


@linux_only
@pytest.mark.parametrize(
    ("limit", "choices", "reason"),
    [
        ("RLIMIT_FSIZE", {}, "The disk is full"),
        ("RLIMIT_AS", {"settings": {"hidden_layer_sizes": [8192] * 4}, "validation": {"scheme": "none"}}, "memory"),
    ],
)
def test_a_full_disk_or_memory_fails_that_run_alone(jobs, store, limit, choices, reason):
    worker, resource = warm_worker(jobs, store), getattr(psutil, limit)
    before = worker.rlimit(resource)
    worker.rlimit(resource, (2000 if limit == "RLIMIT_FSIZE" else worker.memory_info().vms + 2**29, before[1]))
    status = ending(jobs, submit(jobs, store, **choices))
    worker.rlimit(resource, before)
    assert status.state == "failed"
    assert reason in status.reason
    assert ending(jobs, submit(jobs, store)) == Status("finished")


def test_a_killed_bootstrap_fails_and_then_resumes_from_its_finished_resamples(jobs, store):
    run = submit(jobs, store, validation={"scheme": "bootstrap", "resamples": 16})
    worker = busy_worker(jobs, run)
    wait_until(lambda: any(isinstance(event, Step) and event.done > 3 for event in run.events()))
    family = [worker, *worker.children()]
    worker.kill()
    assert "stopped unexpectedly" in ending(jobs, run).reason
    wait_until(lambda: not any(map(alive, family)))

    # A remembered resample is swapped for another, which shows in the result only if it isn't done again.
    first, second, *_ = sorted(run.folder.glob("checkpoint*/*/*.pickle"))
    second.write_bytes(first.read_bytes())
    jobs.submit(run)
    assert ending(jobs, run) == Status("finished")
    with using(workers=1):
        expected = run_cohort(run.cohort(), run.plan()).held_out["deepsurv"].folds
    expected[int(second.stem)] = expected[int(first.stem)]
    for stored, fold in zip(run.result().held_out["deepsurv"].folds, expected, strict=True):
        np.testing.assert_array_equal(stored.score, fold.score)


def test_a_second_server_leaves_a_claimed_run_alone_and_resumes_an_abandoned_one(jobs, store):
    blocker = submit(jobs, store, **ENDLESS)
    busy_worker(jobs, blocker)
    other = Jobs(places=1)
    try:
        run = submit(other, store, **ENDLESS)
        waiting = submit(other, store)
        jobs.resume_interrupted()
        assert jobs.status(waiting) == Status("running")
    finally:
        other.close()
    jobs.resume_interrupted()
    assert jobs.status(waiting) == Status("queued", ahead=1)
    jobs.cancel(run)
    jobs.cancel(blocker)
    assert ending(jobs, waiting) == Status("finished")
