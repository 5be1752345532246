"""Reusable local processes that take tasks whenever they are started and free."""

import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from typing import Any

import cloudpickle
import loky
import psutil

from survcore.parallel.task_queue import Task, TaskQueue, perform
from survcore.parallel.threads import ONE_THREAD, stay_single_threaded

# A helper needs several times the shared data to work in, so large data gets few helpers, or none.
COPIED_BYTES = 128 * 2**20
# What a helper takes once it has imported torch.
HELPER_BYTES = 400 * 2**20
# A helper needs some seconds to start, which slows the caller too. Work that is over sooner than this starts none.
SECONDS_ALONE = 1.5
# Enough for five folds beside the final model. A search starts more when it needs them.
_MOST_COPIES = 5


@cache
def cores() -> int:
    """The cores that this process may use, a container's limit included."""
    return int(loky.cpu_count())


def _exit_with_parent(lifeline: Connection) -> None:
    with suppress(EOFError, OSError):
        lifeline.recv_bytes()
    os._exit(0)


def _answer(connection: Connection, lifeline: Connection, *callers_ends: Connection) -> None:
    """A helper's whole life: call each function that arrives, on state that it keeps between them."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for end in callers_ends:  # A copy of the caller has them too, and would never see them close.
        end.close()
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    state: dict[str, Any] = {}
    # Whatever ends a helper, the caller takes its task over, and meets the error itself.
    with suppress(Exception):
        while True:
            connection.send_bytes(_reply(connection.recv_bytes(), state))


def _reply(request: bytes, state: dict[str, Any]) -> bytes:
    try:
        function, arguments = pickle.loads(request)
        return bytes(cloudpickle.dumps((function(state, *arguments), None)))
    except Exception as error:
        error.add_note("In a helper process:\n" + "".join(traceback.format_tb(error.__traceback__)))
        return bytes(cloudpickle.dumps((None, error)))


def _request(function: Callable[..., Any], *arguments: Any) -> bytes:
    return bytes(cloudpickle.dumps((function, arguments)))


def _load(state: dict[str, Any], task: Task, shared: Any) -> None:
    state.update(task=task, shared=shared)


def _perform(state: dict[str, Any], item: Any, checkpoint: Any) -> Any:
    return perform(state["task"], state["shared"], item, checkpoint)


def _prepare(state: dict[str, Any], prepare: Callable[[], object] | None) -> None:
    if prepare:
        prepare()


class _HelperLost(Exception):
    pass


@dataclass(eq=False)
class _Offer:
    queue: TaskQueue
    load: bytes
    places: int
    hiring: threading.Timer


class _Helper:
    """A process, and the thread that feeds it."""

    def __init__(self, prepare: Callable[[], object] | None, copied: bool) -> None:
        self._connection, their_end = multiprocessing.Pipe()
        their_lifeline, self._lifeline = multiprocessing.Pipe(duplex=False)
        context: Any = multiprocessing.get_context("fork" if copied else "loky")
        if copied:
            ends = (their_end, their_lifeline, self._connection, self._lifeline)
            self.process = context.Process(target=_answer, args=ends, daemon=True)
        else:
            # Unlike multiprocessing's, loky's processes don't run the caller's script again.
            self.process = context.Process(
                target=_answer, args=(their_end, their_lifeline), daemon=True, env=ONE_THREAD
            )
        self.process.start()
        their_end.close()
        their_lifeline.close()
        self.working_on: TaskQueue | None = None
        threading.Thread(target=self._feed, args=(prepare,), daemon=True).start()

    def _ask(self, request: bytes) -> Any:
        try:
            self._connection.send_bytes(request)
            reply = self._connection.recv_bytes()
        except (EOFError, OSError) as error:
            raise _HelperLost from error
        value, failure = pickle.loads(reply)
        if failure:
            raise failure
        return value

    def _feed(self, prepare: Callable[[], object] | None) -> None:
        try:
            self._ask(_request(_prepare, prepare))
            while True:
                self._serve(_next_offer())
                self._ask(_request(dict.clear))
        except _HelperLost:
            pass
        finally:
            self.dismiss()

    def _serve(self, offer: _Offer) -> None:
        queue = offer.queue
        try:
            # Loading imports the task's module, so nothing is claimed until it is done.
            self._ask(offer.load)
        except (ImportError, AttributeError):
            return  # Code that only the caller can import runs there.
        except _HelperLost:
            raise
        except Exception as error:
            queue.close(error)
        while (index := queue.claim()) is not None:
            self.working_on = queue
            try:
                value = self._ask(_request(_perform, queue.items[index], queue.checkpoint_of(index)))
                self.working_on = None
                queue.finish(index, value)
            except _HelperLost:
                queue.hand_back(index)
                raise
            except Exception as error:
                self.working_on = None
                queue.close(error)

    def dismiss(self) -> None:
        with _changed:
            if self in _helpers:
                _helpers.remove(self)
                self.process.terminate()


_helpers: list[_Helper] = []
_offers: list[_Offer] = []
_changed = threading.Condition()
# A forked child must not talk to its parent's helpers.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_helpers.clear)


def _next_offer() -> _Offer:
    """The oldest call that has room: its tasks tend to be the longest, and the caller is busy with the newest."""
    with _changed:
        while not (offer := next((each for each in _offers if each.places and each.queue.waiting), None)):
            _changed.wait()
        offer.places -= 1
        return offer


def _hire(count: int, prepare: Callable[[], object] | None = None, copied: bool = False) -> None:
    with _changed:
        if count > len(_helpers):
            affordable = psutil.virtual_memory().available // (2 * HELPER_BYTES)
            _helpers.extend([_Helper(prepare, copied) for _ in range(min(count - len(_helpers), affordable))])


def helpers_for(workers: int | None) -> int:
    """None by default inside another pool's worker, as that pool already fills the cores."""
    if multiprocessing.current_process().daemon:
        return 0
    return (workers or (1 if multiprocessing.parent_process() else cores())) - 1


def warm_up(prepare: Callable[[], object] | None = None, workers: int | None = None) -> None:
    """Start the helpers ahead of need; each new one first calls `prepare`, to import what tasks will use."""
    _hire(helpers_for(workers), prepare)


def copy_this_process(workers: int | None = None) -> None:
    """On Linux, make helpers at once, with all that this process has imported. Other systems can't do so safely.

    Only for a program of our own, before it has computed anything: libraries' threads and a GPU don't survive the copy.
    """
    if sys.platform == "linux":
        _hire(min(helpers_for(workers), _MOST_COPIES), stay_single_threaded, copied=True)


def running_helpers() -> int:
    """How many have been started, and not stopped since."""
    return len(_helpers)


def _size(shared: Any) -> int:
    """Bytes in a copy, found without copying its arrays."""
    arrays: list[pickle.PickleBuffer] = []
    rest = cloudpickle.dumps(shared, protocol=5, buffer_callback=arrays.append)
    return len(rest) + sum(memoryview(array).nbytes for array in arrays)


@cache
def _first_offer() -> float:
    return time.monotonic()


def offer(queue: TaskQueue, task: Task, shared: Any, workers: int | None) -> None:
    """Let helpers take these tasks. Unless `workers` asks for them, new ones start only once the work proves long."""
    wanted = min(helpers_for(workers), len(queue.waiting))
    if places := wanted and min(wanted, COPIED_BYTES // _size(shared)):
        delay = 0 if workers else _first_offer() + SECONDS_ALONE - time.monotonic()
        hiring = threading.Timer(delay, lambda: _hire(min(places, len(queue.waiting))))
        hiring.daemon = True
        load = _request(_load, task, shared)
        with _changed:
            _offers.append(_Offer(queue, load, places, hiring))
            _changed.notify_all()
        if delay > 0:
            hiring.start()
        else:
            _hire(places)


def withdraw(queue: TaskQueue) -> None:
    """Forget a closed queue, and stop the helpers that are still working on it."""
    with _changed:
        for ended in [each for each in _offers if each.queue is queue]:
            ended.hiring.cancel()
            _offers.remove(ended)
        for helper in [each for each in _helpers if each.working_on is queue]:
            helper.dismiss()
