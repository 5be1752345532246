"""Telling a row of units or labels, beside the column names, from a first patient with words for values."""

import re
from typing import Literal

from survcore.messages import quoted_list
from survcore.questions import OpenQuestions, Question, one_of
from survcore.tables.cells import MISSING, NUMBER_OR_DATE
from survcore.tables.names import words
from survcore.tables.options import ReadOptions

_ROWS_COMPARED = 30
_NUMBERS_SHARE = 0.8  # of the cells below, for a column to count as one of numbers
_DIFFERENT_WORDS_OF_LABELS = 4  # a patient's gaps are not excused in this many different ways
_UNIT = re.compile(
    r"[(\[].*[)\]]|.*([%°²³=]|\w\w ?/ ?\w|\w ?/ ?\w\w|\b[guU]/[lL]|^/|\bper |\^|\dE\d).*"
    r"|[kcdmµμunpf]?(g|l|m|mol|s|u|iu|gy|pa|cal|eq)"
    r"|(in )?(y|yr|year|mo|month|wk|week|d|day|h|hr|hour|min|minute|sec|second|lb|unit|point)s?|mm ?hg|bpm|count|score",
    re.IGNORECASE,
)


def row_role(
    head: list[list[str]], at: int, names: list[str], options: ReadOptions
) -> Literal["patient", "units", "labels"]:
    """What row `at` holds. It is taken for anything but a patient only on evidence, and the doubtful is asked."""
    row = head[at]
    if options.first_row == "patient" or any(map(NUMBER_OR_DATE.fullmatch, row)):
        return "patient"
    below = [other for other in head[at + 1 : at + _ROWS_COMPARED] if any(map(NUMBER_OR_DATE.fullmatch, other))]
    if _is_ruled_off(row, below):
        return "units"
    filled = {place: cell for place, cell in enumerate(row) if cell.lower() not in MISSING}
    under = {place: [other[place] for other in below if place < len(other)] for place in filled}
    odd = {
        place: cell
        for place, cell in filled.items()
        if not cell.startswith(("<", ">")) and _holds_numbers(under[place])
    }
    if not odd or any(_belongs(cell, under[place]) for place, cell in filled.items() if place not in odd):
        return "patient"
    if sum(bool(_UNIT.fullmatch(cell)) for cell in odd.values()) >= len(odd) / 2:
        return "units"
    different = {cell.lower() for cell in odd.values()}
    echoes = any(_shares_a_word(cell, name) for name, cell in zip(names, row, strict=False))
    if options.first_row or (len(different) == len(odd) and (echoes or len(odd) >= _DIFFERENT_WORDS_OF_LABELS)):
        return "labels"
    if len(different) == 1 and (len(odd) > 1 or any(_belongs(odd[place], under[place]) for place in odd)):
        return "patient"
    evidence = f"Row {at + 1} has words where the rows below have numbers: {quoted_list(odd.values())}."
    answers = one_of("first_row", {"patient": "it is a patient", "description": "it describes the columns"})
    raise OpenQuestions(Question("first_row", evidence, answers, rows=(at + 1,)))


def _is_ruled_off(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row says "no unit" with dashes, and is blank even where every patient has an ID or a category."""
    blank = (place for place, cell in enumerate(row) if not cell)
    always_filled = (all(place < len(other) and other[place] for other in below) for place in blank)
    return bool(below) and "" in row and set(row) - {""} in ({"-"}, {"–"}, {"—"}) and any(always_filled)


def _holds_numbers(cells: list[str]) -> bool:
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    return sum(bool(NUMBER_OR_DATE.fullmatch(cell)) for cell in filled) > _NUMBERS_SHARE * len(filled) > 1


def _belongs(cell: str, below: list[str]) -> bool:
    """Whether the column has this value again, or one that differs only in its digits, as IDs do."""
    return re.sub(r"\d+", "0", cell.lower()) in {re.sub(r"\d+", "0", other.lower()) for other in below}


def _shares_a_word(cell: str, name: str) -> bool:
    return not set(words(cell).split()).isdisjoint(words(name).split())


def are_labels(row: list[str], names: list[str]) -> bool:
    """Whether a row above the column names says them again in words, one for one."""
    return len(row) == len(names) > 1 and sum(map(_shares_a_word, row, names)) > len(names) / 2
