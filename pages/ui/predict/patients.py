"""The patients that a view is about: the run's own, or an uploaded table's."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from pages.ui.choices import Choice
from pages.ui.data.upload import table_input
from pages.ui.inputs import ask, ask_converted
from pages.ui.predict.matching import matched, second_table_input
from pages.ui.workspace import Workspace
from survcore.data import new_patients as data
from survcore.data.entry import patients_of, with_entry
from survcore.data.matching.choices import Matching
from survcore.data.new_patients import NewPatients
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.explain.labels import labels_of, patient_labels
from survcore.models.fitted import FittedModel
from survcore.runs.result import Result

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
    return PatientList(ws.computed(patients_of, cohort), labels, ws.state.model.patient[run_id])


def uploaded_patients(ws: Workspace, model: FittedModel) -> NewPatients | None:
    """An uploaded table, which all pages share; None until there is one that matches the model."""
    state = ws.state.predict.table
    if (table := table_input(ws, state, "Upload the new patients", model.spec)) is None:
        return None
    named, second = state.id.get(False), second_table_input(ws, state, table, model)

    def build(spec: CohortSpec, matching: Matching) -> NewPatients:
        if named is None or (named in table.frame and named not in matching.rename):
            matching = matching.but(id=named or "")
        return ws.computed(data.new_patients, table, spec, model.encoder, matching, table.options, second)

    return matched(state, model.spec.rewritten(date_order=None), build)


def id_input(ws: Workspace, patients: NewPatients) -> None:
    """Offered only where some other column could name the patients."""
    first = next(iter(patients.ids), None)
    if set(patients.spare) - {first}:
        looks: dict[str, Any] = {"index": None, "placeholder": "Their row numbers", "width": 200}
        ask(st.selectbox, "Name patients by", ws.state.predict.table.id, first, options=patients.spare, **looks)


def listed(ws: Workspace, model: FittedModel, patients: NewPatients) -> PatientList:
    frame = ws.computed(with_entry, patients.predictors, patients.entry, model.spec)
    return PatientList(frame, ws.computed(labels_of, patients), ws.state.predict.table.one)


def new_patients(ws: Workspace, model: FittedModel) -> PatientList | None:
    """The `uploaded_patients`, each with a label."""
    patients = uploaded_patients(ws, model)
    return None if patients is None else listed(ws, model, patients)


def pick_patient(patients: PatientList) -> tuple[pd.DataFrame, str]:
    """One row, and its label."""
    first, help = patients.labels[0], "Pick from the list, or type an ID."
    if patients.picked.get(first) not in patients.labels:
        patients.picked.clear()

    def known(label: str | None) -> str:
        patients.rows([label or first])
        return label or first

    looks = {"help": help, "width": 280, **patients.menu()}
    label = ask_converted(st.selectbox, "Patient", patients.picked, first, str, known, **looks)
    return patients.rows([label]), label
