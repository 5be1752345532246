"""The dashboard's queue of runs, and the worker processes that carry them out."""

import json
import os
import subprocess
import sys
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

from filelock import BaseFileLock, FileLock, Timeout

from survcore.errors import InputError
from survcore.parallel import cores
from survcore.parallel.threads import ONE_THREAD
from survcore.service.failures import known_reason
from survcore.service.store import Ending, Run, Store
from survcore.service.worker import CANCEL

WARM_WORKERS = 2
SECONDS_TO_OBEY = 1.0
DIED = "The process that was training stopped unexpectedly. It was ended from outside, or memory ran out."


@dataclass(frozen=True)
class Status:
    """`ahead` counts the runs before this one in the queue."""

    state: Literal["queued", "running", "finished", "failed", "cancelled"]
    reason: str = ""
    ahead: int = 0
    headline: str = field(default="", compare=False)

    @property
    def active(self) -> bool:
        return self.state in ("queued", "running")


class _Worker:
    def __init__(self, processes: int) -> None:
        environment = os.environ | ONE_THREAD | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONWARNINGS": "ignore"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "survcore.service.worker", str(processes)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env=environment,
        )

    def send(self, message: str) -> None:
        assert self.process.stdin
        with suppress(OSError, ValueError):  # A dead worker is noticed when its answer is read.
            self.process.stdin.write(json.dumps(message).encode() + b"\n")

    def answer(self) -> Ending | None:
        assert self.process.stdout
        line = self.process.stdout.readline()
        return Ending.model_validate_json(line) if line.endswith(b"\n") else None

    def stop(self) -> None:
        with self.process:
            self.process.kill()


@dataclass
class _Job:
    run: Run
    claim: BaseFileLock
    worker: _Worker | None = None
    cancelled: bool = False


class Jobs:
    """At most one run a core. The first place spreads its run over all the cores, the second over half, and so on."""

    def __init__(self, places: int | None = None) -> None:
        self._changed = threading.Condition()
        self._queue: deque[_Job] = deque()
        self._jobs: dict[Run, _Job] = {}
        self._unwritten: dict[Run, Ending] = {}
        self._free = set(range(places or cores()))
        self._closed = False
        self._threads = [threading.Thread(target=self._serve, args=(place,), daemon=True) for place in self._free]
        for thread in self._threads:
            thread.start()

    def submit(self, run: Run) -> None:
        """Queue a new, interrupted, failed or cancelled run, unless this or another server has it in hand."""
        run.record()  # One of a newer format must be left as it is.
        with self._changed:
            claim = FileLock(run.folder / "claim", thread_local=False, mode=0o600)
            try:
                claim.acquire(blocking=False)
            except Timeout:
                return
            if self.status(run).state == "finished":
                claim.release()
                return
            run.reopen()
            self._unwritten.pop(run, None)
            self._jobs[run] = _Job(run, claim)
            self._queue.append(self._jobs[run])
            self._changed.notify_all()

    def resume_interrupted(self) -> None:
        for run in sorted((run for store in Store.all() for run in store.runs()), key=lambda run: run.id):
            if self.status(run).active:
                with suppress(InputError, OSError):
                    self.submit(run)

    def status(self, run: Run) -> Status:
        with self._changed:
            if (job := self._jobs.get(run)) and job in self._queue:
                ahead = self._queue.index(job) - len(self._free)
                return Status("queued", ahead=ahead) if ahead >= 0 else Status("running")
            ending = self._unwritten.get(run) or run.ending()
        return Status(ending.state, ending.reason, headline=ending.headline) if ending else Status("running")

    def cancel(self, run: Run) -> None:
        """Returns once the run has stopped. A worker that obeys in time stays warm."""
        with self._changed:
            if not (job := self._jobs.get(run)):
                return
            job.cancelled = True
            if not job.worker:
                self._queue.remove(job)
                self._end(job, Ending(state="cancelled"))
                return
            job.worker.send(CANCEL)
            if not self._changed.wait_for(lambda: self._jobs.get(run) is not job, SECONDS_TO_OBEY):
                job.worker.process.kill()
                self._changed.wait_for(lambda: self._jobs.get(run) is not job)

    def close(self) -> None:
        """Stop the workers, and leave unfinished runs for the next start to resume."""
        with self._changed:
            self._closed = True
            for job in self._jobs.values():
                if job.worker:
                    job.worker.process.kill()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for job in self._jobs.values():
            job.claim.release()

    def _end(self, job: _Job, ending: Ending) -> None:
        if not job.run.ending():
            try:
                job.run.end(ending)
            except OSError:
                self._unwritten[job.run] = ending
        job.claim.release()
        del self._jobs[job.run]
        self._changed.notify_all()

    def _serve(self, place: int) -> None:
        worker: _Worker | None = None

        def living_worker() -> _Worker:
            nonlocal worker
            if worker and worker.process.poll() is not None:
                worker.stop()
                worker = None
            worker = worker or _Worker(max(1, cores() // (place + 1)))
            return worker

        while not self._closed:
            if place < WARM_WORKERS:
                with suppress(OSError):
                    living_worker()
            elif worker and not self._queue:
                worker.stop()
            with self._changed:
                self._changed.wait_for(lambda: self._closed or (self._queue and place == min(self._free)))
                if self._closed:
                    break
                job = self._queue.popleft()
                try:
                    job.worker = living_worker()
                except OSError as error:
                    self._end(job, Ending(state="failed", reason=known_reason(error) or DIED))
                    continue
                job.worker.send(str(job.run.folder))
                self._free.remove(place)
                self._changed.notify_all()
            if not (ending := job.worker.answer()):
                job.worker.stop()
                ending = Ending(state="cancelled") if job.cancelled else Ending(state="failed", reason=DIED)
            with self._changed:
                self._free.add(place)
                if not self._closed or job.cancelled:
                    self._end(job, ending)
        if worker:
            worker.stop()
