"""Training yields the processor to the pages and the browser."""

import os
import time
from contextlib import suppress
from pathlib import Path

import psutil

_NICENESS = 10
_ATTEMPTS = 50


def lower_priority() -> None:
    """For this process and those that it starts."""
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", _NICENESS))
    # Linux may share the cores out by session first; then only a session's own niceness yields to a browser.
    session = Path("/proc/self/autogroup")
    if session.exists():
        with suppress(OSError):
            os.setsid()
            for _ in range(_ATTEMPTS):
                with suppress(BlockingIOError):
                    session.write_text(str(_NICENESS))
                    return
                time.sleep(0.1)  # The kernel takes one such change in a tenth of a second.
