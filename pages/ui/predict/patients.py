"""The patients that a view is about: the run's own, or an uploaded table's."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from pages.ui.choices import Choice
from pages.ui.inputs import ask
from pages.ui.predict.matching import matched_table
from pages.ui.workspace import Workspace
from survcore.data.new_patients import read_new_patients
from survcore.errors import InputError
from survcore.explain.labels import patient_labels
from survcore.models.fitted import FittedModel
from survcore.runs.result import Result
from survcore.tables.reading import Table

MOST_LISTED = 1000


@dataclass(frozen=True, eq=False)
class PatientList:
    """Rows with a label each, and the choice of one of them."""

    frame: pd.DataFrame
    labels: pd.Index
    picked: Choice[str]

    def rows(self, labels: list[str]) -> pd.DataFrame:
        if unknown := [label for label in labels if label not in self.labels]:
            raise InputError(f"There is no patient {unknown[0]} in this table. Pick one from the list.")
        return self.frame.iloc[self.labels.get_indexer(labels)]

    def menu(self) -> dict[str, Any]:
        """Options for a select box. A long table's later patients are typed."""
        return {"options": self.labels[:MOST_LISTED].tolist(), "accept_new_options": len(self.labels) > MOST_LISTED}


def training_patients(ws: Workspace, result: Result, run_id: str) -> PatientList:
    cohort = result.cohort
    labels = ws.computed(patient_labels, cohort.ids, named=bool(cohort.spec.id))
    return PatientList(cohort.predictors, labels, ws.state.model.patient[run_id])


def _read(table: Table, model: FittedModel) -> tuple[pd.DataFrame, pd.Index]:
    frame = read_new_patients(table, model.spec, model.encoder, table.options)
    named = frame.columns[0] not in model.encoder.inputs
    return frame, patient_labels(frame.iloc[:, 0] if named else table.frame.index, named)


def new_patients(ws: Workspace, model: FittedModel) -> PatientList | None:
    """An uploaded table, which all pages share; None until there is one."""
    state = ws.state.predict.table
    table = matched_table(ws, state, "Upload the new patients", model)
    return PatientList(*ws.computed(_read, table, model), state.one) if table else None


def pick_patient(patients: PatientList) -> tuple[pd.DataFrame, str]:
    """One row, and its label."""
    first, help = patients.labels[0], "Pick from the list, or type an ID."
    label = ask(st.selectbox, "Patient", patients.picked, first, help=help, width=280, **patients.menu()) or first
    return patients.rows([label]), label
