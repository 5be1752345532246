"""Typing one patient's values."""

import pandas as pd
import streamlit as st

from pages.ui.inputs import ask, ask_number
from pages.ui.patient.state import Values
from pages.ui.text import literal
from survcore.data.encoding import Column
from survcore.explain.patient import described_values, typical_patient, value_text
from survcore.models.fitted import FittedModel


def value_input(values: Values, column: Column, label: str, default: object) -> float | str | None:
    """A box for one column's value. Left empty it gives None, which the model imputes."""
    if column.kind == "category":
        help = "Clear the box if it is not known: the model then takes the commonest level."
        level = default if isinstance(default, str) else None
        menu = {"options": column.levels, "index": None, "placeholder": "Not known"}
        return ask(st.selectbox, literal(label), values.levels[column.name], level, help=help, **menu)
    return ask_number(
        literal(label),
        values.numbers[column.name],
        float(default) if isinstance(default, float | int) else None,
        likely=(column.low, column.high),
        optional=True,
        placeholder="Not known",
        help=f"From {value_text(column.low)} to {value_text(column.high)} in training. Empty it if it is not known.",
    )


def patient_form(typed: Values, model: FittedModel) -> pd.DataFrame:
    """It starts at the typical patient, and marks each value that is imputed or outside the training range."""
    grid, columns = st.grid(4, min_column_width=125, gap="xsmall"), model.encoder.columns
    cells, values = [grid.container(gap="xxsmall") for _ in columns], {}
    for column, cell in zip(columns, cells, strict=True):
        with cell:
            values[column.name] = value_input(typed, column, column.name, column.typical)
    patient = typical_patient(model, values)
    for column, cell, note in zip(columns, cells, described_values(model, patient, list(values))["note"], strict=True):
        if note:
            words = f"Imputed as {literal(value_text(column.typical))}" if note == "imputed" else "Out of range"
            cell.markdown(f":orange[:small[{words}]]")
    return patient
