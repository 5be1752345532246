"""The patients that a view is about: the run's own, an uploaded table's, or one typed into a form."""

from dataclasses import dataclass
from functools import partial

import pandas as pd
import streamlit as st

from pages.ui.cohort_questions import remembered, short_digest
from pages.ui.matching import matched_table
from pages.ui.session import Workspace
from pages.ui.text import literal
from survcore.data.encoding import Column
from survcore.data.new_patients import read_new_patients
from survcore.errors import InputError
from survcore.explain.labels import patient_labels
from survcore.explain.patient import described_values, typical_patient, value_text
from survcore.models.fitted import FittedModel
from survcore.runs.result import Result

MOST_LISTED = 1000
# Narrow enough for Streamlit to drop the − and + buttons, which would hide the digits in a small cell.
NUMBER_WIDTH = 118


@dataclass(frozen=True, eq=False)
class Patients:
    """`key` names the model and the table, for caches and for choices that quote a patient."""

    frame: pd.DataFrame
    labels: pd.Index
    key: str

    def rows(self, labels: list[str]) -> pd.DataFrame:
        if unknown := [label for label in labels if label not in self.labels]:
            raise InputError(f"There is no patient {unknown[0]} in this table. Pick one from the list.")
        return self.frame.iloc[self.labels.get_indexer(labels)]

    def menu(self) -> dict[str, object]:
        """Options for a select box. A long table's later patients are typed."""
        return {"options": self.labels[:MOST_LISTED].tolist(), "accept_new_options": len(self.labels) > MOST_LISTED}


def training_patients(ws: Workspace, result: Result, model_key: str) -> Patients:
    cohort = result.cohort
    labels = ws.cached(("labels", ws.run_id), lambda: patient_labels(cohort.ids, named=bool(cohort.spec.id)))
    return Patients(cohort.predictors, labels, model_key)


def new_patients(ws: Workspace, model: FittedModel, model_key: str) -> Patients | None:
    """An uploaded table, which all pages share; None until there is one."""
    if (table := matched_table(ws, "patients", "Upload the new patients", model)) is None:
        return None
    key = f"patients.{model_key}.{short_digest(table.digest + table.options.model_dump_json())}"

    def read() -> Patients:
        frame = read_new_patients(table, model.spec, model.encoder, table.options)
        named = frame.columns[0] not in model.encoder.inputs
        return Patients(frame, patient_labels(frame.iloc[:, 0] if named else table.frame.index, named), key)

    return remembered(ws, key, read)


def pick_patient(ws: Workspace, patients: Patients) -> tuple[pd.DataFrame, str]:
    """One row, and its label."""
    help = "Pick from the list, or type an ID."
    key, first = f"{patients.key}.one", patients.labels[0]
    label = ws.widget(st.selectbox, "Patient", key=key, default=first, help=help, width=280, **patients.menu()) or first
    return patients.rows([label]), label


def value_input(ws: Workspace, column: Column, label: str, key: str, default: object) -> float | str | None:
    """A box for one column's value. Left empty it gives None, which the model imputes."""
    ask = partial(ws.widget, label=literal(label), key=key, default=default, placeholder="Not known")
    if column.kind == "category":
        help = "Clear the box if it is not known: the model then takes the commonest level."
        level: str | None = ask(st.selectbox, options=column.levels, index=None, help=help)
        return level
    help = f"From {value_text(column.low)} to {value_text(column.high)} in training. Empty it if it is not known."
    number: float | None = ask(st.number_input, value=None, step=1.0, format="%g", help=help, width=NUMBER_WIDTH)
    return number


def patient_form(ws: Workspace, model: FittedModel, model_key: str) -> pd.DataFrame:
    """It starts at the typical patient, and marks each value that is imputed or outside the training range."""
    grid, columns = st.grid(4, min_column_width=125, gap="xsmall"), model.encoder.columns
    cells, values = [grid.container(gap="xxsmall") for _ in columns], {}
    for place, (column, cell) in enumerate(zip(columns, cells, strict=True)):
        with cell:
            values[column.name] = value_input(ws, column, column.name, f"{model_key}.form.{place}", column.typical)
    patient = typical_patient(model, values)
    for column, cell, note in zip(columns, cells, described_values(model, patient, list(values))["note"], strict=True):
        if note:
            words = f"Imputed as {literal(value_text(column.typical))}" if note == "imputed" else "Out of range"
            cell.markdown(f":orange[:small[{words}]]")
    return patient
