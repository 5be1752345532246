"""Judge a finished model on another hospital's patients."""

import streamlit as st

from pages.ui.data.outcome import outcome_input
from pages.ui.data.upload import table_input
from pages.ui.downloads import download, name_downloads_after
from pages.ui.frame import page
from pages.ui.inputs import ask
from pages.ui.model.source import model_input, needed, with_time_unit
from pages.ui.predict.matching import matched, second_table_input
from pages.ui.results.findings import FindingsView, more_downloads, report_download
from pages.ui.text import literal, short_digest
from pages.ui.times import horizon_input
from pages.ui.validate.rivals import rivals_input
from pages.ui.validate.state import JudgingState
from pages.ui.workspace import Workspace
from survcore.data.cohort import Cohort
from survcore.data.matching.choices import Matching
from survcore.data.new_patients import external_cohort
from survcore.data.spec import CohortSpec
from survcore.evaluation.external import describe_outcome, external_horizon, in_model_unit, time_scale_doubt
from survcore.export.model_file import model_bytes
from survcore.models.fitted import FittedModel
from survcore.report.findings import external_findings
from survcore.runs.result import Result

RECALIBRATIONS = {"": "No", "baseline": "Overall level only", "slope": "Level and spread"}


def confirmed_cohort(ws: Workspace, state: JudgingState, model: FittedModel) -> Cohort | None:
    """The table's patients in the model's time unit, once the user has confirmed the outcome."""
    table = table_input(ws, ws.state.validate, "Upload your patients, with their outcomes", model.spec)
    if table is None:
        needs = "Each patient needs a follow-up time and a status, in any unit and coding, and the model’s columns"
        st.caption(literal(f"{needs}: {needed(model)}."))
        return None
    base = model.spec.for_another_table().but(reading=table.options)
    if second := second_table_input(ws, ws.state.validate, table, model):
        base = base.but(join_reading=second.options)
    if not (spec := outcome_input(ws, state.outcome, table, base)):
        return None

    def build(spec: CohortSpec, matching: Matching) -> Cohort:
        return ws.computed(external_cohort, table, spec, model.encoder, second, matching)

    as_read = matched(ws.state.validate, spec, build)
    if as_read is None:
        return None
    cohort = ws.computed(in_model_unit, model, as_read)
    st.markdown("  \n".join(map(literal, describe_outcome(model, as_read))))
    if doubt := time_scale_doubt(model, cohort):
        st.warning(literal(doubt), icon=":material/warning:")
    help = "A wrong unit or a reversed event coding would make every figure wrong, and only you can tell."
    label = "The time unit and the event are right"
    confirmed = state.confirmed[short_digest(table.digest + as_read.spec.model_dump_json() + model.spec.time_unit)]
    return cohort if ask(st.checkbox, label, confirmed, False, help=help) else None


def show_validation(
    ws: Workspace, state: JudgingState, model: FittedModel, cohort: Cohort, result: Result | None
) -> None:
    top, choices = st.container(), st.container(horizontal=True, vertical_alignment="bottom", gap="medium")
    with choices:
        last = min(model.last_time, cohort.outcome.time.max())
        horizon = horizon_input(state.horizon, external_horizon(model, cohort), last, cohort.spec.time_unit)
        recalibration = ask(
            st.radio,
            "Recalibrate for these patients",
            state.recalibration,
            "",
            options=list(RECALIBRATIONS),
            format_func=RECALIBRATIONS.get,
            horizontal=True,
            help="Makes a new model that ranks patients in the same order, but whose risks suit this table. The level "
            "corrects risks that are too high or low; the spread, risks that are too extreme or too alike.",
        )
        with st.popover("Compare with other models"):
            rivals = rivals_input(ws, state, model, cohort, result)
    findings = ws.computed(external_findings, model, cohort, horizon, recalibration, rivals)
    view = FindingsView(ws, state, findings)
    with top:
        view.verdict()
    if effect := findings.recalibration_effect:
        st.info(literal(f"{effect} The verdict and the plots are of the original model."), icon=":material/tune:")
    with st.container(horizontal=True):
        if recalibrated := findings.recalibrated:
            help = "A new model file; the original is unchanged. The Measures tab compares the two."
            download(
                "Recalibrated model",
                lambda: model_bytes(recalibrated[0]),
                "recalibrated.survcore",
                help,
            )
        report_download(findings)
        more_downloads(findings, {})
    view.tabs({})


with page("Validate", "Test a model on patients from somewhere else, and adjust its risks for them.") as ws:
    st.subheader("1. The model", anchor=False)
    chosen = model_input(ws)
    model = with_time_unit(ws, chosen)
    state = ws.state.validate.judging[chosen.source]
    st.subheader("2. The patients", anchor=False)
    if cohort := confirmed_cohort(ws, state, model):
        name_downloads_after(f"{cohort.name} with {chosen.title}")
        st.subheader("3. How it did", anchor=False)
        show_validation(ws, state, model, cohort, chosen.result)
