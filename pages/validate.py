"""Judge a finished model on another hospital's patients."""

import streamlit as st

from pages.ui.cohort_outcome import outcome_input
from pages.ui.cohort_questions import answered, remembered, short_digest
from pages.ui.findings import FindingsView, download, show_report_downloads
from pages.ui.matching import matched_table
from pages.ui.model_source import model_input
from pages.ui.session import Workspace, page
from pages.ui.text import literal
from pages.ui.times import horizon_input
from survcore.data.cohort import Cohort
from survcore.data.new_patients import external_cohort
from survcore.data.spec import CohortSpec
from survcore.evaluation.external import describe_outcome, external_horizon, in_model_unit, time_scale_doubt
from survcore.export.model_file import model_bytes
from survcore.messages import listing
from survcore.models.fitted import FittedModel
from survcore.report.findings import external_findings

RECALIBRATIONS = {"": "No", "baseline": "Overall level only", "slope": "Level and spread"}


def confirmed_cohort(ws: Workspace, model: FittedModel, model_key: str) -> tuple[Cohort, str] | None:
    """The table's patients in the model's time unit and a key for them, once the user has confirmed the outcome."""
    table = matched_table(ws, "validate.table", "Upload your patients, with their outcomes", model)
    if table is None:
        needs = "Each patient needs a follow-up time and a status, in any unit and coding, and the model’s columns"
        st.caption(literal(f"{needs}: {listing(model.encoder.inputs, 12)}."))
        return None
    base = model.spec.for_another_table().but(reading=table.options)
    if not (spec := outcome_input(ws, f"validate.table.{model_key}", table, base)):
        return None

    def build(spec: CohortSpec) -> tuple[Cohort, str]:
        key = short_digest(model_key + table.digest + spec.model_dump_json())
        return remembered(ws, ("external", key), lambda: external_cohort(table, spec, model.encoder)), key

    if not (built := answered(ws, "validate.table", spec, build)):
        return None
    as_read, key = built
    cohort = in_model_unit(model, as_read)
    st.markdown("  \n".join(map(literal, describe_outcome(model, as_read))))
    if doubt := time_scale_doubt(model, cohort):
        st.warning(literal(doubt), icon=":material/warning:")
    help = "A wrong unit or a reversed event coding would make every figure wrong, and only you can tell."
    label = "The time unit and the event are right"
    confirmed = ws.widget(st.checkbox, label, key=f"validate.table.confirmed.{key}", default=False, help=help)
    return (cohort, key) if confirmed else None


def show_validation(ws: Workspace, model: FittedModel, cohort: Cohort, cohort_key: str) -> None:
    key = f"validate.table.{cohort_key}"
    top, choices = st.container(), st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    with choices:
        last = min(model.last_time, cohort.outcome.time.max())
        horizon = horizon_input(ws, f"{key}.horizon", external_horizon(model, cohort), last, cohort.spec.time_unit)
        recalibration = ws.widget(
            st.radio,
            "Recalibrate for these patients",
            key=f"{key}.recalibration",
            default="",
            options=list(RECALIBRATIONS),
            format_func=RECALIBRATIONS.get,
            horizontal=True,
            help="Makes a new model that ranks patients in the same order, but whose risks suit this table. The level "
            "corrects risks that are too high or low; the spread, risks that are too extreme or too alike.",
        )
    source = ("external findings", cohort_key, horizon, recalibration)
    findings = ws.cached(source, lambda: external_findings(model, cohort, horizon, recalibration))
    view = FindingsView(ws, key, source, findings)
    with top:
        view.verdict()
    if effect := findings.recalibration_effect:
        st.info(literal(f"{effect} The verdict and the plots are of the original model."), icon=":material/tune:")
    with st.container(horizontal=True):
        if recalibrated := findings.recalibrated:
            help = "A new model file; the original is unchanged. The Measures tab compares the two."
            download("Recalibrated model", lambda: model_bytes(recalibrated[0]), "recalibrated.survcore", help)
        show_report_downloads(findings)
    view.tabs({})


with page("Validate", "Test a model on patients from somewhere else, and adjust its risks for them.") as ws:
    st.subheader("1. The model", anchor=False)
    model, model_key = model_input(ws)
    st.subheader("2. The patients", anchor=False)
    if confirmed := confirmed_cohort(ws, model, model_key):
        st.subheader("3. How it did", anchor=False)
        show_validation(ws, model, *confirmed)
