"""The user's changes to a table's cells, made alike for the training table and for new patients.

Each can be made twice without harm, as a model is also handed its own patients.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from survcore.data.outcome.times import visit_times
from survcore.data.rows.conditions import meeting, split_by_table
from survcore.data.rows.identity import first_rows, patient_numbers
from survcore.data.rows.visits import last_known
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import cell_list, quoted, quoted_list
from survcore.tables.kinds import propose_kinds
from survcore.tables.names import find
from survcore.tables.values import (
    as_labels,
    as_numbers,
    is_number,
    level_key,
    levels_of,
    number_text,
    relabelled,
    stray_cells,
    with_columns,
)

Step = TypeVar("Step")


@dataclass(frozen=True, eq=False)
class Replayed:
    """New patients as the model's steps leave them, and for each row what a reader must know about it, or ""."""

    frame: pd.DataFrame
    flags: list[str]


def replay_steps(frame: pd.DataFrame, spec: CohortSpec, id_column: str = "") -> Replayed:
    """Make a model's stored steps on a typed table of new patients, as far as it has their columns.

    Every row stays, except that visits become one row for each value of `id_column`. A row that the model's conditions
    would have left out is flagged.
    """
    frame = cleaned(frame, spec)
    patient = patient_numbers(frame[id_column]) if id_column else np.arange(len(frame))
    conditions = [
        each for each in split_by_table(spec.where, frame.columns)[0] if not _is_banded(frame[each.column], spec)
    ]
    passed = meeting(frame, conditions, patient, spec.date_order)
    flags = {f"the model is only for rows with {words}": ~rows for words, rows in passed.items()}
    if spec.visit_time and id_column and find(frame.columns, [spec.visit_time])[0] >= 0:
        visit = visit_times(frame, spec, patient)
        counts = ~np.any([np.zeros(len(frame), bool), *flags.values()], axis=0)
        flags = {words: np.bincount(patient, ~rows) == 0 for words, rows in flags.items()}
        counts |= np.bincount(patient, counts)[patient] == 0  # a flagged patient still gets their values
        ids = frame[id_column].iloc[first_rows(patient)]
        frame, seen = last_known(frame, patient, np.where(counts, visit, np.inf), spec.landmark)
        frame, flags["no visit by the landmark"] = with_columns(frame, {id_column: ids}), ~seen
    said = np.full(len(frame), "", dtype=object)
    for words, rows in flags.items():
        said[rows] = [f"{earlier}; {words}" if earlier else words for earlier in said[rows]]
    return Replayed(banded(merged(frame, spec), spec), said.tolist())


def cleaned(frame: pd.DataFrame, spec: CohortSpec) -> pd.DataFrame:
    """With each column's codes for missing emptied, and its stray text taken as the user said."""
    frame = with_columns(frame, {name: _without(frame[name], codes) for name, codes in _present(frame, spec.missing)})
    strays = [(name, how) for name, how in _present(frame, spec.stray_cells) if not _is_banded(frame[name], spec)]
    return with_columns(frame, {name: as_numbers(frame[name], inside_text=how == "number") for name, how in strays})


def merged(frame: pd.DataFrame, spec: CohortSpec) -> pd.DataFrame:
    """With levels renamed, and so merged where they get one name. Numbers that are all given numbers stay numbers."""
    changed = {name: relabelled(frame[name], names) for name, names in _present(frame, spec.merge)}
    numeric = [name for name, column in changed.items() if is_number(frame[name]) and stray_cells(column).empty]
    return with_columns(frame, changed | {name: as_numbers(changed[name]) for name in numeric})


def banded(frame: pd.DataFrame, spec: CohortSpec) -> pd.DataFrame:
    """With numbers cut into bands, each of which holds its lower bound."""
    cut = {name: _bands(frame[name], cuts, spec) for name, cuts in _present(frame, spec.bands)}
    return with_columns(frame, cut)


def band_names(cuts: Sequence[float]) -> list[str]:
    """Such as "< 50", "≥ 50 and < 70" and "≥ 70", which sort in that order."""
    edges = [number_text(cut) for cut in cuts]
    return [f"< {edges[0]}", *(f"≥ {low} and < {high}" for low, high in pairwise(edges)), f"≥ {edges[-1]}"]


def kinds_after(frame: pd.DataFrame, kinds: Mapping[str, str], spec: CohortSpec) -> dict[str, str]:
    """`kinds`, proposed afresh for the columns whose cells were changed."""
    touched = [name for name, _ in _present(frame, spec.missing | spec.stray_cells | spec.merge)]
    return {**kinds, **propose_kinds(frame[touched])}


def refuse_absent_levels(frame: pd.DataFrame, spec: CohortSpec) -> None:
    """A mistyped level would otherwise go unmerged without a word."""
    for name, names in _present(frame, spec.merge):
        held = levels_of(frame[name])[1]
        keys = set(map(level_key, held))
        if absent := [level for level in names if level_key(level) not in keys]:
            raise InputError(
                f"Column {quoted(name)} has no level {quoted_list(absent)} to merge. It holds {quoted_list(held, 12)}.",
                fields=("merge",),
            )


def _present(frame: pd.DataFrame, steps: Mapping[str, Step]) -> Iterator[tuple[str, Step]]:
    """The steps for the columns that this table has, under its spelling of their names."""
    if steps:
        for position, step in zip(find(frame.columns, list(steps)), steps.values(), strict=True):
            if position >= 0:
                yield frame.columns[position], step


def _without(column: pd.Series, codes: tuple[str, ...]) -> Any:
    if is_number(column):
        return column.mask(column.isin(as_numbers(pd.Series(codes, dtype="category"))))
    blanked = relabelled(column, dict.fromkeys(codes, ""))
    only_the_code_was_text = stray_cells(blanked).empty and not stray_cells(column).empty
    return as_numbers(blanked) if only_the_code_was_text else blanked


def _is_banded(column: pd.Series, spec: CohortSpec) -> bool:
    cuts = spec.bands.get(str(column.name))
    return bool(cuts and column.isin(band_names(cuts)).any())


def _bands(column: pd.Series, cuts: Sequence[float], spec: CohortSpec) -> pd.Categorical:
    names = pd.Index(band_names(cuts), dtype=object)
    named = np.full(len(column), -1) if is_number(column) else names.get_indexer(as_labels(column))
    if spec.stray_text not in ("number", "missing") and len(stray := stray_cells(column[named < 0])):
        raise InputError(f"Column {quoted(column.name)} can't be cut into bands, as it holds {cell_list(stray)}.")
    numbers = as_numbers(column, inside_text=spec.stray_text == "number")
    codes = np.where((named >= 0) | np.isnan(numbers), named, np.searchsorted(cuts, numbers, side="right"))
    return pd.Categorical.from_codes(codes, names)
