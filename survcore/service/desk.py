"""What a user has lying out between runs: uploaded files, and the choices made in each browser tab."""

import hashlib
import json
import re
import shutil
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from survcore.errors import InputError
from survcore.files import DRAFT, building_folder, private_folder, write_atomically
from survcore.service.store import Run, Store

KEEP_DAYS = 7
_DIGEST = re.compile(r"[0-9a-f]{64}")


@dataclass(frozen=True)
class Upload:
    name: str
    digest: str
    path: Path


class Desk:
    """Choices are held in memory as well, so that the pages go on working when the disk is full."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.uploads_folder = store.folder / "uploads"
        self._workspaces = store.folder / "workspaces"
        self._choices: dict[str, dict[str, Any]] = {}
        self._lock = threading.RLock()

    def choices(self, workspace: str) -> dict[str, Any]:
        with self._lock:
            if workspace not in self._choices:
                try:
                    self._choices[workspace] = json.loads((self._workspaces / f"{workspace}.json").read_bytes())
                except (OSError, ValueError):
                    self._choices[workspace] = {}
            return self._choices[workspace]

    def choose(self, workspace: str, changes: dict[str, Any], dropping: Iterable[str] = ()) -> None:
        with self._lock:
            before, dropped = self.choices(workspace), set(dropping)
            content = json.dumps({key: value for key, value in before.items() if key not in dropped} | changes)
            self._choices[workspace] = json.loads(content)
            if self._choices[workspace] != before:
                with suppress(OSError):
                    write_atomically(private_folder(self._workspaces) / f"{workspace}.json", content.encode())

    def keep_upload(self, name: str, content: bytes) -> Upload:
        """The name never becomes a path: it is the user's text."""
        digest = hashlib.sha256(content).hexdigest()
        folder = self.uploads_folder / digest
        with self._lock:
            if not folder.exists():
                with building_folder(folder) as draft:
                    (draft / "content").write_bytes(content)
                    (draft / "name").write_text(name, "utf-8")
            write_atomically(folder / "name", name.encode())
        return Upload(name, digest, folder / "content")

    def upload(self, digest: str | None) -> Upload | None:
        """None once it has been removed. Each use puts off its removal."""
        if not digest or not _DIGEST.fullmatch(digest):
            return None
        folder = self.uploads_folder / digest
        try:
            name = (folder / "name").read_text("utf-8")
            (folder / "name").touch()
        except FileNotFoundError:
            return None
        return Upload(name, digest, folder / "content")

    def upload_names(self) -> dict[str, str]:
        """By digest."""
        return {path.parent.name: path.read_text("utf-8") for path in self.uploads_folder.glob("[0-9a-f]*/name")}

    def uploads_of(self, workspace: str) -> set[str]:
        return set(_DIGEST.findall(json.dumps(list(self.choices(workspace).values())))) & set(self.upload_names())

    def _all_workspaces(self) -> set[str]:
        return set(self._choices) | {path.stem for path in self._workspaces.glob("*.json")}

    def remove_uploads(self, digests: set[str]) -> None:
        """With them go the choices of each tab that used them, which may quote their values."""
        with self._lock:
            for workspace in self._all_workspaces():
                if self.uploads_of(workspace) & digests:
                    self._choices.pop(workspace)
                    (self._workspaces / f"{workspace}.json").unlink(missing_ok=True)
            for digest in digests & set(self.upload_names()):
                shutil.rmtree(self.uploads_folder / digest)

    def delete_run(self, run: Run) -> None:
        """Remove the run, every choice that refers to it, and the uploads that no other run came from."""
        with self._lock:
            self.remove_uploads(_sources([run]) - _sources(other for other in self.store.runs() if other != run))
            for workspace in self._all_workspaces():
                entries = self.choices(workspace).items()
                self.choose(workspace, {}, [key for key, value in entries if run.id in key + json.dumps(value)])
            self.store.delete(run)

    def tidy(self) -> None:
        """Remove the uploads and choices unused for `KEEP_DAYS`, and what a killed process left half written."""
        with self._lock:
            for name in _older(self.uploads_folder.glob("*/name"), KEEP_DAYS * 24):
                shutil.rmtree(name.parent)
            for file in _older(self._workspaces.glob("*"), KEEP_DAYS * 24):
                self._choices.pop(file.stem, None)
                file.unlink()
            for draft in _older(self.store.folder.glob(f"*/{DRAFT}*"), 1):
                shutil.rmtree(draft, ignore_errors=True)


def _older(paths: Iterable[Path], hours: float) -> list[Path]:
    return [path for path in paths if path.stat().st_mtime < time.time() - hours * 3600]


def _sources(runs: Iterable[Run]) -> set[str]:
    digests: set[str] = set()
    for run in runs:
        with suppress(InputError):
            digests.update(run.record().uploads)
    return digests
