"""The files that a user has uploaded, each kept once under the digest of its content."""

import hashlib
import re
import threading
from dataclasses import dataclass
from pathlib import Path

from survcore.files import building_folder, remove, write_atomically

_DIGEST = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Upload:
    """A kept file. `name` is the user's own text, and never becomes a path."""

    name: str
    digest: str
    path: Path


class Uploads:
    """One user's uploads. The time of each one's `name` file is that of its last use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()

    def keep(self, name: str, content: bytes) -> Upload:
        """Save a file, or give its new name to the same content."""
        digest = hashlib.sha256(content).hexdigest()
        folder = self.folder / digest
        with self._lock:
            if not folder.exists():
                with building_folder(folder) as draft:
                    (draft / "content").write_bytes(content)
                    (draft / "name").write_text(name, "utf-8")
            write_atomically(folder / "name", name.encode())
        return Upload(name, digest, folder / "content")

    def use(self, digest: str | None) -> Upload | None:
        """The upload, whose expiry this puts off; None once it has been removed."""
        with self._lock:
            if upload := self._find(digest or ""):
                (upload.path.parent / "name").touch()
        return upload

    def all(self) -> list[Upload]:
        """In the order of their names."""
        found = (self._find(folder.name) for folder in self.folder.glob("*"))
        return sorted(filter(None, found), key=lambda upload: upload.name)

    def remove(self, digest: str) -> None:
        """Erase the file, if it is still there."""
        with self._lock:
            if upload := self._find(digest):
                remove(upload.path.parent)

    def _find(self, digest: str) -> Upload | None:
        if not _DIGEST.fullmatch(digest):
            return None
        try:
            return Upload((self.folder / digest / "name").read_text("utf-8"), digest, self.folder / digest / "content")
        except FileNotFoundError:
            return None
