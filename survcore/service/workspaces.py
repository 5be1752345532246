"""The choices made in each browser tab, kept on disk as one tree of JSON for each.

Choices may quote a patient's values, so they must go when the run or upload that they are about goes. A branch is about
whatever its name contains, and about the file in its `upload` field.
"""

import json
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from survcore.files import private_folder, remove, write_atomically

Tree = dict[str, Any]
Place = tuple[str, ...]


class SavedWorkspaces:
    """One user's workspaces. They are held in memory as well, so that the pages go on working when the disk is full.

    A tree is never changed in place, so one that has been read stays whole while another tab writes.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._trees: dict[str, Tree] = {}
        self._lock = threading.RLock()

    def names(self) -> list[str]:
        """Of those on disk, the last changed first."""
        with self._lock:
            files = sorted(self.folder.glob("*.json"), key=lambda file: -file.stat().st_mtime_ns)
        return [file.stem for file in files]

    def read(self, name: str, place: Place = ()) -> Any:
        """What is kept at `place`, or else a KeyError."""
        found: Any = self._tree(name)
        for step in place:
            if not isinstance(found, dict):
                raise KeyError(step)
            found = found[step]
        return found

    def write(self, name: str, place: Place, value: Any) -> None:
        """Keep a JSON value at `place`."""
        with self._lock:
            self._save(name, _with(self._tree(name), place, value))

    def erase(self, name: str, place: Place) -> None:
        """Drop all that is kept at `place` and below it."""
        with self._lock:
            self._save(name, _without(self._tree(name), place))

    def mention(self, subject: str) -> bool:
        """Whether any workspace has chosen this run or upload."""
        with self._lock:
            return any(_holds(self._tree(name), subject) for name in self._every_name())

    def forget(self, subject: str) -> None:
        """Drop every choice about this run or upload from every workspace, and leave the rest."""
        with self._lock:
            for name in self._every_name():
                self._save(name, _without_subject(self._tree(name), subject))

    def remove(self, name: str) -> None:
        """Erase a whole workspace."""
        with self._lock:
            self._trees.pop(name, None)
            remove(self._file(name))

    def _every_name(self) -> set[str]:
        return {*self._trees, *self.names()}

    def _file(self, name: str) -> Path:
        return self.folder / f"{name}.json"

    def _tree(self, name: str) -> Tree:
        with self._lock:
            if name not in self._trees:
                try:
                    self._trees[name] = dict(json.loads(self._file(name).read_bytes()))
                except (OSError, ValueError, TypeError):
                    self._trees[name] = {}
                self._save(name, _from_flat_keys(self._trees[name]))
            return self._trees[name]

    def _save(self, name: str, tree: Tree) -> None:
        if tree != self._trees[name]:
            self._trees[name] = tree
            with suppress(OSError):
                private_folder(self.folder)
                write_atomically(self._file(name), json.dumps(tree).encode())


def _from_flat_keys(tree: Tree) -> Tree:
    """survcore 0.1 kept choices under dotted names. Its open run, sweep and table carry over."""
    if not any("." in key for key in tree):
        return tree
    data = {field: tree[f"data.{field}"] for field in ("example", "upload") if f"data.{field}" in tree}
    return {key: tree[key] for key in ("run", "sweep") if key in tree} | {"data": data}


def _holds(tree: Any, value: str) -> bool:
    return any(_holds(branch, value) for branch in tree.values()) if isinstance(tree, dict) else bool(tree == value)


def _with(tree: Any, place: Place, value: Any) -> Any:
    if not place:
        return value
    branch = tree if isinstance(tree, dict) else {}
    return branch | {place[0]: _with(branch.get(place[0]), place[1:], value)}


def _without(tree: Tree, place: Place) -> Tree:
    if not place:
        return {}
    step, rest = place[0], place[1:]
    if rest and not isinstance(tree.get(step), dict):
        return tree
    others = {key: value for key, value in tree.items() if key != step}
    left = _without(tree[step], rest) if rest else {}
    return others | {step: left} if left else others


def _without_subject(tree: Any, subject: str) -> Any:
    def is_about(value: Any) -> bool:
        return bool((value.get("upload") if isinstance(value, dict) else value) == subject)

    if isinstance(tree, list):
        return [each for each in tree if not is_about(each)]
    if isinstance(tree, dict):
        kept = {key: value for key, value in tree.items() if subject not in key and not is_about(value)}
        return {key: _without_subject(value, subject) for key, value in kept.items()}
    return tree
