"""Rewriting a table's names and values as the user has matched them to a model's."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from survcore.data.encoding import Encoder
from survcore.data.matching.choices import EVERY_COLUMN, Matching
from survcore.data.matching.ranges import parse_range
from survcore.errors import InputError
from survcore.messages import listing, quoted, quoted_list
from survcore.tables.names import find, locate
from survcore.tables.reading import Table
from survcore.tables.values import as_numbers, is_number, level_key, levels_of, number_text, relabelled, with_columns

_DIGITS_KEPT = 10


def in_model_terms(matching: Matching, tables: Sequence[Table], encoder: Encoder) -> Matching:
    """The same choices with each column under the model's name, whichever of its two names was given."""
    theirs = pd.Index(dict.fromkeys(name for table in tables for name in table.frame.columns))
    rename = dict(zip(theirs[locate(theirs, list(matching.rename))], matching.rename.values(), strict=True))
    if twice := [name for name in rename.values() if list(rename.values()).count(name) > 1]:
        raise InputError(f"Two columns are taken as {quoted(twice[0])}. Choose one.", fields=("rename",))

    def ours(name: str) -> str:
        name = name if name in encoder.inputs else matching.rename.get(name, name)
        (at,) = find(encoder.inputs, [name])
        if at < 0 and name != EVERY_COLUMN and name not in rename.values():
            locate(theirs, [name])
        return str(encoder.inputs[at]) if at >= 0 else name

    by_column = {
        field: {ours(name): said for name, said in getattr(matching, field).items()}
        for field in ("recode", "multiply", "stray_cells")
    }
    listed = {field: tuple(map(ours, getattr(matching, field))) for field in ("absent", "as_it_is")}
    return matching.but(rename=rename, **by_column, **listed)


def matched(table: Table, matching: Matching, encoder: Encoder, merged: Mapping[str, Iterable[str]]) -> Table:
    """The table renamed, recoded and rescaled, with a note of each change.

    `matching` must be `in_model_terms`. `merged` has, by column, the levels that the model knows under new names.
    """
    table = table.renamed({old: new for old, new in matching.rename.items() if old in table.frame and old != new})
    frame, notes = table.frame, list(table.detected.notes)
    frame = with_columns(frame, _as_the_model_has_them(table, encoder, merged))
    for name, own in _present(frame, matching.multiply).items():
        frame = with_columns(frame, {own: _multiplied(frame[own], matching.multiply[name])})
        notes.append(f"Column {quoted(name)} was multiplied by {matching.multiply[name]:g}.")
    for name, own in _present(frame, matching.recode).items():
        values = _checked_targets(name, matching.recode[name], encoder)
        frame = with_columns(frame, {own: _recoded(frame[own], values)})
        pairs = (f"{quoted(old)} as {quoted(new) if new else 'missing'}" for old, new in values.items())
        notes.append(f"In column {quoted(name)}, values were matched: {listing(pairs, 8)}.")
    if frame is table.frame:
        return table
    return replace(table, frame=frame, detected=replace(table.detected, notes=notes), source=None)


def _present(frame: pd.DataFrame, by_column: Mapping[str, object]) -> dict[str, str]:
    places = zip(by_column, find(frame.columns, list(by_column)), strict=True)
    return {name: frame.columns[at] for name, at in places if at >= 0}


def _as_the_model_has_them(table: Table, encoder: Encoder, merged: Mapping[str, Iterable[str]]) -> dict[str, pd.Series]:
    """An SPSS or Stata column has codes and labels, and which of them was read depends on the rows present."""
    columns = {}
    labelled = [name for name in table.detected.value_labels if name in table.frame]
    for own, at in zip(labelled, find(encoder.inputs, labelled), strict=True):
        if at < 0:
            continue
        labels, name = table.detected.value_labels[own], encoder.inputs[at]
        levels = (*encoder.levels.get(name, ()), *merged.get(name, ()))
        by_label = not set(map(level_key, levels)).isdisjoint(map(level_key, labels.values()))
        columns[own] = relabelled(table.frame[own], labels if by_label else {v: k for k, v in labels.items()})
    return columns


def _multiplied(column: pd.Series, factor: float) -> pd.Series:
    """Rounded, so that 1.1 cm is 11 mm exactly. Cells that are not numbers are left for the user to explain."""
    numbers = as_numbers(column) * factor
    largest = np.fmax.reduce(np.abs(numbers), initial=0.0) or 1.0
    numbers = numbers.round(_DIGITS_KEPT - int(np.log10(largest)))
    if is_number(column):
        return pd.Series(numbers, index=column.index)
    pairs = zip(column.tolist(), numbers.tolist(), strict=True)
    return relabelled(column, {old: number_text(new) for old, new in pairs if not np.isnan(new)})


def _checked_targets(name: str, values: Mapping[str, str], encoder: Encoder) -> Mapping[str, str]:
    if name not in encoder.levels:
        return values
    known = {level_key(level) for level in encoder.levels[name]}
    if unknown := [value for value in values.values() if value and level_key(value) not in known]:
        raise InputError(
            f"The model has no value {quoted_list(unknown)} in {quoted(name)}. "
            f"It knows {quoted_list(encoder.levels[name], 12)}.",
            fields=("recode",),
        )
    return values


def _recoded(column: pd.Series, values: Mapping[str, str]) -> pd.Series:
    levels = levels_of(column)[1]
    numbers = as_numbers(pd.Series(pd.Categorical(levels, levels)))
    named = {level_key(old) for old in values}
    by_range: dict[str, str] = {}
    for old, new in values.items():
        for at in span.holds(numbers).nonzero()[0] if (span := parse_range(old)) else ():
            if level_key(levels[at]) not in named:
                by_range.setdefault(levels[at], new)
    return relabelled(column, by_range | dict(values))
