"""A command's progress on standard error: bars on a terminal, and a line now and then in a file or a pipe."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from survcore.progress import Epoch, Event, Progress, Step, Trial

# A quick command writes no line. Without news, one is written after this many looks all the same.
SECONDS_BETWEEN_LOOKS = 3.0
_LOOKS_WITHOUT_NEWS = 5
# Looks grow rarer as the work goes on, so that a night's run leaves a log of a few hundred lines.
_SHARE_OF_ELAPSED = 0.05


@dataclass(frozen=True)
class _Stage:
    name: str
    done: int = 0
    total: int = 0
    note: str = ""

    def after(self, event: Event) -> "_Stage":
        match event:
            case Step(label, done, total):
                return _Stage(label, done, total)
            case Epoch(epoch, total, values):
                return _Stage("Training", epoch, total, f"loss {values['loss']:.3f}")
            case Trial(number, total, _, epochs, score):
                done = max(number + 1, self.done if self.name == "Searching" else 0)
                return _Stage("Searching", done, total, f"C {score:.3f} after {epochs} epochs" if score else "failed")
        return self

    def __str__(self) -> str:
        count = f": {self.done:,} of {self.total:,}" if self.done else ""
        return self.name + count + (f", {self.note}" if self.note else "")


_STARTING = _Stage("Working")


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A progress callback for the work inside the block."""
    display = _Bars() if sys.stderr.isatty() else _Lines()
    try:
        yield display
    finally:
        display.close()


class _Bars:
    def __init__(self) -> None:
        self._stage = _STARTING
        self._bar: Any = None

    def __call__(self, event: Event) -> None:
        from tqdm import tqdm

        before, stage = self._stage, self._stage.after(event)
        if (stage.name, stage.total) != (before.name, before.total):
            self.close()
        self._stage = stage
        # A finished bar makes way for what the command prints next.
        if stage.done >= stage.total:
            self.close()
            return
        if self._bar is None:
            self._bar = tqdm(desc=stage.name, total=stage.total, leave=False)
        self._bar.set_postfix_str(stage.note, refresh=False)
        self._bar.update(stage.done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


class _Lines:
    """Written by a thread, as a fold or a large file can take minutes without an event."""

    def __init__(self) -> None:
        self._stage = _STARTING
        self._closed = threading.Event()
        self._writer = threading.Thread(target=self._write, daemon=True)
        self._writer.start()

    def __call__(self, event: Event) -> None:
        self._stage = self._stage.after(event)

    def close(self) -> None:
        self._closed.set()
        self._writer.join()

    def _write(self) -> None:
        started, elapsed, written, looks = time.monotonic(), 0.0, _STARTING, 0
        while not self._closed.wait(max(SECONDS_BETWEEN_LOOKS, _SHARE_OF_ELAPSED * elapsed)):
            stage, elapsed, looks = self._stage, time.monotonic() - started, looks + 1
            if stage != written or looks >= _LOOKS_WITHOUT_NEWS:
                print(f"[{elapsed:.0f} s] {stage}", file=sys.stderr, flush=True)
                written, looks = stage, 0
