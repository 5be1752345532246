"""How things show themselves in a notebook, which is often shared: briefly, and with no patient's values."""

from dataclasses import fields, is_dataclass
from typing import Any


class Text(str):
    """Lines that a notebook shows as they are written, and not in quotes on one line."""

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))


def outline(record: Any) -> str:
    """A dataclass's `repr`, with only the shape of each array or table, and only the class of each record inside."""
    shown = (f"{each.name}={_brief(getattr(record, each.name))}" for each in fields(record) if each.repr)
    return f"{type(record).__name__}({', '.join(shown)})"


def _brief(value: Any) -> str:
    if shape := getattr(value, "shape", ()):
        return f"<{' × '.join(map(str, shape))} values>"
    if isinstance(value, tuple):
        return f"({', '.join(map(_brief, value))})"
    return f"{type(value).__name__}(…)" if is_dataclass(value) else repr(value)
