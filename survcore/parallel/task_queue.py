"""The tasks of one call: which are waiting, which are finished, and how one is carried out."""

import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import cloudpickle

from survcore.files import private_folder, remove, write_atomically
from survcore.parallel.threads import single_threaded

Task = Callable[[Any, Any], Any]


@dataclass(frozen=True)
class Scope:
    """Where tasks run and are remembered. A repeated run makes the same calls in order, so their number names them."""

    workers: int | None = None
    cluster: Any = None
    checkpoint: Path | None = None
    inside_task: bool = False
    calls: Iterator[int] = field(default_factory=count)


_OUTERMOST = Scope()
current_scope = ContextVar("scope", default=_OUTERMOST)


@contextmanager
def entered(scope: Scope) -> Iterator[None]:
    token = current_scope.set(scope)
    try:
        yield
    finally:
        current_scope.reset(token)


def perform(task: Task, shared: Any, item: Any, checkpoint: Path | None) -> Any:
    """Carry out one task, in the same way in every process."""
    with entered(Scope(checkpoint=checkpoint, inside_task=True)), single_threaded():
        return task(shared, item)


class TaskQueue:
    """Shared by the caller and the threads that feed other processes."""

    def __init__(self, items: Sequence[Any], checkpoint: Path | None) -> None:
        self.items = items
        self._checkpoint = checkpoint and private_folder(checkpoint)
        self.remembered = {int(path.stem): path for path in checkpoint.glob("*.pickle")} if checkpoint else {}
        self.waiting = deque(index for index in range(len(items)) if index not in self.remembered)
        self.closed = False
        self._finished: deque[tuple[int, Any]] = deque()
        self._error: BaseException | None = None
        self._changed = threading.Condition()

    def checkpoint_of(self, index: int) -> Path | None:
        """Where the tasks nested in this one are remembered."""
        return self._checkpoint and self._checkpoint / str(index)

    def claim(self) -> int | None:
        with self._changed:
            return self.waiting.popleft() if self.waiting else None

    def hand_back(self, index: int) -> None:
        with self._changed:
            if not self.closed:
                self.waiting.appendleft(index)
                self._changed.notify()

    def finish(self, index: int, value: Any) -> None:
        if not self.closed and (nested := self.checkpoint_of(index)):
            with suppress(OSError):  # With no room to remember it, the work still goes on.
                write_atomically(nested.with_suffix(".pickle"), cloudpickle.dumps(value, pickle.HIGHEST_PROTOCOL))
                remove(nested)
        with self._changed:
            self._finished.append((index, value))
            self._changed.notify()

    def close(self, error: BaseException | None = None) -> None:
        with self._changed:
            self._error = self._error or error
            self.closed = True
            self.waiting.clear()
            self._changed.notify()

    def next_result(self, work: Callable[[int], Any]) -> tuple[int, Any]:
        """A finished task. While there is none, the caller does `work` on those that nobody has claimed."""
        if self.remembered:
            index = min(self.remembered)
            return index, pickle.loads(self.remembered.pop(index).read_bytes())
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._error or self._finished or self.waiting)
                if self._error:
                    raise self._error
                if self._finished:
                    return self._finished.popleft()
                index = self.waiting.popleft()
            self.finish(index, work(index))
