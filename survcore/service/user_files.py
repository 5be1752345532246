"""All that the dashboard keeps for one user, and what goes with what when something is removed."""

import threading
import time
from collections.abc import Callable, Container, Iterable
from pathlib import Path

from survcore.files import DRAFT, remove
from survcore.service.released_runs import upgrade_records
from survcore.service.store import Run, Store
from survcore.service.uploads import Upload, Uploads
from survcore.service.workspaces import SavedWorkspaces

KEEP_DAYS = 7
_DRAFT_HOURS = 1


class UserFiles:
    """A user's runs, uploads and workspaces. Removing any of them twice is harmless, as two tabs may both ask.

    `stop` ends a run that is under way, before it is deleted. Trial runs hold no upload back, and go with theirs.
    """

    def __init__(self, store: Store, stop: Callable[[Run], None] = lambda run: None) -> None:
        self.store, self._stop = store, stop
        self.uploads = Uploads(store.folder / "uploads")
        self.workspaces = SavedWorkspaces(store.folder / "workspaces")
        self._lock = threading.RLock()
        upgrade_records(store, self.uploads)

    def remove_upload(self, digest: str) -> None:
        """Erase the file, the choices about it and its trials. Other runs keep their own copy of their patients."""
        with self._lock:
            for run, record in self.store.records().items():
                if record.trial and digest in record.uploads:
                    self._erase(run)
            self.workspaces.forget(digest)
            self.uploads.remove(digest)

    def remove_if_unused(self, digest: str) -> bool:
        """Erase an upload that was replaced, unless a run came from it or a workspace still shows it."""
        with self._lock:
            unused = not self.workspaces.mention(digest) and not self._holders(digest)
            if unused:
                self.remove_upload(digest)
        return unused

    def going_with(self, run: Run) -> list[Upload]:
        """The uploads that this run came from, and no other run did."""
        return [upload for upload in self.uploads.all() if self._holders(upload.digest) == [run]]

    def delete_run(self, run: Run) -> None:
        """Remove the run, every choice about it, and the uploads that go with it."""
        with self._lock:
            record = self.store.records().get(run)
            for digest in record.uploads if record else ():
                if self._holders(digest) == [run]:
                    self.remove_upload(digest)
            self._erase(run)

    def trials(self) -> list[Run]:
        """The runs that sliders started and nobody has kept."""
        return [run for run, record in self.store.records().items() if record.trial]

    def prune_trials(self, cohort: str, keep: Container[str]) -> None:
        """Delete the trials on the cohort with this digest, but those with an ID in `keep` or open in a tab."""
        with self._lock:
            for run, record in self.store.records().items():
                spare = record.trial and record.cohort == cohort and run.id not in keep
                if spare and not self.workspaces.mention(run.id):
                    self._erase(run)

    def tidy(self) -> None:
        """Remove the uploads, choices and trials unused for `KEEP_DAYS`, and what a killed process left behind."""
        with self._lock:
            for file in _older(self.workspaces.folder.glob("*.json"), KEEP_DAYS * 24):
                self.workspaces.remove(file.stem)
            for name in _older(self.uploads.folder.glob("*/name"), KEEP_DAYS * 24):
                self.remove_upload(name.parent.name)
            for folder in _older((run.folder for run in self.trials()), KEEP_DAYS * 24):
                self._erase(Run(folder))
            for draft in _older(self.store.folder.glob(f"*/{DRAFT}*"), _DRAFT_HOURS):
                remove(draft)

    def _holders(self, digest: str) -> list[Run]:
        return [run for run, record in self.store.records().items() if digest in record.uploads and not record.trial]

    def _erase(self, run: Run) -> None:
        self._stop(run)
        self.workspaces.forget(run.id)
        self.store.delete(run)


def _older(paths: Iterable[Path], hours: float) -> list[Path]:
    return [path for path in paths if path.stat().st_mtime < time.time() - hours * 3600]
