"""A patient's values: the model's predictors and, with late entry, the time of entry."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from survcore.data.encoding import Column
from survcore.data.new_patients import as_frame
from survcore.errors import InputError
from survcore.explain.wording import value_text
from survcore.figure import brief
from survcore.messages import quoted
from survcore.models.fitted import FittedModel
from survcore.tables.names import locate
from survcore.tables.values import level_key, with_columns

OnePatient: TypeAlias = pd.DataFrame | pd.Series | Mapping[str, Any]

MOST_FORM_COLUMNS = 100
_LONGEST_LABEL = 32


def is_wide(model: FittedModel) -> bool:
    """Whether there are too many columns to type in, or to shuffle one by one."""
    return len(model.encoder.inputs) > MOST_FORM_COLUMNS


def entry_column(model: FittedModel) -> Column | None:
    """With late entry, its column, with the training patients' earliest, latest and median entry."""
    if not (model.entries and model.spec.entry):
        return None
    low, typical, high = model.entries
    return Column(model.spec.entry, "number", (), low, high, typical)


def is_entry(model: FittedModel, column: Column) -> bool:
    """Whether this is the time of entry, which may be a predictor as well."""
    return bool(model.entries) and column.name == model.spec.entry


def input_label(model: FittedModel, column: Column) -> str:
    """What to write above the box for a column."""
    label = model.spec.column_in_words(column.name)
    return f"{label} at entry" if is_entry(model, column) and "entry" not in label.casefold() else label


def asked_columns(model: FittedModel) -> list[Column]:
    """All that is needed of a patient: any entry, then the predictors."""
    entry = entry_column(model)
    return (
        [entry, *model.encoder.columns] if entry and entry.name not in model.encoder.inputs else model.encoder.columns
    )


def column_of(model: FittedModel, name: str) -> Column:
    """One of `asked_columns`."""
    if name in model.encoder.inputs:
        column: Column = model.encoder.columns[model.encoder.inputs.get_loc(name)]
        return column
    if (entry := entry_column(model)) and entry.name == name:
        return entry
    raise InputError(f"The model has no column {quoted(name)}. Choose one of its predictors.")


def one_row(patient: OnePatient) -> pd.DataFrame:
    """As a frame, if it is exactly one patient."""
    if not isinstance(patient, pd.DataFrame):
        patient = as_frame(patient)
    if len(patient) != 1:
        raise InputError(f"This view is of one patient, but the table has {len(patient):,} rows. Pick one row.")
    return patient


def with_values(model: FittedModel, frame: pd.DataFrame, values: Mapping[str, Any]) -> pd.DataFrame:
    """`frame` with these of the model's columns replaced, each by one value or one a row. None is missing."""
    changed, columns = {}, [column_of(model, name) for name in values]
    for column, place in zip(columns, locate(frame.columns, list(values)), strict=True):
        kind = float if column.kind == "number" else object
        try:
            changed[frame.columns[place]] = np.full(len(frame), np.array(values[column.name], dtype=kind))
        except ValueError:
            raise InputError(f"Column {quoted(column.name)} takes one number, or one for each row.") from None
    return with_columns(frame, changed)


def described_values(model: FittedModel, patient: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """For each named column: its `label`, the patient's `value`, the `typical` one, and a `note` if it is unusual."""
    rows, own = [], model.replayed(patient).iloc[0]
    for name in names:
        column, note = column_of(model, name), ""
        value = own[name] if name in own else float(np.asarray(model.entry_of(patient)).item())
        if pd.isna(value):
            value, note = "missing", "imputed"
        elif column.kind == "category" and level_key(value_text(value)) not in map(level_key, column.levels):
            note = "new category, imputed"
        elif column.kind == "number" and not column.low <= float(value) <= column.high:
            note = "out of range"
        rows.append((name, model.spec.column_in_words(name), value_text(value), value_text(column.typical), note))
    return pd.DataFrame(rows, columns=["column", "label", "value", "typical", "note"])


def value_labels(model: FittedModel, patient: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Such as "Age (years) = 95 (out of range)"."""
    return [
        f"{brief(row.label, _LONGEST_LABEL)} = {row.value}" + (f" ({row.note})" if row.note else "")
        for row in described_values(model, patient, names).itertuples()
    ]


def another_value(model: FittedModel, patient: pd.DataFrame, name: str) -> float | str | None:
    """A first change to try: another level, or a number that the training patients reach."""
    column, own = column_of(model, name), described_values(model, patient, [name]).iloc[0]
    if own["value"] != own["typical"] and "imputed" not in own["note"]:
        return column.typical
    if column.kind == "category":
        return next((level for level in column.levels if level != column.typical), None)
    return column.high if column.high != column.typical else column.low
