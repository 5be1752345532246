"""One patient: their outlook, what a change would show, and why."""

import pandas as pd
import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.downloads import download, download_table
from pages.ui.frame import page, stop
from pages.ui.inputs import ask
from pages.ui.model.source import ChosenModel, model_input, time_input
from pages.ui.patient.form import patient_form, value_input
from pages.ui.patient.state import FormState
from pages.ui.predict.patients import new_patients, pick_patient, training_patients
from pages.ui.text import literal
from pages.ui.views import show_open_tab, side_by_side
from pages.ui.workspace import Workspace
from survcore.explain.contributions import contributions, contributions_figure
from survcore.explain.patient import NOT_A_DEVICE, another_value, column_of, is_wide, outlook
from survcore.explain.patient_curves import outlook_figures, what_if_figure
from survcore.models.fitted import FittedModel
from survcore.report.patient_summary import patient_summary

FORM, COHORT, TABLE = "Type the values", "Pick from the cohort", "Pick from another table"


def choose_patient(ws: Workspace, chosen: ChosenModel, form: FormState) -> tuple[pd.DataFrame, str]:
    model, result = chosen.model, chosen.result
    ways = [way for way, offered in ((FORM, not is_wide(model)), (COHORT, result), (TABLE, True)) if offered]
    help = "The form starts at the typical patient. With very many columns there is no form: pick a row instead."
    way = ask(st.selectbox, "Where the values come from", ws.state.patient.way, ways[0], options=ways, help=help)
    if way == FORM:
        return patient_form(form.typed, model), "Patient summary"
    if result and way == COHORT:
        st.caption("The model was trained on these patients, so it may fit them better than it would someone new.")
        return pick_patient(training_patients(ws, result, chosen.source))
    return pick_patient(new_patients(ws, model) or stop())


def show_outlook(model: FittedModel, patient: pd.DataFrame, horizon: float) -> None:
    found = outlook(model, patient, horizon)
    st.markdown(f"**{literal(found.words)}**")
    with st.container(horizontal=True, gap="medium"):
        for label, value, help in found.headlines():
            st.metric(label, literal(value), help=literal(help), width="content")
    st.caption(literal(found.uncertainty))
    side_by_side(outlook_figures(model, patient, horizon), "outlook")


def show_what_if(form: FormState, model: FittedModel, patient: pd.DataFrame, horizon: float) -> None:
    names, help = model.encoder.inputs.tolist(), "Every other value stays as it is."
    name = ask(st.selectbox, "Change", form.change, names[0], options=names, help=help, width=280)

    @st.fragment  # A new value redraws this alone, without the form or a menu of thousands of columns.
    def show_change() -> None:
        with st.container(width=280):
            value = value_input(form.changed_to, column_of(model, name), "To", another_value(model, patient, name))
        show_figure(what_if_figure(model, patient, {name: value}, horizon), "what-if")

    show_change()


def show_why(model: FittedModel, patient: pd.DataFrame) -> None:
    shares = contributions(model, patient)
    if not shares.any():
        st.info("This is the typical patient, with whom others are compared. Change a value above to see its share.")
        return
    show_figure(contributions_figure(model, patient, shares), "why")
    table = shares.rename_axis("column").reset_index()
    download_table("Every column’s share", table, "contributions.csv", "On the log-hazard scale.")


with page("Patient", NOT_A_DEVICE) as ws:
    chosen = model_input(ws)
    model, form = chosen.model, ws.state.patient.forms[chosen.source]
    grid = st.grid(3, min_column_width=300, gap=("small", "medium"))
    with grid.container(border=True):
        patient, label = choose_patient(ws, chosen, form)
        horizon = time_input(ws, model, chosen.source)
        help = "One page that opens in any browser, ready to print."
        download("Summary to print", lambda: patient_summary(model, patient, label, horizon), "patient.html", help)
    with grid.cell(column_span=2):
        warning = st.empty()  # Holds its place, so that the tabs are not drawn afresh when it comes or goes.
        if flags := model.encoder.flags(patient)[0]:
            warning.warning(literal(f"Take care. Values {flags}."), icon=":material/warning:")
        views = {
            "Outlook": lambda: show_outlook(model, patient, horizon),
            "What if": lambda: show_what_if(form, model, patient, horizon),
            "Why": lambda: show_why(model, patient),
        }
        show_open_tab(views, "patient/tab")
