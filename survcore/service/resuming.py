"""Where `survcore fit` remembers its finished folds and trials, so that the same command goes on after an interruption.

They hold patient data, and are pickles, which run code when read. So they are kept in the user's private store, and not
beside the results, where others may be able to read or write.
"""

import hashlib
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock

from survcore import __version__
from survcore.files import private_folder, remove
from survcore.parallel import using
from survcore.service.store import home

KEEP_SECONDS = 7 * 24 * 3600


@contextmanager
def resumable(choices: str, files: Iterable[str | Path | None]) -> Iterator[bool]:
    """Remember the tasks inside the block until it ends well, and say whether an earlier attempt left any.

    `choices` and `files` must be all that decides the work. If the store can't be written to, or the same work is
    running elsewhere, the block runs without being remembered.
    """
    with ExitStack() as held:
        try:
            root = private_folder(home() / "unfinished")
            _forget_abandoned(root)
            place = private_folder(root / _name(choices, files))
            held.callback(_forget_if_empty, place)
            held.enter_context(_claim(place))
            held.enter_context(using(checkpoint=place / "tasks"))
            resumed = _has_tasks(place)
        except OSError:
            resumed = False
        yield resumed


def _has_tasks(place: Path) -> bool:
    return any(place.rglob("*.pickle"))


def _name(choices: str, files: Iterable[str | Path | None]) -> str:
    digest = hashlib.sha256(f"{__version__} {choices}".encode())
    for path in map(Path, filter(None, files)):
        if path.is_file():
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def _claim(place: Path) -> BaseFileLock:
    """Entering it raises `TimeoutError` while another process is at this work."""
    return FileLock(place / "claim", blocking=False, mode=0o600)


def _forget(place: Path) -> None:
    with suppress(OSError):
        with _claim(place):
            remove(place / "tasks")
        remove(place)


def _forget_if_empty(place: Path) -> None:
    if not _has_tasks(place):
        _forget(place)


def _forget_abandoned(root: Path) -> None:
    for place in root.iterdir():
        with suppress(OSError):
            if time.time() - max(part.stat().st_mtime for part in (place, *place.rglob("*"))) > KEEP_SECONDS:
                _forget(place)
