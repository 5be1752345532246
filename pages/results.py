"""How well the model does on patients it never saw."""

import numpy as np
import streamlit as st

from pages.ui.downloads import Offer, download
from pages.ui.frame import page, require_result
from pages.ui.inputs import ask
from pages.ui.model.source import time_input
from pages.ui.results.findings import FindingsView, more_downloads, report_download
from pages.ui.results.ratios import chosen_ratios
from pages.ui.results.risk_groups import chosen_cuts, cuts_input
from pages.ui.results.state import ResultsState
from pages.ui.text import literal
from pages.ui.views import side_by_side
from pages.ui.workspace import Workspace
from survcore.data.entry import patients_of
from survcore.explain.patient_curves import curve_kinds, patient_curves_figure
from survcore.explain.typical_patients import typical_patients
from survcore.export.model_file import model_bytes
from survcore.models.registry import YARDSTICK
from survcore.report.calculator import calculator_html, why_no_calculator
from survcore.report.findings import Findings, findings_of
from survcore.runs.result import Result

MOST_LISTED = 1000


def show_patient_curves(ws: Workspace, state: ResultsState, result: Result) -> None:
    cohort = result.cohort
    chosen = ask(
        st.multiselect,
        "Patients, by ID" if cohort.spec.id else "Patients, by row of the table",
        state.patients,
        ws.computed(typical_patients, result.model, cohort, MOST_LISTED),
        options=cohort.ids[:MOST_LISTED].tolist(),
        accept_new_options=len(cohort) > MOST_LISTED,
        max_selections=8,
        select_all=False,
        help="Pick or type. These curves come from the final model, which was fitted on these patients too.",
    )
    found = {name: rows[0] for name in chosen if len(rows := np.flatnonzero(cohort.ids == name))}
    if unknown := [name for name in chosen if name not in found]:
        st.warning(literal(f"There is no patient {', '.join(unknown)} in this cohort."))
    if found:
        patients = patients_of(cohort).iloc[list(found.values())]
        labels = [name if cohort.spec.id else f"Row {name}" for name in found]
        figures = [patient_curves_figure(result.model, patients, labels, kind) for kind in curve_kinds(result.model)]
        side_by_side(figures, "patients")


def show_downloads(result: Result, findings: Findings) -> None:
    report_download(findings)
    if not why_no_calculator(result.model):
        help = "One file that gives this model’s risks in any browser, on a phone too. It holds no patient rows."
        download("Calculator", lambda: calculator_html(findings.model), "calculator.html", help)
    help = "The trained model, to predict for new patients or to send to another hospital. It holds no patient rows."
    download("Model", lambda: model_bytes(findings.model), "model.survcore", help)
    offers = {}
    if (beside := result.models[YARDSTICK]) is not result.model:
        if not why_no_calculator(beside):
            offers["Cox calculator"] = Offer(lambda: calculator_html(findings.models[YARDSTICK]), "cox-calculator.html")
        offers["Cox model"] = Offer(lambda: model_bytes(findings.models[YARDSTICK]), "cox.survcore")
    more_downloads(findings, offers)


with page("Results", "How well the model does on patients it never saw.") as ws:
    run, result = require_result(ws)
    state, model = ws.state.results[run.id], result.model
    st.caption(f"**{literal(run.record().title)}**")
    top, controls = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with controls:
        horizon = model.horizon
        if result.held_out:
            horizon = time_input(ws, model, run.id)
    cuts = chosen_cuts(ws, run.id, result)
    findings = ws.computed(findings_of, result, horizon, *chosen_ratios(state.ratios, result), cuts)
    view = FindingsView(ws, state, findings)
    with top:
        view.verdict()
    with controls:
        show_downloads(result, findings)
        if st.button("Look at one patient", type="primary", icon=":material/arrow_forward:"):
            st.switch_page("pages/patient.py")
    view.tabs(
        {"Patient curves": lambda: show_patient_curves(ws, state, result)}, lambda: cuts_input(ws, run.id, result)
    )
