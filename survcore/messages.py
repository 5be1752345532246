"""Wording for problems with a table, and questions that only the user can answer."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from survcore.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


class Question(InputError):
    """An ambiguity that one field of `CohortSpec` or `ReadOptions` settles. The pages offer `choices` as buttons."""

    def __init__(self, problem: str, field: str, choices: Mapping[Any, str]) -> None:
        super().__init__(problem, field, choices)
        self.problem, self.field, self.choices = problem, field, choices

    def __str__(self) -> str:
        flag = "--" + self.field.replace("_", "-")
        answers = [f"{flag}{'' if value is True else f' {value}'} ({label})" for value, label in self.choices.items()]
        return f"{self.problem} Answer with {' or '.join(answers)}; in Python, set {self.field}."


def quoted(text: object) -> str:
    """A user's name or cell, short and on one line."""
    shown = "".join(letter if letter.isprintable() else " " for letter in str(text)[:61])
    return f"“{shown[:60]}…”" if len(shown) > 60 else f"“{shown}”"


def listing(items: Iterable[object], most: int = 5) -> str:
    every = list(items)
    shown = ", ".join(map(str, every[:most]))
    return f"{shown} and {len(every) - most:,} more" if len(every) > most else shown


def quoted_list(items: Iterable[object], most: int = 5) -> str:
    every = list(items)
    return listing([*map(quoted, every[:most]), *every[most:]], most)


def cell_list(cells: "pd.Series", most: int = 4) -> str:
    """The cells with their row numbers, which are the index."""
    rows: dict[str, list[object]] = {}
    for row, value in cells.iloc[:most].items():
        rows.setdefault(quoted(value), []).append(row)
    shown = ", ".join(f"{value} in row{'s' * (len(at) > 1)} {listing(at, most)}" for value, at in rows.items())
    return f"{shown} and {len(cells) - most:,} more" if len(cells) > most else shown


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
