import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import os, pathlib
from survcore.runs.priority import lower_priority
lower_priority()
print(os.nice(0), pathlib.Path("/proc/self/autogroup").read_text().split()[-1])
"""


@pytest.mark.skipif(not Path("/proc/self/autogroup").exists(), reason="the cores are not shared out by session")
def test_workers_that_start_together_all_yield_and_leave_the_servers_session_alone():
    before = Path("/proc/self/autogroup").read_text()
    workers = [subprocess.Popen([sys.executable, "-c", SCRIPT], stdout=subprocess.PIPE, text=True) for _ in range(3)]
    for worker in workers:
        own, session = map(int, worker.communicate()[0].split())
        assert min(own, session) >= 10
    assert Path("/proc/self/autogroup").read_text() == before
