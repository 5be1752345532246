"""One patient: their outlook, what a change would show, and why."""

from dataclasses import replace

import pandas as pd
import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.downloads import download, download_table
from pages.ui.frame import page, stop
from pages.ui.inputs import ask
from pages.ui.model.source import ChosenModel, model_input, time_input
from pages.ui.patient.banner import banner, show_risk
from pages.ui.patient.form import patient_form, value_input
from pages.ui.patient.state import FormState
from pages.ui.predict.patients import new_patients, pick_patient, training_patients
from pages.ui.text import literal
from pages.ui.views import show_open_tab, side_by_side
from pages.ui.workspace import Workspace
from survcore.explain.contributions import contributions, contributions_figure
from survcore.explain.patient import Outlook, cautions, durations, outlook
from survcore.explain.patient_curves import outlook_figures, what_if_figure
from survcore.explain.values import another_value, asked_columns, column_of, is_wide
from survcore.explain.wording import NOT_A_DEVICE
from survcore.models.fitted import FittedModel
from survcore.report.findings import findings_of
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


def judged(chosen: ChosenModel, horizon: float) -> FittedModel:
    """The model with its verdict, which a file holds already."""
    if not chosen.result:
        return chosen.model
    return replace(chosen.model, verdict=findings_of(chosen.result, horizon).models[chosen.model.name].verdict)


def show_outlook(model: FittedModel, patient: pd.DataFrame, found: Outlook) -> None:
    st.markdown(f"**{literal(found.words)}** {literal(found.group)}")
    st.caption(literal(found.uncertainty))
    side_by_side(outlook_figures(model, patient, found.horizon), "outlook")
    with st.container(horizontal=True, gap="medium"):
        for label, value, help in durations(model, found):
            st.metric(label, literal(value), help=literal(help), width="content")


def show_what_if(form: FormState, model: FittedModel, patient: pd.DataFrame, horizon: float) -> None:
    names, help = [column.name for column in asked_columns(model)], "Every other value stays as it is."
    menu = {"options": names, "format_func": model.spec.column_in_words, "help": help, "width": 280}
    name = ask(st.selectbox, "Change", form.change, names[0], **menu)

    @st.fragment  # A new value redraws this alone, without the form or a menu of thousands of columns.
    def show_change() -> None:
        with st.container(width=280):
            first = another_value(model, patient, name)
            value = value_input(form.changed_to, model, column_of(model, name), "To", first)
        show_figure(what_if_figure(model, patient, {name: value}, horizon), "what-if")

    show_change()


def show_why(model: FittedModel, patient: pd.DataFrame, horizon: float) -> None:
    shares = contributions(model, patient, horizon=horizon)
    if not shares.any():
        st.info("This is the typical patient, with whom others are compared. Change a value to see its share.")
        return
    show_figure(contributions_figure(model, patient, shares, horizon), "why")
    table = shares.rename_axis("column").reset_index()
    download_table("Every column’s share", table, "contributions.csv", "On the figure’s scale, with 1 for 100%.")


with page("Patient", NOT_A_DEVICE) as ws:
    chosen = model_input(ws)
    model, form = chosen.model, ws.state.patient.forms[chosen.source]
    top = banner()
    left, right = st.columns([2, 3], gap="medium")
    with left.container(border=True):
        patient, label = choose_patient(ws, chosen, form)
    with top.controls:
        horizon = time_input(ws, model, chosen.source)
        help = "One page that opens in any browser, ready to print."
        download(
            "Summary to print",
            lambda: patient_summary(judged(chosen, horizon), patient, label, horizon),
            "patient.html",
            help,
        )
    found = outlook(model, patient, horizon)
    show_risk(top, model, found, cautions(model, patient, horizon))
    with right:
        views = {
            "Outlook": lambda: show_outlook(model, patient, found),
            "What if": lambda: show_what_if(form, model, patient, horizon),
            "Why": lambda: show_why(model, patient, horizon),
        }
        show_open_tab(views, "patient/tab")
