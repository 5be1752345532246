import subprocess
import sys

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
