"""Giving each column its type, and asking where text stands among numbers."""

import numpy as np
import pandas as pd

from survcore.data.encoding import often_missing
from survcore.data.intake import Intake
from survcore.data.predictors.odd_values import MOST_ASKED_APART
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import cell_list, counted, quoted, quoted_list
from survcore.questions import Answer, one_of
from survcore.tables.kinds import MOST_PROPOSED_LEVELS, counts_rows
from survcore.tables.values import (
    as_predictors,
    is_number,
    number_blocks,
    number_columns,
    stray_cells,
)

EMPTY, CONSTANT = "Empty.", "The same for everyone."
_FEWEST_FILLED, _SMALLEST_SHARE = 10, 0.2
_NUMBER, _MISSING = "use the number in the cell, so <5 counts as 5", "treat those cells as missing"


def forced_kind(column: pd.Series, kind: str) -> str:
    """The type of a column that was asked for though it looks like an ID, a date or free text."""
    if kind == "date":
        raise InputError(
            f"Column {quoted(column.name)} holds dates, which can't be predictors. Use an age or a year instead."
        )
    return "number" if stray_cells(column).empty else "category"


def why_unusable(column: pd.Series, kind: str) -> str:
    if kind == "date":
        return "A date."
    if is_number(column):
        return "Row numbers or IDs." if counts_rows(column.to_numpy()) else "An ID."
    return "An ID." if kind == "id" else f"Free text, or more than {MOST_PROPOSED_LEVELS} categories."


def is_padded(column: pd.Series) -> bool:
    """Whether a column of text holds only numbers, which repeat: they were kept as text for their leading zeros."""
    return not is_number(column) and stray_cells(column).empty and column.nunique() < 0.9 * column.count()


def ask_about_padded(column: pd.Series, intake: Intake) -> None:
    name = column.name
    intake.ask(
        "padded",
        f"Column {quoted(name)} holds numbers with leading zeros, such as {quoted_list(column.dropna().unique()[:3])}.",
        [
            Answer("they are quantities", {"types": {name: "number"}}),
            Answer("they are codes: leave the column out", {"exclude": (name,)}),
        ],
        [name],
    )


def typed(frame: pd.DataFrame, kinds: dict[str, str], spec: CohortSpec) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The named columns as their types, and the cells that are not the numbers they should be."""
    frame = frame[list(kinds)]
    text = (name for name in frame.columns[~number_columns(frame)] if kinds[name] != "category")
    strays = {name: cells for name in text if len(cells := stray_cells(frame[name]))}
    # A column like "70 kg" throughout must not pass for empty before the user has been asked.
    worded = [
        name for name, cells in strays.items() if len(cells) == frame[name].count() and spec.stray_text != "missing"
    ]
    categories = [name for name, kind in kinds.items() if kind == "category"]
    usable = as_predictors(frame, categories, strays if spec.stray_text == "number" else worded)
    for name in (name for name in worded if not usable[name].count()):
        raise InputError(f"Column {quoted(name)} holds no numbers: {cell_list(strays[name])}. Make it a category.")
    return usable, strays


def uninformative(frame: pd.DataFrame) -> dict[str, str]:
    """The reason for each column from which nothing can be learnt."""
    rows, is_number = len(frame), number_columns(frame)
    filled, constant = np.zeros(frame.shape[1], np.int64), np.zeros(frame.shape[1], bool)
    positions = is_number.nonzero()[0]
    for part, block in number_blocks(frame, positions):
        filled[positions[part]] = rows - np.isnan(block).sum(axis=0)
        constant[positions[part]] = np.fmin.reduce(block) == np.fmax.reduce(block)
    for position in (~is_number).nonzero()[0]:
        column = frame.iloc[:, position].array
        filled[position], constant[position] = (column.codes >= 0).sum(), len(column.categories) == 1
    tests = {
        EMPTY: filled == 0,
        "Filled for too few patients.": filled < min(_FEWEST_FILLED, _SMALLEST_SHARE * rows),
        CONSTANT: constant & ~often_missing(rows - filled, rows),
    }
    return {name: reason for reason, fails in reversed(tests.items()) for name in frame.columns[fails]}


def settle_strays(frame: pd.DataFrame, strays: dict[str, pd.Series], intake: Intake) -> None:
    """Ask about text among the numbers of predictors, or say what was done with it."""
    found = {
        name: f"Column {quoted(name)} holds numbers, but also {cell_list(cells)}." for name, cells in strays.items()
    }
    if intake.spec.stray_text in ("number", "missing"):
        done = "read as the number in them, if any" if intake.spec.stray_text == "number" else "treated as missing"
        intake.notes += [
            f"In column {quoted(name)}, {counted(len(cells), 'cell')} with text: {done}."
            for name, cells in strays.items()
        ]
    elif len(strays) > MOST_ASKED_APART and intake.spec.stray_text is None:
        evidence = f"{next(iter(found.values()))} So do {quoted_list(list(strays)[1:])}."
        answers = one_of("stray_text", {"number": _NUMBER, "missing": _MISSING, "leave_out": "leave such columns out"})
        intake.ask("stray_text", evidence, answers, strays)
    else:
        for name, cells in strays.items():
            few = frame[name].nunique() <= MOST_PROPOSED_LEVELS
            own = [
                Answer(_NUMBER, {"stray_cells": {name: "number"}}),
                Answer(_MISSING, {"stray_cells": {name: "missing"}}),
                *[Answer("keep as categories", {"types": {name: "category"}})] * few,
                Answer("leave the column out", {"exclude": (name,)}),
            ]
            intake.ask("stray_text", found[name], own, [name], cells.index)
