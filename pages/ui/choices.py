"""What the workspace's state is made of: typed choices, in sections.

These hold no values. Each names one place in the tab's saved workspace, so it stays true when it is used later, in a
callback, and its place is also its widget's key. Choices about a run or an upload must lie under its ID in a `Keyed`,
or in a section whose `upload` holds its digest: they are then erased with it.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, Generic, TypeVar, cast, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter, ValidationError

from survcore.service.workspaces import Place, SavedWorkspaces

Value = TypeVar("Value")
Default = TypeVar("Default")
Part = TypeVar("Part", bound="Node")

_adapter = cache(TypeAdapter)
_fields: Callable[[type], dict[str, Any]] = cache(get_type_hints)


class Node:
    """A place in a workspace. `kind` is the type in its declaration's square brackets."""

    def __init__(self, saved: SavedWorkspaces, workspace: str, place: Place = (), kind: Any = None) -> None:
        self._saved, self._workspace, self._place, self._kind = saved, workspace, place, kind

    @property
    def key(self) -> str:
        """Unique on the page, for a widget that belongs here."""
        return "/".join(step.replace("/", "//") for step in self._place)

    def clear(self) -> None:
        """Return this, and all below it, to the default."""
        self._saved.erase(self._workspace, self._place)

    def _below(self, step: str, declared: Any) -> Any:
        node = get_origin(declared) or declared
        return node(self._saved, self._workspace, (*self._place, step), *get_args(declared))


class Choice(Node, Generic[Value]):
    """One value of any type that pydantic can check and write as JSON. It has no default of its own, as that often
    depends on the data."""

    def get(self, default: Default) -> Value | Default:
        """What the user chose, or `default` if they have not."""
        try:
            return cast(Value, _adapter(self._kind).validate_python(self._saved.read(self._workspace, self._place)))
        except (KeyError, ValidationError):
            return default

    def set(self, value: Value) -> None:
        """Keep it. Its widget shows it when next drawn."""
        adapter = _adapter(self._kind)
        self._saved.write(
            self._workspace, self._place, adapter.dump_python(adapter.validate_python(value), mode="json")
        )


class Keyed(Node, Generic[Part]):
    """A choice or a section for each of any number of names, such as columns or runs."""

    def __getitem__(self, name: str) -> Part:
        return cast(Part, self._below(name, self._kind))


class Section(Node):
    """Declare its fields as annotations: `seed: Choice[int]`, `form: Keyed[Choice[str]]`, or another section."""

    def __init__(self, saved: SavedWorkspaces, workspace: str, place: Place = ()) -> None:
        super().__init__(saved, workspace, place)
        for name, declared in _fields(type(self)).items():
            setattr(self, name, self._below(name, declared))

    def parts(self) -> dict[str, Any]:
        """Its fields by name."""
        return {name: getattr(self, name) for name in _fields(type(self))}
