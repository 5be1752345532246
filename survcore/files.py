"""Files that hold patient data: readable by their owner alone, and never seen half written."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

DRAFT = ".draft-"


def write_atomically(path: Path, content: bytes) -> None:
    """Leave either the old file or the whole new one, whatever happens meanwhile."""
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=DRAFT)
    try:
        with os.fdopen(handle, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)


def private_folder(path: Path) -> Path:
    for folder in [*reversed(path.parents), path]:
        if not folder.is_dir():
            folder.mkdir(mode=0o700, exist_ok=True)
    return path


@contextmanager
def building_folder(path: Path) -> Iterator[Path]:
    """A draft folder to fill. It takes the name `path` only once all of it is on the disk."""
    draft = Path(tempfile.mkdtemp(dir=private_folder(path.parent), prefix=DRAFT))
    try:
        yield draft
        for part in filter(Path.is_file, draft.rglob("*")):
            part.chmod(0o600)
            with part.open("r+b") as file:
                os.fsync(file.fileno())
        draft.rename(path)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
