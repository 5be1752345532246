"""Giving each column its type, and choosing the predictors among them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from survcore.data.encoding import often_missing
from survcore.data.gathering import Patients
from survcore.data.giveaways import find_giveaways
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import cell_list, counted, quoted, quoted_list
from survcore.questions import OpenQuestions, Question, one_of
from survcore.tables.kinds import MOST_PROPOSED_LEVELS, counts_rows
from survcore.tables.names import as_named
from survcore.tables.values import (
    as_categories,
    as_numbers,
    is_number,
    number_blocks,
    number_columns,
    stray_cells,
    with_columns,
)


@dataclass(frozen=True)
class Selection:
    usable: pd.DataFrame  # every column of numbers or categories, chosen or not
    kinds: dict[str, str]
    left_out: dict[str, str]
    notes: list[str]
    spec: CohortSpec


def select_predictors(patients: Patients) -> Selection:
    frame, kinds, varying, spec = patients.frame, patients.kinds, patients.varying, patients.spec
    roles = {*spec.outcome_columns, spec.id}
    excluded = set(as_named(frame.columns, spec.exclude))
    asked = as_named(frame.columns, spec.predictors if spec.predictors is not None else spec.include)
    if clash := [name for name in asked if name in roles]:
        raise InputError(f"Column {quoted_list(clash)} is the outcome or the ID, so it can't be a predictor too.")
    wanted = dict.fromkeys(name for name in asked if name not in excluded)
    if changing := [name for name in varying if name in wanted]:
        raise InputError(
            f"Column {quoted_list(changing)} has several values for one patient, so it can't be a predictor."
        )
    given = dict(zip(as_named(frame.columns, list(spec.types)), spec.types.values(), strict=True))
    kinds = {name: kind for name, kind in (kinds | given).items() if name not in roles}
    kinds |= {name: _forced_kind(frame[name], kinds[name]) for name in wanted if kinds[name] in ("id", "text", "date")}

    reasons = dict.fromkeys((name for name in varying if name in kinds), "Has several values for one patient.")
    reasons |= {name: _unusable(frame[name], kind) for name, kind in kinds.items() if kind in ("id", "text", "date")}
    usable, strays = _typed(frame, {name: kind for name, kind in kinds.items() if name not in reasons}, spec)
    empty = _uninformative(usable)
    giveaways = find_giveaways(usable.drop(columns=list(empty)) if empty else usable, patients.outcome)
    later = dict.fromkeys(patients.later, "Filled only in a patient's later rows, so perhaps after time zero.")
    reasons = later | reasons | empty | giveaways
    if spec.stray_text == "leave_out":
        reasons |= {
            name: f"Has text among its numbers: {counted(len(cells), 'cell')}." for name, cells in strays.items()
        }
    if spec.predictors is not None:
        reasons = dict.fromkeys(kinds, "Not chosen.") | reasons
    reasons |= dict.fromkeys(excluded, "Left out by you.")
    left_out = {name: reasons[name] for name in kinds if name in reasons and name not in wanted}
    chosen = tuple(wanted) if spec.predictors is not None else tuple(name for name in kinds if name not in left_out)
    if not chosen:
        why = " ".join(f"{quoted(name)}: {reason}" for name, reason in list(left_out.items())[:5])
        raise InputError(f"There are no predictors: the table needs a usable column besides the outcome. {why}".strip())

    notes = _stray_notes({name: cells for name, cells in strays.items() if name not in left_out}, spec)
    notes += [
        f"{quoted(name)} is a predictor at your request. {why}" for name, why in giveaways.items() if name in wanted
    ]
    kinds = {name: "number" if kind == "mixed" else kind for name, kind in kinds.items()}
    types = given | {name: kinds[name] for name in chosen if kinds[name] == "category"}
    blank = [name for name, why in empty.items() if name in left_out and why in ("Empty.", "The same for everyone.")]
    resolved = spec.but(predictors=chosen, include=(), exclude=(), types=types)
    return Selection(usable.drop(columns=blank) if blank else usable, kinds, left_out, notes, resolved)


def _forced_kind(column: pd.Series, kind: str) -> str:
    if kind == "date":
        raise InputError(
            f"Column {quoted(column.name)} holds dates, which can't be predictors. Use an age or a year instead."
        )
    return "number" if stray_cells(column).empty else "category"


def _unusable(column: pd.Series, kind: str) -> str:
    if kind == "date":
        return "A date."
    if is_number(column):
        return "Row numbers or IDs." if counts_rows(column.to_numpy()) else "An ID."
    if stray_cells(column).empty and not column.is_unique:
        return "Codes with leading zeros. If they are quantities, change the type to number."
    return "An ID." if kind == "id" else f"Free text, or more than {MOST_PROPOSED_LEVELS} categories."


def _typed(frame: pd.DataFrame, kinds: dict[str, str], spec: CohortSpec) -> tuple[pd.DataFrame, dict[str, pd.Series]]:
    """The named columns as their types, and the cells that are not the numbers they should be."""
    frame = frame[list(kinds)]
    converted: dict[str, Any] = {}
    strays = {}
    for (name, kind), numeric in zip(kinds.items(), number_columns(frame), strict=True):
        if kind == "category":
            converted[name] = as_categories(frame[name])
        elif not numeric:
            converted[name] = as_numbers(frame[name], inside_text=spec.stray_text == "number")
            if len(cells := stray_cells(frame[name])):
                strays[name] = cells
                if np.isnan(converted[name]).all() and spec.stray_text != "missing":
                    converted[name] = _numbers_inside(frame[name], cells)
    return with_columns(frame, converted), strays


def _numbers_inside(column: pd.Series, cells: pd.Series) -> np.ndarray:
    """For a column like "70 kg" throughout, which must not pass for empty before the user has been asked."""
    numbers = as_numbers(column, inside_text=True)
    if np.isnan(numbers).all():
        raise InputError(f"Column {quoted(column.name)} holds no numbers: {cell_list(cells)}. Make it a category.")
    return numbers


def _uninformative(frame: pd.DataFrame) -> dict[str, str]:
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
        "Empty.": filled == 0,
        "Filled for too few patients.": filled < min(10, rows / 5),
        "The same for everyone.": constant & ~often_missing(rows - filled, rows),
    }
    return {name: reason for reason, fails in reversed(tests.items()) for name in frame.columns[fails]}


def _stray_notes(strays: dict[str, pd.Series], spec: CohortSpec) -> list[str]:
    found = [f"Column {quoted(name)} holds numbers, but also {cell_list(cells)}." for name, cells in strays.items()]
    if found and spec.stray_text not in ("number", "missing"):
        more = f" So do {quoted_list(list(strays)[3:])}." if len(found) > 3 else ""
        question = Question(
            "stray_text",
            " ".join(found[:3]) + more,
            one_of(
                "stray_text",
                {
                    "number": "use the number in the cell, so <5 counts as 5",
                    "missing": "treat those cells as missing",
                    "leave_out": "leave such columns out",
                },
            ),
            tuple(strays),
        )
        raise OpenQuestions(question)
    done = "read as the number in them, if any" if spec.stray_text == "number" else "treated as missing"
    return [
        f"In column {quoted(name)}, {counted(len(cells), 'cell')} with text: {done}." for name, cells in strays.items()
    ]
