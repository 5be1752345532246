"""Which option the model favours for whom, and whether held-out patients bear that out."""

from typing import Any

import streamlit as st

from pages.ui.downloads import download_table
from pages.ui.explore.subject import Subject
from pages.ui.frame import stop
from pages.ui.inputs import ask
from pages.ui.predict.patients import PatientList
from pages.ui.text import literal
from pages.ui.views import side_by_side
from survcore.explain.treatment import Treatment, contrast_figure, treatment_contrast, treatment_options
from survcore.explain.treatment_evidence import arms_figure, treatment_evidence


def _choose_treatment(subject: Subject, patients: PatientList) -> tuple[Treatment, bool]:
    """With whether it was randomised. The page stops until the user has said both."""
    ws = subject.ws
    options = ws.computed(treatment_options, subject.model, patients.frame)
    if not options:
        st.info(
            "None of the model’s columns has the few values of a treatment. Add one as a predictor, and train again."
        )
        stop()
    with st.container(horizontal=True):
        help = "The predictor that says which treatment a patient was given, at time zero."
        looks: dict[str, Any] = {"options": list(options), "index": None, "width": 220}
        looks["format_func"] = subject.model.spec.column_in_words
        if not (column := ask(st.selectbox, "Treatment column", subject.state.treatment, None, help=help, **looks)):
            stop()
        state, values, help = subject.state.treatments[column], options[column], "The treatment to judge."
        option = ask(st.selectbox, "Option", state.option, values[1], options=values, help=help, width=220)
        others = [value for value in values if value != option]
        help = "What it is compared with, such as usual care."
        comparator = ask(
            st.selectbox, "Compared with", state.comparator, others[0], options=others, help=help, width=220
        )
        randomised = ask(
            st.radio,
            "Was it randomised?",
            state.randomised,
            None,
            index=None,
            options=["Yes", "No, or not sure"],
            horizontal=True,
            help="Only if chance decided who got which option can a difference be put down to the treatment.",
        )
    if randomised is None:
        st.info("Say whether treatment was randomised. That decides what the result can mean.", icon=":material/help:")
        stop()
    return Treatment(column, option, comparator), randomised == "Yes"


def show_treatment(subject: Subject) -> None:
    ws, model, result, patients = subject.ws, subject.model, subject.result, subject.patients()
    treatment, randomised = _choose_treatment(subject, patients)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        horizon = subject.horizon_input()
        contrast = ws.computed(treatment_contrast, model, patients.frame, treatment, horizon)
        table = contrast.set_axis(patients.labels.rename("patient")).reset_index()
        help = "Each patient’s risk with either option, the difference, and the option that this favours."
        download_table("Each patient (CSV)", table, "treatment.csv", help)
    figures = [contrast_figure(model, contrast, treatment, horizon)]
    if result:
        figures.append(ws.computed(arms_figure, result.cohort, treatment, horizon))
    if result and result.held_out:
        evidence = ws.computed(treatment_evidence, result, treatment, model.name, horizon)
        st.container(border=True, key="treatment-verdict").markdown(literal(evidence.verdict(randomised)))
        if evidence.divides_patients:
            figures += [*ws.computed(evidence.arm_figures), ws.computed(evidence.followed_figure)]
    else:
        st.info(
            "There are no held-out patients here, so these predictions are untested."
            + ("" if randomised else " Without randomisation they are associations, and no ground for a choice.")
        )
    side_by_side(figures, "treatment")
