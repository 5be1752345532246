"""All that the dashboard keeps for one user, and what goes with what when something is removed."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from survcore.errors import InputError
from survcore.files import DRAFT, remove
from survcore.service.store import Run, Store
from survcore.service.uploads import Upload, Uploads
from survcore.service.workspaces import SavedWorkspaces

KEEP_DAYS = 7
_DRAFT_HOURS = 1


class UserFiles:
    """A user's runs, uploads and workspaces. Removing any of them twice is harmless, as two tabs may both ask."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.uploads = Uploads(store.folder / "uploads")
        self.workspaces = SavedWorkspaces(store.folder / "workspaces")
        self._lock = threading.RLock()

    def remove_upload(self, digest: str) -> None:
        """Erase the file and the choices about it. Runs keep their own copy of their patients."""
        with self._lock:
            self.workspaces.forget(digest)
            self.uploads.remove(digest)

    def remove_if_unused(self, digest: str) -> bool:
        """Erase an upload that was replaced, unless a run came from it or a workspace still shows it."""
        with self._lock:
            unused = not self.workspaces.mention(digest) and digest not in self._sources(self.store.runs())
            if unused:
                self.remove_upload(digest)
        return unused

    def going_with(self, run: Run) -> list[Upload]:
        """The uploads that this run came from, and no other run did."""
        own = self._sources([run])
        others = self._sources(other for other in self.store.runs() if other != run) if own else set()
        return [upload for upload in self.uploads.all() if upload.digest in own - others]

    def delete_run(self, run: Run, with_uploads: bool = True) -> None:
        """Remove the run, every choice about it, and the uploads that go with it."""
        with self._lock:
            for upload in self.going_with(run) if with_uploads else []:
                self.remove_upload(upload.digest)
            self.workspaces.forget(run.id)
            self.store.delete(run)

    def tidy(self) -> None:
        """Remove the uploads and choices unused for `KEEP_DAYS`, and what a killed process left half written."""
        with self._lock:
            for file in _older(self.workspaces.folder.glob("*.json"), KEEP_DAYS * 24):
                self.workspaces.remove(file.stem)
            for name in _older(self.uploads.folder.glob("*/name"), KEEP_DAYS * 24):
                self.remove_upload(name.parent.name)
            for draft in _older(self.store.folder.glob(f"*/{DRAFT}*"), _DRAFT_HOURS):
                remove(draft)

    def _sources(self, runs: Iterable[Run]) -> set[str]:
        digests: set[str] = set()
        for run in runs:
            with suppress(InputError):
                digests.update(run.record().uploads)
        return digests


def _older(paths: Iterable[Path], hours: float) -> list[Path]:
    return [path for path in paths if path.stat().st_mtime < time.time() - hours * 3600]
