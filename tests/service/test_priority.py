import os
import subprocess
import sys

import pytest

SCRIPT = """
import os
from survcore.service.priority import lower_priority
lower_priority()
print(os.nice(0), os.getsid(0))
"""


@pytest.mark.skipif(os.name != "posix", reason="niceness is POSIX's")
def test_a_worker_yields_within_the_servers_session_and_not_to_the_whole_machine():
    niceness, session = map(int, subprocess.check_output([sys.executable, "-c", SCRIPT]).split())
    assert (niceness, session) == (min(os.nice(0) + 5, 19), os.getsid(0))
