"""Run independent tasks, with results that don't depend on where they ran."""

import operator
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, TypeVar

from survcore.errors import InputError
from survcore.files import private_folder, remove
from survcore.parallel import cluster as dask
from survcore.parallel import helpers
from survcore.parallel.task_queue import Task, TaskQueue, current_scope, entered, perform

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Value = TypeVar("Value")


@contextmanager
def using(workers: int | None = None, cluster: str | None = None, checkpoint: Path | None = None) -> Iterator[None]:
    """Choose where the tasks inside this block run; what isn't given stays as it was.

    `workers` counts the calling process. `cluster` is a Dask scheduler's address. `checkpoint` is a folder for this
    work alone, in which finished tasks are remembered: if the block is killed or fails, the same block goes on from
    there. The folder holds pickles, so nobody else may write to it. It is removed when the block ends well.
    """
    scope = current_scope.get()
    with ExitStack() as stack:
        if workers is not None:
            scope = replace(scope, workers=_checked(workers))
        if cluster:
            scope = replace(scope, cluster=stack.enter_context(dask.connected(cluster)))
        if checkpoint:
            scope = replace(scope, checkpoint=private_folder(checkpoint), calls=count())
        with entered(scope):
            yield
    if checkpoint:
        remove(checkpoint)


def _checked(workers: int) -> int:
    if workers < 1:
        raise InputError(f"The number of workers must be 1 or more, not {workers}.")
    return workers


def run_tasks(
    task: Callable[[Shared, Item], Value], shared: Shared, items: Iterable[Item], workers: int | None = None
) -> Generator[tuple[int, Value], None, None]:
    """Yield `(index, task(shared, item))` for each item, in order of completion.

    Other processes begin at once, and the caller joins in while it iterates. Each task runs on one thread, must leave
    `shared` unchanged, and runs any tasks of its own in turn. An error, or closing the iterator, stops the rest.
    """
    results = _results(task, shared, list(items), None if workers is None else _checked(workers))
    next(results)
    return results


def map_on_running_helpers(function: Callable[[Item], Value], items: Iterable[Item]) -> list[Value]:
    """`map` for work too short to start a process, reach a cluster or be remembered: any helpers join in."""
    scope = current_scope.get()
    running = helpers.running_helpers() + 1
    with entered(replace(scope, workers=min(scope.workers or running, running), cluster=None, checkpoint=None)):
        return [value for _, value in sorted(run_tasks(operator.call, function, items))]


def _results(task: Task, shared: Any, items: list[Any], workers: int | None) -> Generator[Any, None, None]:
    scope = current_scope.get()
    queue = TaskQueue(items, scope.checkpoint and scope.checkpoint / f"call-{next(scope.calls)}-of-{len(items)}")
    with ExitStack() as cleanup:
        if queue.waiting and not scope.inside_task:
            if scope.cluster:
                cleanup.callback(dask.submit(queue, task, shared, scope.cluster))
            else:
                helpers.offer(queue, task, shared, workers or scope.workers)
                cleanup.callback(helpers.withdraw, queue)
        cleanup.callback(queue.close)
        yield None  # Taken by run_tasks, so that the work starts, and is cleaned up, even if nobody iterates.
        for _ in items:
            yield queue.next_result(lambda index: perform(task, shared, items[index], queue.checkpoint_of(index)))
