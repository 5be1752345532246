"""Learnt things as plain data: a tree of named kinds, and the arrays that it refers to. Rebuilding one runs no code."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np

from survcore.arrays import Arrays
from survcore.display import outline


@dataclass(frozen=True, eq=False)
class Part:
    """A dataclass that can be stored: `class Clip(Part, kind="clip")`.

    Its fields hold arrays, other parts, tuples of these, and JSON's scalars. The kind and the names of the fields are
    the file format, so changing one needs a migration.
    """

    kind: ClassVar[str]
    kinds: ClassVar[dict[str, type["Part"]]] = {}

    def __init_subclass__(cls, kind: str | None = None) -> None:
        if "__repr__" not in vars(cls):  # Set here, or `dataclass` would write one that prints every number.
            cls.__repr__ = outline  # type: ignore[method-assign]
        if kind:
            cls.kind, Part.kinds[kind] = kind, cls


def describe(value: Any) -> tuple[Any, Arrays]:
    """The JSON tree of a part, or of a dict or tuple of parts, and its arrays by name. A shared array stands once."""
    arrays: Arrays = {}
    names: dict[int, str] = {}

    def tree(node: Any, path: str) -> Any:
        if isinstance(node, np.ndarray):
            name = names.setdefault(id(node), path.removeprefix("."))
            arrays[name] = node
            return {"array": name}
        if isinstance(node, Part):
            return {"kind": node.kind} | tree({field.name: getattr(node, field.name) for field in fields(node)}, path)
        if isinstance(node, dict):
            return {key: tree(each, f"{path}.{key}") for key, each in node.items()}
        if isinstance(node, tuple | list):
            return [tree(each, f"{path}.{place}") for place, each in enumerate(node)]
        return node.item() if isinstance(node, np.generic) else node

    return tree(value, ""), arrays


def rebuild(tree: Any, arrays: Mapping[str, Any]) -> Any:
    """What `describe` was given, with lists as tuples."""
    if isinstance(tree, list):
        return tuple(rebuild(each, arrays) for each in tree)
    if not isinstance(tree, dict):
        return tree
    if tree.keys() == {"array"}:
        return arrays[tree["array"]]
    values = {key: rebuild(each, arrays) for key, each in tree.items()}
    return Part.kinds[values.pop("kind")](**values) if "kind" in values else values
