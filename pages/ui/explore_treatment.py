"""Which option the model favours for whom, and whether held-out patients bear that out."""

from functools import partial

import streamlit as st

from pages.ui.cohort_questions import remembered, short_digest
from pages.ui.explore import Subject
from pages.ui.findings import download
from pages.ui.model_source import time_input
from pages.ui.patients import Patients
from pages.ui.text import literal
from pages.ui.views import side_by_side
from survcore.explain.treatment import Treatment, contrast_figure, treatment_contrast, treatment_options
from survcore.explain.treatment_evidence import treatment_evidence
from survcore.export.tables import csv_bytes


def _choose_treatment(subject: Subject, patients: Patients) -> tuple[Treatment, bool]:
    """With whether it was randomised. The page stops until the user has said both."""
    ws = subject.ws
    options = ws.cached(("treatments", patients.key), lambda: treatment_options(subject.model, patients.frame))
    if not options:
        st.info(
            "None of the model’s columns has the few values of a treatment. Add one as a predictor, and train again."
        )
        st.stop()
    menu = partial(ws.widget, st.selectbox, width=220)
    with st.container(horizontal=True):
        help = "The predictor that says which treatment a patient was given, at time zero."
        key = f"{subject.key}.treatment"
        if not (
            column := menu("Treatment column", key=key, default=None, options=list(options), index=None, help=help)
        ):
            st.stop()
        key, values = f"{key}.{short_digest(column)}", options[column]
        option = menu("Option", key=f"{key}.option", default=values[1], options=values, help="The treatment to judge.")
        others = [value for value in values if value != option]
        help = "What it is compared with, such as usual care."
        comparator = menu("Compared with", key=f"{key}.comparator", default=others[0], options=others, help=help)
        randomised = ws.widget(
            st.radio,
            "Was it randomised?",
            key=f"{key}.randomised",
            default=None,
            options=["Yes", "No, or not sure"],
            horizontal=True,
            help="Only if chance decided who got which option can a difference be put down to the treatment.",
        )
    if randomised is None:
        st.info("Say whether treatment was randomised. That decides what the result can mean.", icon=":material/help:")
        st.stop()
    return Treatment(column, option, comparator), randomised == "Yes"


def show_treatment(subject: Subject) -> None:
    ws, model, result, patients = subject.ws, subject.model, subject.result, subject.patients()
    treatment, randomised = _choose_treatment(subject, patients)
    figures = []
    if result and result.held_out:
        judge = partial(treatment_evidence, result, treatment, model.name)
        evidence = remembered(ws, ("evidence", subject.key, treatment), judge)
        st.container(border=True, key="treatment-verdict").markdown(literal(evidence.verdict(randomised)))
        figures = ws.cached(
            ("arms", subject.key, treatment), lambda: [evidence.followed_figure(), *evidence.arm_figures()]
        )
    else:
        st.info(
            "There are no held-out patients here, so these predictions are untested."
            + ("" if randomised else " Without randomisation they are associations, and no ground for a choice.")
        )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        horizon = time_input(ws, model, subject.key)
        contrast = ws.cached(
            (patients.key, treatment, horizon), lambda: treatment_contrast(model, patients.frame, treatment, horizon)
        )
        table = contrast.set_axis(patients.labels.rename("patient")).reset_index()
        help = "Each patient’s log hazard ratio, risk with either option, and the difference."
        download("Each patient (CSV)", lambda: csv_bytes(table), "treatment.csv", help)
    side_by_side([contrast_figure(model, contrast, treatment, horizon), *figures], "treatment")
