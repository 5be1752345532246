"""Typing one patient's values."""

import pandas as pd
import streamlit as st

from pages.ui.inputs import ask, ask_number
from pages.ui.patient.state import Values
from pages.ui.text import literal
from survcore.data.encoding import Column
from survcore.explain.patient import typical_patient
from survcore.explain.values import asked_columns, described_values, input_label, is_entry
from survcore.explain.wording import range_words, value_text
from survcore.models.fitted import FittedModel


def value_input(values: Values, model: FittedModel, column: Column, label: str, default: object) -> float | str | None:
    """A box for one column's value. Left empty it gives None, which the model imputes; but an entry is never empty."""
    if column.kind == "category":
        level = default if isinstance(default, str) else None
        menu = {"options": column.levels, "index": None, "placeholder": "Not known"}
        return ask(st.selectbox, literal(label), values.levels[column.name], level, **menu)
    number = float(default) if isinstance(default, float | int) else None
    choice, likely = values.numbers[column.name], (column.low, column.high)
    if is_entry(model, column):
        help = "Risks are for a span after this entry, for a patient who is then still free of any event."
        return ask_number(literal(label), choice, number, limits=(0, float("inf")), likely=likely, help=help)
    return ask_number(literal(label), choice, number, likely=likely, optional=True, placeholder="Not known")


def patient_form(typed: Values, model: FittedModel) -> pd.DataFrame:
    """It starts at the typical patient. Each box always has one line below it, so a note there moves nothing."""
    grid, columns = st.grid(3, min_column_width=150, gap="xsmall"), asked_columns(model)
    cells, values = [grid.container(gap=None, vertical_alignment="bottom", height="stretch") for _ in columns], {}
    for column, cell in zip(columns, cells, strict=True):
        with cell:
            values[column.name] = value_input(typed, model, column, input_label(model, column), column.typical)
    patient = typical_patient(model, values)
    for column, cell, note in zip(columns, cells, described_values(model, patient, list(values))["note"], strict=True):
        cell.markdown(_hint(column, note))
    st.caption("Empty a box if its value is not known.")
    return patient


def _hint(column: Column, note: str) -> str:
    if note:
        words = f"Imputed as {literal(value_text(column.typical))}" if note == "imputed" else "Out of range"
        return f":orange[:small[{words}]]"
    return f":gray[:small[{range_words(column) if column.kind == 'number' else '&nbsp;'}]]"
