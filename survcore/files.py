"""Files that hold patient data: readable by their owner alone, and never seen half written."""

import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

DRAFT = ".draft-"
# Windows can't rename or delete a file while it is open elsewhere: in a page that reads it, or in a virus scanner.
_PAUSES_SECONDS = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0) if sys.platform == "win32" else ()


def _patiently(change: Callable[..., object], *arguments: object) -> None:
    for pause in _PAUSES_SECONDS:
        try:
            change(*arguments)
            return
        except PermissionError:
            time.sleep(pause)
    change(*arguments)


def move(source: Path, target: Path) -> None:
    """Rename a file or folder, replacing a file at `target`. Waits a little for another process to let go of either."""
    _patiently(Path.replace, source, target)


def remove(path: Path) -> None:
    """Delete a file or a whole folder, if it is there. Waits a little for another process to let go of it."""
    if path.is_dir() and not path.is_symlink():
        _patiently(shutil.rmtree, path)
    else:
        _patiently(Path.unlink, path, True)


def write_atomically(path: Path, content: bytes) -> None:
    """Leave either the old file or the whole new one, whatever happens meanwhile."""
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=DRAFT)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        move(Path(draft), path)
    finally:
        remove(Path(draft))


def private_folder(path: Path) -> Path:
    """Make the folder, and any missing above it, for its owner alone."""
    for folder in [*reversed(path.parents), path]:
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)
    return path


@contextmanager
def draft_folder(parent: Path) -> Iterator[Path]:
    """A private folder inside `parent` that is gone after the block."""
    draft = Path(tempfile.mkdtemp(dir=parent, prefix=DRAFT))
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def building_folder(path: Path) -> Iterator[Path]:
    """A draft folder to fill. It takes the name `path` only once all of it is on the disk."""
    with draft_folder(private_folder(path.parent)) as draft:
        yield draft
        for part in filter(Path.is_file, draft.rglob("*")):
            part.chmod(0o600)
            with part.open("r+b") as file:
                os.fsync(file.fileno())
        move(draft, path)


def exchange_files(folder: Path, old: Iterable[str], new: Mapping[str, bytes]) -> None:
    """Put the `new` files in the place of those named `old`, or after any error leave `folder` as it was.

    All are on the disk before any is moved, and every old one leaves before a new one comes, each in the order given.
    So not even a power cut leaves the two sets mixed.
    """
    with draft_folder(folder) as arriving, draft_folder(folder) as leaving:
        for name, content in new.items():
            write_atomically(arriving / name, content)
        moves = [(folder / name, leaving / name) for name in old] + [(arriving / name, folder / name) for name in new]
        try:
            for source, target in moves:
                move(source, target)
        except BaseException:
            for source, target in reversed(moves):
                if target.exists() and not source.exists():
                    move(target, source)
            raise
