import os
import signal
import subprocess
import sys
import time
from contextlib import closing

import joblib
import numpy as np
import psutil
import pytest
import torch
from threadpoolctl import threadpool_info, threadpool_limits

from survcore.errors import InputError
from survcore.parallel import helpers, map_on_running_helpers, run_tasks, single_threaded, using
from tests.waiting import alive, wait_until


def meeting_task():
    """A task that ends only once two processes have begun one, so that a helper must take part."""

    def task(folder, item):
        (folder / str(os.getpid())).touch()
        wait_until(lambda: len(list(folder.iterdir())) > 1)
        return os.getpid(), item * item

    return task


def test_the_caller_and_a_helper_share_the_tasks(tmp_path):
    results = dict(run_tasks(meeting_task(), tmp_path, range(6), workers=2))
    assert [results[index][1] for index in range(6)] == [0, 1, 4, 9, 16, 25]
    assert len({pid for pid, _ in results.values()} - {os.getpid()}) == 1


def test_work_starts_before_iteration_and_does_not_hold_up_a_later_call(tmp_path):
    def hold(folder, item):
        (folder / "started").touch()
        return wait_until((folder / "released").exists)

    earlier = run_tasks(hold, tmp_path, [0], workers=2)
    wait_until((tmp_path / "started").exists)
    assert dict(run_tasks(lambda base, item: base + item, 10, [1, 2], workers=2)) == {0: 11, 1: 12}
    (tmp_path / "released").touch()
    assert list(earlier) == [(0, True)]


def test_shared_data_reaches_a_helper_once(tmp_path):
    def arrived(path):
        with path.open("a") as log:
            log.write("x")
        return path

    class Counted:
        def __reduce__(self):
            return arrived, (tmp_path / "arrivals",)

    results = run_tasks(lambda shared, item: (tmp_path / f"{item}.done").touch(), Counted(), range(5), workers=2)
    wait_until(lambda: len(list(tmp_path.glob("*.done"))) == 5)
    assert len(list(results)) == 5
    assert (tmp_path / "arrivals").read_text() == "x"


def test_large_data_stays_in_the_caller(tmp_path, monkeypatch):
    list(run_tasks(meeting_task(), tmp_path, range(2), workers=2))
    monkeypatch.setattr(helpers, "COPIED_BYTES", 10_000)
    pids = run_tasks(lambda *_: time.sleep(0.05) or os.getpid(), np.zeros(2_000), range(4), workers=2)
    assert {pid for _, pid in pids} == {os.getpid()}


def test_tasks_inside_a_task_run_in_its_process():
    def outer(shared, item):
        return {pid for _, pid in run_tasks(lambda *_: time.sleep(0.02) or os.getpid(), None, range(4), workers=2)}

    assert [len(pids) for _, pids in run_tasks(outer, None, [0, 1], workers=2)] == [1, 1]


def test_tasks_use_one_thread_and_the_callers_settings_return():
    def threads(*_):
        return torch.get_num_threads(), {
            each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas"
        }

    before = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        with threadpool_limits(2, "blas"):
            outside = threads()
            assert list(run_tasks(threads, None, [0], workers=1)) == [(0, (1, {1}))]
            with single_threaded():
                with single_threaded():
                    pass
                assert threads() == (1, {1})
            assert threads() == outside == (2, {2})
    finally:
        torch.set_num_threads(before)


def test_a_helpers_error_reaches_the_caller_and_stops_the_rest(tmp_path):
    def fail(folder, item):
        (folder / str(item)).touch()
        raise InputError("Column 'age' is empty.")

    results = run_tasks(fail, tmp_path, range(20), workers=2)
    wait_until((tmp_path / "0").exists)
    with pytest.raises(InputError) as caught:
        list(results)
    assert str(caught.value) == "Column 'age' is empty."
    assert len(list(tmp_path.iterdir())) <= 2


def _stuck_unless_in(caller):
    def task(folder, item):
        if os.getpid() != caller:
            (folder / str(os.getpid())).touch()
            time.sleep(600)
        return item

    return task


def test_an_abandoned_call_stops_its_helper(tmp_path):
    results = run_tasks(_stuck_unless_in(os.getpid()), tmp_path, range(3), workers=2)
    helper = psutil.Process(int(wait_until(lambda: list(tmp_path.iterdir()))[0].name))
    del results
    wait_until(lambda: not alive(helper))


def test_a_killed_helpers_task_is_redone(tmp_path):
    results = run_tasks(_stuck_unless_in(os.getpid()), tmp_path, "abc", workers=2)
    psutil.Process(int(wait_until(lambda: list(tmp_path.iterdir()))[0].name)).kill()
    assert dict(results) == {0: "a", 1: "b", 2: "c"}


def test_a_checkpoint_remembers_finished_tasks_at_every_depth(tmp_path):
    done, breaking = [], {(1, 2)}

    def inner(outer_item, item):
        if (outer_item, item) in breaking:
            raise MemoryError
        done.append((outer_item, item))
        return 10 * outer_item + item

    def work():
        with using(workers=1, checkpoint=tmp_path / "checkpoint"):
            first = dict(run_tasks(inner, 7, [0, 1]))
            return first, dict(run_tasks(lambda _, k: dict(run_tasks(inner, k, range(3))), None, [0, 1]))

    with pytest.raises(MemoryError):
        work()
    done.clear()
    breaking.clear()
    assert work() == ({0: 70, 1: 71}, {0: {0: 0, 1: 1, 2: 2}, 1: {0: 10, 1: 11, 2: 12}})
    assert done == [(1, 2)]
    assert not (tmp_path / "checkpoint").exists()


def test_it_works_inside_joblibs_workers():
    def total(base):
        return sum(value for _, value in run_tasks(lambda shared, item: shared + item, base, range(3)))

    assert joblib.Parallel(2)(joblib.delayed(total)(base) for base in (0, 10)) == [3, 33]


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_script_needs_no_main_guard_and_its_helper_dies_with_it(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "import os, time\n"
        "from survcore.parallel import run_tasks\n"
        "print('started', flush=True)\n"
        "calls = run_tasks(lambda *_: (print(os.getpid(), flush=True), time.sleep(600)), None, [0], workers=2)\n"
        "time.sleep(600)\n"
    )
    with subprocess.Popen([sys.executable, script], stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout.readline() == "started\n"
            helper = psutil.Process(int(process.stdout.readline()))
        finally:
            process.send_signal(signal.SIGKILL)
    wait_until(lambda: not alive(helper))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux copies a process safely")
def test_copies_of_a_process_keep_its_imports_share_a_map_and_die_with_it(tmp_path):
    script = (
        "import os, sys, time, colorsys\n"
        "from survcore.parallel import copy_this_process, map_on_running_helpers\n"
        "def meet(item):\n"
        "    open(str(os.getpid()), 'w').close()\n"
        "    while len(os.listdir()) < 3:\n"
        "        time.sleep(0.01)\n"
        "    return item, 'colorsys' in sys.modules\n"
        "copy_this_process(workers=3)\n"
        "print(map_on_running_helpers(meet, 'abc'), flush=True)\n"
        "time.sleep(600)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            copies = wait_until(lambda: len(list(tmp_path.iterdir())) == 3 and psutil.Process(process.pid).children())
            assert process.stdout.readline() == "[('a', True), ('b', True), ('c', True)]\n"
        finally:
            process.kill()
    wait_until(lambda: not any(map(alive, copies)))


def test_a_short_map_starts_no_helper_and_leaves_no_checkpoint(tmp_path):
    before = helpers.running_helpers()
    with using(workers=before + 2, checkpoint=tmp_path / "checkpoint"):
        assert map_on_running_helpers(abs, [-2, 1]) == [2, 1]
        assert not list((tmp_path / "checkpoint").iterdir())
    assert helpers.running_helpers() <= before


def test_no_workers_is_refused():
    with pytest.raises(InputError, match="1 or more"):
        run_tasks(max, 0, [1], workers=0)


def test_helpers_that_nobody_asked_for_start_only_once_the_work_proves_long(monkeypatch):
    hired = []
    monkeypatch.setattr(helpers, "_hire", hired.append)
    for helper in list(helpers._helpers):
        helper.dismiss()
    monkeypatch.setattr(helpers, "helpers_for", lambda workers: 3)
    monkeypatch.setattr(helpers, "_first_offer", time.monotonic)
    monkeypatch.setattr(helpers, "SECONDS_ALONE", 3600)
    list(run_tasks(max, 0, range(5)))
    assert not hired
    monkeypatch.setattr(helpers, "SECONDS_ALONE", 0.01)
    with closing(run_tasks(max, 0, range(5))):
        assert wait_until(lambda: hired) == [3]
