"""One patient: their outlook, what a change would show, and why."""

import pandas as pd
import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.cohort_questions import short_digest
from pages.ui.findings import download
from pages.ui.model_source import model_input, run_of, time_input
from pages.ui.patients import new_patients, patient_form, pick_patient, training_patients, value_input
from pages.ui.session import Workspace, page
from pages.ui.text import literal
from pages.ui.views import show_open_tab, side_by_side
from survcore.explain.contributions import contributions, contributions_figure
from survcore.explain.patient import NOT_A_DEVICE, another_value, column_of, is_wide, outlook
from survcore.explain.patient_curves import outlook_figures, what_if_figure
from survcore.export.tables import csv_bytes
from survcore.models.fitted import FittedModel
from survcore.report.patient_summary import patient_summary

FORM, COHORT, TABLE = "Type the values", "Pick from the cohort", "Pick from another table"


def choose_patient(ws: Workspace, model: FittedModel, key: str) -> tuple[pd.DataFrame, str]:
    result = run_of(ws, model)
    ways = [way for way, offered in ((FORM, not is_wide(model)), (COHORT, result), (TABLE, True)) if offered]
    help = "The form starts at the typical patient. With very many columns there is no form: pick a row instead."
    way = ws.widget(
        st.selectbox, "Where the values come from", key="patient.way", default=ways[0], options=ways, help=help
    )
    if way == FORM:
        return patient_form(ws, model, key), "Patient summary"
    if result and way == COHORT:
        st.caption("The model was trained on these patients, so it may fit them better than it would someone new.")
        return pick_patient(ws, training_patients(ws, result, key))
    return pick_patient(ws, new_patients(ws, model, key) or st.stop())


def show_outlook(model: FittedModel, patient: pd.DataFrame, horizon: float) -> None:
    found = outlook(model, patient, horizon)
    st.markdown(f"**{literal(found.words)}**")
    with st.container(horizontal=True, gap="medium"):
        for label, value, help in found.headlines():
            st.metric(label, literal(value), help=literal(help), width="content")
    st.caption(literal(found.uncertainty))
    side_by_side(outlook_figures(model, patient, horizon), "outlook")


def show_what_if(ws: Workspace, model: FittedModel, key: str, patient: pd.DataFrame, horizon: float) -> None:
    names, help = model.encoder.inputs.tolist(), "Every other value stays as it is."
    name = ws.widget(st.selectbox, "Change", key=f"{key}.change", default=names[0], options=names, help=help, width=280)

    @st.fragment  # A new value redraws this alone, without the form or a menu of thousands of columns.
    def show_change() -> None:
        value_key, start = f"{key}.change.{short_digest(name)}", another_value(model, patient, name)
        with st.container(width=280):
            value = value_input(ws, column_of(model, name), "To", value_key, start)
        show_figure(what_if_figure(model, patient, {name: value}, horizon), "what-if")

    show_change()


def show_why(model: FittedModel, patient: pd.DataFrame) -> None:
    shares = contributions(model, patient)
    if not shares.any():
        st.info("This is the typical patient, with whom others are compared. Change a value above to see its share.")
        return
    show_figure(contributions_figure(model, patient, shares), "why")
    table = shares.rename_axis("column").reset_index()
    download("Every column’s share", lambda: csv_bytes(table), "contributions.csv", "On the log-hazard scale.")


with page("Patient", NOT_A_DEVICE) as ws:
    model, key = model_input(ws)
    grid = st.grid(3, min_column_width=300, gap=("small", "medium"))
    with grid.container(border=True):
        patient, label = choose_patient(ws, model, key)
        horizon = time_input(ws, model, key)
        help = "One page that opens in any browser, ready to print."
        download("Summary to print", lambda: patient_summary(model, patient, label, horizon), "patient.html", help)
    with grid.cell(column_span=2):
        warning = st.empty()  # Holds its place, so that the tabs are not drawn afresh when it comes or goes.
        if flags := model.encoder.flags(patient)[0]:
            warning.warning(literal(f"Take care. Values {flags}."), icon=":material/warning:")
        views = {
            "Outlook": lambda: show_outlook(model, patient, horizon),
            "What if": lambda: show_what_if(ws, model, key, patient, horizon),
            "Why": lambda: show_why(model, patient),
        }
        show_open_tab(views, "patient/tab")
