"""Training yields the processor to the pages and the browser."""

import os
import sys

# A third of the share of the server's own priority, so that a machine busy with other work does not starve a run.
_NICENESS = 5


def lower_priority() -> None:
    """For this process and those that it starts.

    Not on Windows, where a lower class runs only while nothing else wants to, and where a page that wakes for a click
    is put first anyway.
    """
    if sys.platform != "win32":
        os.nice(_NICENESS)
