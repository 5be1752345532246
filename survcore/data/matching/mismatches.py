"""Finding the columns of a table that a model would misread. One or a few unusual patients are only flagged."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher

import numpy as np
import pandas as pd

from survcore.arrays import Floats
from survcore.data.encoding import MOST_GAP_MARKERS, MOST_LEVELS, Column, Encoder
from survcore.data.matching.choices import EVERY_COLUMN, Matching
from survcore.data.matching.proposals import MOST_VALUES_MATCHED, factors, value_matches
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import cell_list, counted, quoted, quoted_list
from survcore.questions import Answer, Question
from survcore.tables.names import words
from survcore.tables.values import (
    as_categories,
    as_numbers,
    is_number_text,
    level_key,
    levels_of,
    number_blocks,
    stray_cells,
)

A_FEW = 3  # this many unusual patients are flagged, and nothing is asked
_NEW_SHARE = 0.1  # of the patients, with a category or a code that the model never saw
_EMPTY_SHARE = 0.5
_OUTSIDE_SHARE = 0.5  # of the values, outside the training range
_SHIFTED_RATIO, _SHIFTED_SHARE = 2.0, 0.25  # fewer outside will do if the median is this many times the model's
_SHRUNK_RATIO, _SHRUNK_PATIENTS = 5.0, 20  # a range from zero holds any smaller unit, but its top is never neared
_WIDEST_CODES = 5  # whole numbers within this span are codes, such as 0/1 or a grade
_MOST_ASKED_APART = 12  # more findings of one kind become one question
_MOST_RENAMES_OFFERED = 3
_LEAST_SHARE_PRESENT = 0.5  # of a wide model's columns, for this to be the right table


@dataclass(frozen=True)
class Mismatch(Question):
    """A question that can also be answered freely, by matching the table's names or values with the model's.

    Attributes
    ----------
    theirs : the table's spare columns, or its values that want matching; none if there are too many to list
    ours : the model's levels; none for a column of numbers
    """

    theirs: tuple[str, ...] = ()
    ours: tuple[str, ...] = ()


def absent_columns(
    frame: pd.DataFrame, absent: Sequence[str], spare: Sequence[str], encoder: Encoder
) -> list[Question]:
    """A question for each of the model's columns that `frame` lacks, offering the likeliest of its `spare` ones."""
    if len(absent) > min(MOST_VALUES_MATCHED, len(spare) + _MOST_ASKED_APART):
        evidence = (
            f"The table has no column {quoted_list(absent)}, of the model’s {len(encoder.inputs):,}. Its columns are "
            f"{quoted_list(frame.columns, 8)}. If the rest are in a second table, join it."
        )
        if len(absent) > (1 - _LEAST_SHARE_PRESENT) * len(encoder.inputs):
            raise InputError(evidence, fields=("join",))
        answers = (Answer("I don’t have these columns: impute them", {"absent": (EVERY_COLUMN,)}),)
        return [Question("absent_columns", evidence, answers, tuple(absent))]
    return [_absent_column(frame, encoder.columns[encoder.inputs.get_loc(name)], spare) for name in absent]


def absent_role(name: str, spare: Sequence[str], role: str) -> Question:
    """The question for a column that the outcome needs, and that can't be imputed."""
    evidence = f"The table has no column {quoted(name)}, which {role}. The model can’t do without it."
    if not spare:
        raise InputError(f"{evidence} Add it.")
    ranked = tuple(sorted(spare, key=lambda other: -SequenceMatcher(None, words(other), words(name)).ratio()))
    return Mismatch("absent_role", evidence, _renames(ranked, name), (name,), theirs=ranked)


def with_words(question: Question, spec: CohortSpec) -> Question:
    """With the label and the unit that the model has for the column concerned."""
    name, *others = question.columns
    if others or (said := spec.column_in_words(name)) == name:
        return question
    return replace(question, evidence=f"{question.evidence} In the model it is {quoted(said)}.")


def _renames(ranked: Sequence[str], ours: str) -> tuple[Answer, ...]:
    return tuple(Answer(f"it is {quoted(name)}", {"rename": {name: ours}}) for name in ranked[:_MOST_RENAMES_OFFERED])


def _absent_column(frame: pd.DataFrame, column: Column, spare: Sequence[str]) -> Question:
    fit = {name: _likeness(name, frame[name], column) for name in spare[:200]}
    ranked = (*sorted(fit, key=lambda name: -fit[name]), *spare[200:])
    others = f" Its other columns are {quoted_list(spare, 12)}." if len(spare) > _MOST_RENAMES_OFFERED else ""
    evidence = f"The table has no column {quoted(column.name)}, which held {_in_training(column)} in training.{others}"
    return Mismatch(
        "absent_column", evidence, (*_renames(ranked, column.name), _without(column)), (column.name,), theirs=ranked
    )


def _likeness(name: str, cells: pd.Series, column: Column) -> float:
    """How alike the names are, plus the share of the first cells that the model could have seen."""
    cells = cells.iloc[:200]
    if column.kind == "number":
        numbers = as_numbers(cells)
        fitting = float(((numbers >= column.low) & (numbers <= column.high)).mean())
    else:
        fitting = 1 - (_new_values(cells, column).sum() + cells.isna().sum()) / len(cells)
    return 2 * SequenceMatcher(None, words(name), words(column.name)).ratio() + fitting


def mismatches(raw: pd.DataFrame, encoder: Encoder, matching: Matching, banded: Collection[str]) -> list[Question]:
    """What must be asked of a table that has exactly the model's columns, each of numbers or of categories."""
    found: list[Question] = []
    for at in _worth_a_look(raw, encoder):
        column = encoder.columns[at]
        question = _mismatch(raw.iloc[:, at], column, encoder, matching)
        if question is None and column.name in banded and not matching.accepts(column.name):
            question = _in_one_band(raw.iloc[:, at], column, column.name in matching.multiply)
        found += filter(None, [question])
    kinds = dict.fromkeys(question.kind for question in found)
    return [each for kind in kinds for each in _folded([question for question in found if question.kind == kind])]


def _worth_a_look(raw: pd.DataFrame, encoder: Encoder) -> Iterator[int]:
    """Columns of numbers are sifted in blocks, as a model may have thousands."""
    plain = (raw.dtypes.to_numpy() == np.dtype(np.float64)) & ~np.isnan(encoder.low)
    yield from (~plain).nonzero()[0].tolist()
    positions = plain.nonzero()[0]
    for part, block in number_blocks(raw, positions) if len(raw) > A_FEW else ():
        at = positions[part]
        odd = (~((block >= encoder.low[at]) & (block <= encoder.high[at]))).sum(axis=0)
        shrunk = np.fmax.reduce(block) <= encoder.high[at] / _SHRUNK_RATIO
        yield from at[(odd > max(A_FEW, _NEW_SHARE * len(raw) / 2)) | shrunk].tolist()


def _mismatch(cells: pd.Series, column: Column, encoder: Encoder, matching: Matching) -> Question | None:
    strays = stray_cells(cells) if column.kind == "number" else cells.iloc[:0]
    if len(strays) and column.name not in matching.stray_cells:
        return _text_among_numbers(cells, strays, column)
    if matching.accepts(column.name):
        return None
    numbers = as_numbers(cells, inside_text=matching.stray_cells.get(column.name) == "number")
    gaps = int(np.isnan(numbers).sum() if column.kind == "number" else cells.isna().sum())
    # Of its training gaps a model records only whether they were common, and a very wide one not even that.
    had_gaps = encoder.marks_gaps[encoder.inputs.get_loc(column.name)] or len(encoder.inputs) > MOST_GAP_MARKERS
    if gaps > A_FEW and (gaps == len(cells) if had_gaps else gaps > _EMPTY_SHARE * len(cells)):
        evidence = f"Column {quoted(column.name)} is empty for {gaps:,} of {len(cells):,} patients."
        keep = [_as_it_is(column, "use what there is, and impute the rest")] if gaps < len(cells) else []
        return Question("empty_column", evidence, (*keep, _without(column)), (column.name,))
    if column.kind == "category":
        return _new_categories(cells, column)
    return _another_scale(numbers[~np.isnan(numbers)], column, column.name in matching.multiply)


def _text_among_numbers(cells: pd.Series, strays: pd.Series, column: Column) -> Question:
    theirs = tuple(levels_of(as_categories(strays))[1])
    answers = value_matches(column, theirs, _codes(column)) if len(strays) == cells.count() else []
    if not np.isnan(as_numbers(strays, inside_text=True)).all():
        answers.append(
            Answer("use the number in the cell, so <5 counts as 5", {"stray_cells": {column.name: "number"}})
        )
    answers.append(Answer("treat those cells as missing", {"stray_cells": {column.name: "missing"}}))
    evidence = f"The model needs numbers in column {quoted(column.name)}, but it holds {cell_list(strays)}."
    listed = theirs if len(theirs) <= MOST_VALUES_MATCHED else ()
    return Mismatch("text_for_numbers", evidence, tuple(answers), (column.name,), tuple(strays.index[:100]), listed)


def _new_values(cells: pd.Series, column: Column) -> pd.Series:
    """How many patients have each value that is not among the model's levels."""
    known = {level_key(level) for level in column.levels}
    counts = as_categories(cells).value_counts(sort=False)
    return counts[np.array([level_key(value) not in known for value in counts.index], dtype=bool)]


def _new_categories(cells: pd.Series, column: Column) -> Question | None:
    new, filled = _new_values(cells, column), cells.count()
    theirs, affected = tuple(new.index), int(new.sum())
    # Codes where the model has words are another coding, however few the patients.
    recoded = (
        affected == filled > 0 and all(map(is_number_text, theirs)) and not any(map(is_number_text, column.levels))
    )
    share = 1.0 if len(column.levels) >= MOST_LEVELS else _NEW_SHARE  # the rarest of so many were never stored
    if not (recoded or (affected > A_FEW and affected >= share * filled)):
        return None
    evidence = (
        f"Column {quoted(column.name)} holds {quoted_list(theirs, 6)} for {affected:,} of "
        f"{counted(filled, 'patient')}, but the model knows only {quoted_list(column.levels, 12)}."
    )
    every = tuple(levels_of(as_categories(cells))[1])
    present = set(map(level_key, every))
    unused = [level for level in column.levels if level_key(level) not in present]
    if len(every) == len(column.levels) and all(map(is_number_text, every)):  # 0/1/2 for 1/2/3: even 1 is not 1
        theirs, unused = every, list(column.levels)
    answers = (
        *value_matches(column, theirs, unused),
        _as_it_is(column, f"these are new categories: count them as the commonest, {quoted(column.typical)}"),
        _without(column),
    )
    listed = theirs if len(theirs) <= MOST_VALUES_MATCHED else ()
    return Mismatch("new_values", evidence, answers, (column.name,), theirs=listed, ours=column.levels)


def _another_scale(numbers: Floats, column: Column, multiplied: bool) -> Question | None:
    outside = int(((numbers < column.low) | (numbers > column.high)).sum())
    if len(numbers) <= A_FEW:
        return None
    median, typical, share = float(np.median(numbers)), float(column.typical), outside / len(numbers)
    ratio = median / typical if min(median, typical) > 0 else 1.0
    coded = bool(_codes(column)) and not (numbers % 1).any() and np.ptp(numbers) == column.high - column.low
    shifted = not 1 / _SHIFTED_RATIO < ratio < _SHIFTED_RATIO
    limit = _NEW_SHARE if coded else _SHIFTED_SHARE if shifted else _OUTSIDE_SHARE
    shrunk = ratio <= 1 / _SHRUNK_RATIO and numbers.max() <= column.high / _SHRUNK_RATIO
    if not ((outside > A_FEW and share >= limit) or (shrunk and len(numbers) >= _SHRUNK_PATIENTS)):
        return None
    evidence = (
        f"Column {quoted(column.name)}{', once multiplied,' * multiplied} runs from {numbers.min():g} to "
        f"{numbers.max():g}, with a median of {median:g}. In training it held {_in_training(column)}, with a median "
        f"of {typical:g}. It may be in another unit or coding."
    )
    theirs = tuple(f"{code:g}" for code in np.arange(numbers.min(), numbers.max() + 1)) if coded else ()
    proposals = value_matches(column, theirs, _codes(column)) if coded else [] if multiplied else factors(column, ratio)
    answers = (*proposals, _as_it_is(column, "the unit is the same: these patients differ"), _without(column))
    kind = "other_codes" if coded else "still_another_scale" if multiplied else "another_scale"
    return Mismatch(kind, evidence, answers, (column.name,), theirs=theirs)


def _in_one_band(cells: pd.Series, column: Column, multiplied: bool) -> Question | None:
    """Of numbers that it cut into bands a model keeps no range, but another unit puts everyone in the first or last."""
    held = cells.dropna().unique().tolist()
    if multiplied or cells.count() < _SHRUNK_PATIENTS or held not in ([column.levels[0]], [column.levels[-1]]):
        return None
    evidence = f"In column {quoted(column.name)}, every patient is in the band {quoted(held[0])}. Is its unit another?"
    tenfold = factors(column, 0.1 if held[0] == column.levels[0] else 10)[:1]
    answers = (*tenfold, _as_it_is(column, "the unit is the same: these patients differ"), _without(column))
    return Mismatch("another_scale", evidence, answers, (column.name,))


def _folded(questions: list[Question]) -> list[Question]:
    """One question in place of very many, such as for genes that were all normalised otherwise."""
    if len(questions) <= _MOST_ASKED_APART:
        return questions
    first, names = questions[0], tuple(question.columns[0] for question in questions)
    evidence = f"{first.evidence} So it is with {len(names) - 1:,} more columns: {quoted_list(names[1:])}."
    if first.kind == "text_for_numbers":
        answer = Answer("treat those cells as missing", {"stray_cells": dict.fromkeys(names, "missing")})
    else:
        answer = Answer("take every column as it is", {"as_it_is": (EVERY_COLUMN,)})
    return [Question(f"many_{first.kind}", evidence, (answer,), names)]


def _codes(column: Column) -> list[str]:
    """The whole numbers of a narrow training range, such as 0 and 1; none for a measurement."""
    low, high = column.low, column.high
    is_coded = 0 < high - low <= _WIDEST_CODES and not (low % 1 or high % 1 or float(column.typical) % 0.5)
    return [str(code) for code in range(int(low), int(high) + 1)] if is_coded else []


def _in_training(column: Column) -> str:
    if column.kind == "category":
        return quoted_list(column.levels, 8)
    return f"numbers from {column.low:g} to {column.high:g}"


def _as_it_is(column: Column, label: str) -> Answer:
    return Answer(label, {"as_it_is": (column.name,)})


def _without(column: Column) -> Answer:
    return Answer("I don’t have this column: impute it for everyone", {"absent": (column.name,)})
