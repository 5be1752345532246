"""A process that carries out runs for the dashboard, one at a time: `python -m survcore.service.worker WORKERS`.

Each line on standard input is a run's folder, or `cancel`; each run is answered with its ending. The process exits as
soon as its input closes, which happens however the server ends.
"""

import gc
import json
import logging
import os
import queue
import signal
import sys
import threading
from pathlib import Path
from typing import IO

from survcore import __version__
from survcore.errors import InputError
from survcore.parallel import using, warm_up
from survcore.progress import Epoch, Event, Progress
from survcore.service.failures import keep_values_out_of_logs, known_reason
from survcore.service.priority import lower_priority
from survcore.service.store import Ending, Run, event_line

CANCEL = "cancel"
# Enough for a final model and five folds at once. A search starts more when it needs them.
_WARM_PROCESSES = 6
Order = tuple[Run, threading.Event]


class _Cancelled(BaseException):
    """Not an Exception, so that nothing takes it for a failed trial."""


def carry_out(run: Run, progress: Progress) -> None:
    """Do the run's work, going on from the tasks that an earlier attempt by this version finished."""
    from survcore.runs.workflow import run_cohort
    from survcore.service.naming import headline

    with using(cluster=os.environ.get("SURVCORE_CLUSTER"), checkpoint=run.folder / f"checkpoint-{__version__}"):
        if run.record().kind == "sweep":
            from survcore.runs.sweep import run_sweep

            run_sweep(run.cohort(), run.plan(), run.sweep(), progress)
            run.end(Ending(state="finished"))
        else:
            result = run_cohort(run.cohort(), run.plan(), progress)
            run.save(result)
            run.end(Ending(state="finished", headline=headline(result)))


def _worth_logging(event: Event) -> bool:
    """Pages read the whole log at each redraw, so past the 1,000th only every tenth epoch is kept, and so on."""
    return not isinstance(event, Epoch) or event.epoch == float(f"{event.epoch:.3g}")


def attempt(run: Run, cancelled: threading.Event) -> Ending:
    """Carry out the run, logging its progress, and say how it ended."""
    try:
        with run.events_file.open("w", encoding="utf-8", buffering=1) as log:

            def progress(event: Event) -> None:
                if cancelled.is_set():
                    raise _Cancelled
                if _worth_logging(event):
                    log.write(event_line(event))

            carry_out(run, progress)
    except _Cancelled:
        return Ending(state="cancelled")
    except Exception as error:
        if not (reason := known_reason(error)):
            logging.exception("A run failed")
        reason = reason or f"Something went wrong ({type(error).__name__}: {error})."
        return Ending(state="failed", reason=reason, hopeless=isinstance(error, InputError))
    return Ending(state="finished")


def rehearse() -> None:
    """Train on a few invented patients, so that a real run waits for no import or first call."""
    import numpy as np
    import pandas as pd

    from survcore.data.spec import CohortSpec
    from survcore.runs.plan import Plan
    from survcore.runs.workflow import run

    rng = np.random.default_rng(0)
    table = pd.DataFrame({"x": rng.normal(size=60), "time": rng.exponential(size=60), "event": np.arange(60) % 4 > 0})
    # On the processor: a process that has once used a GPU keeps some of its memory, even while idle.
    plan = {"cohort": CohortSpec(time="time", event="event"), "validation": {"scheme": "none"}, "device": "cpu"}
    with using(workers=1):
        run(table.astype(float), Plan.model_validate(plan))
    gc.freeze()


def _set_aside(descriptor: int, mode: str) -> IO[str]:
    """Take a standard stream for our own use, and leave the null device in its place.

    What a library prints is then not taken for an answer. And on Windows, loading NumPy's libraries touches standard
    input, and hangs while another thread is reading from it.
    """
    stream = os.fdopen(os.dup(descriptor), mode, buffering=1)
    with Path(os.devnull).open(mode) as nothing:
        os.dup2(nothing.fileno(), descriptor)
    return stream


def _listen(requests: IO[str], orders: "queue.Queue[Order]") -> None:
    cancelled = threading.Event()
    for message in map(json.loads, requests):
        if message == CANCEL:
            cancelled.set()
        else:
            cancelled = threading.Event()
            orders.put((Run(Path(message)), cancelled))
    os._exit(0)


def main(workers: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    lower_priority()
    os.umask(0o077)
    keep_values_out_of_logs()
    requests, answers = _set_aside(0, "r"), _set_aside(1, "w")
    rehearse()
    orders: queue.Queue[Order] = queue.Queue()
    threading.Thread(target=_listen, args=(requests, orders), daemon=True).start()
    while True:
        warm_up(rehearse, min(workers, _WARM_PROCESSES))
        order = orders.get()
        with using(workers=workers):
            answers.write(attempt(*order).model_dump_json() + "\n")
        gc.collect()


if __name__ == "__main__":
    main(int(sys.argv[1]))
