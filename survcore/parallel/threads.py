"""One thread for torch and BLAS, whose sums otherwise depend on how they are split."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


@cache
def _blas_libraries(loaded_by: tuple[str, ...]) -> Any:
    """The scan is slow, so it is repeated only when another module that brings a BLAS has been imported."""
    return ThreadpoolController().select(user_api="blas")


class _BlasLimit:
    """BLAS has one setting for the process, so the first thread in sets it and the last one out restores it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limits = ExitStack()

    def __enter__(self) -> None:
        libraries = _blas_libraries(tuple(name for name in ("numpy", "scipy.linalg", "torch") if name in sys.modules))
        with self._lock:
            self._users += 1
            if any(library.num_threads != 1 for library in libraries.lib_controllers):
                self._limits.enter_context(libraries.limit(limits=1))

    def __exit__(self, *error: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limits.close()


_blas_limit = _BlasLimit()


def stay_single_threaded() -> None:
    """Limit the libraries that are imported by now to one thread for good, in every thread of this process."""
    if torch := sys.modules.get("torch"):
        torch.set_num_threads(1)
    ThreadpoolController().limit(limits=1, user_api="blas")


@contextmanager
def single_threaded() -> Iterator[None]:
    """Limit torch (if it is imported) and BLAS to one thread, then restore the caller's settings."""
    with ExitStack() as restore:
        torch = sys.modules.get("torch")
        if torch and (threads := torch.get_num_threads()) != 1:
            torch.set_num_threads(1)
            restore.callback(torch.set_num_threads, threads)
        with _blas_limit:
            yield
