"""Wording for problems with a table."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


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
