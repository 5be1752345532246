"""Training yields the processor to the pages and the browser."""

from contextlib import suppress

import psutil

# A third of the share of a process at normal priority, so that a machine busy with other work does not starve a run.
_NICENESS = 5


def lower_priority() -> None:
    """For this process and those that it starts."""
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", _NICENESS))
