import subprocess
import sys

from survcore.service.failures import GPU_FAILED, OUT_OF_MEMORY, known_reason

SCRIPT = """
import logging, warnings
from survcore.service.failures import keep_values_out_of_logs
keep_values_out_of_logs()
name = "Ada " + "Byron"
warnings.warn(name)
try:
    try:
        float(name)
    except ValueError:
        {}[name]
except KeyError as error:
    logging.exception("It failed on %s", error)
"""


def test_the_log_says_where_but_not_what():
    log = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=True).stderr
    assert "line 11" in log
    assert "KeyError" in log
    assert "UserWarning" in log
    assert "Byron" not in log


def test_a_failing_gpu_is_not_blamed_on_the_computers_memory():
    assert known_reason(RuntimeError("CUDA error: out of memory")) == GPU_FAILED
    assert known_reason(RuntimeError("DefaultCPUAllocator: can't allocate memory")) == OUT_OF_MEMORY
