"""Tasks on a Dask cluster."""

import pickle
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count
from typing import Any

import cloudpickle

from survcore.errors import InputError
from survcore.parallel.task_queue import Task, TaskQueue, perform

PATIENCE_SECONDS = 20
_calls = count()


@contextmanager
def connected(address: str) -> Iterator[Any]:
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError('A cluster needs Dask. Install it with: pip install "survcore[cluster]"') from error
    try:
        client = Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"No Dask scheduler answered at {address}. Start one with `dask scheduler`, and give the address that it "
            "prints; a tls:// address also needs Dask's certificate settings."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE_SECONDS)
        except TimeoutError as error:
            raise InputError(f"The cluster has no workers. Start some with `dask worker {address}`.") from error
        yield client


def _perform(task_and_shared: tuple[Task, Any], item: bytes) -> tuple[Any, Exception | None]:
    """An error is returned, as Dask would write it to the worker's log together with the patients' data."""
    try:
        return perform(*task_and_shared, pickle.loads(item), None), None
    except Exception as error:
        return None, error


def _collect(queue: TaskQueue, index: int, future: Any) -> None:
    try:
        if not queue.closed:
            value, failure = future.result()
            queue.close(failure) if failure else queue.finish(index, value)
    except BaseException as error:  # A lost scheduler cancels its futures, which is no Exception.
        queue.close(error if isinstance(error, Exception) else ConnectionError("The cluster was lost."))


def submit(queue: TaskQueue, task: Task, shared: Any, client: Any) -> Callable[[], None]:
    """Send every waiting task, and return the function that drops them and the data from the cluster."""
    # The newest call goes first: the caller is waiting for it, and a search has more rounds to come.
    options = {"pure": False, "priority": next(_calls)}
    # Submitted, not scattered: the scheduler then keeps the data, and can replace any lost worker's copy.
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        data = client.submit(pickle.loads, cloudpickle.dumps((task, shared)), **options)
    futures = [data]
    for index in iter(queue.claim, None):
        # Pickled here, as Dask would look inside lists and tuples for tasks of its own.
        futures.append(client.submit(_perform, data, cloudpickle.dumps(queue.items[index]), **options))
        futures[-1].add_done_callback(partial(_collect, queue, index))

    def release() -> None:
        for future in futures:
            future.release()

    return release
