"""Curves and a table of predictions for new patients."""

import pandas as pd
import streamlit as st

from pages.ui.downloads import download_table
from pages.ui.frame import page
from pages.ui.inputs import ask
from pages.ui.model.source import model_input, needed, with_time_unit
from pages.ui.predict.patients import PatientList, id_input, listed, uploaded_patients
from pages.ui.tables import MOST_SHOWN, show_table
from pages.ui.text import literal
from pages.ui.times import times_input
from pages.ui.views import side_by_side
from pages.ui.workspace import Workspace
from survcore.data.new_patients import NewPatients
from survcore.evaluation.horizon import time_in_words
from survcore.explain.labels import labels_of
from survcore.explain.patient_curves import curve_kinds, patient_curves_figure
from survcore.explain.predictions import headings, prediction_table
from survcore.explain.wording import caveat_note
from survcore.messages import counted
from survcore.models.fitted import FittedModel


def show_needs(model: FittedModel) -> None:
    st.caption(literal(f"One row for each patient, in any order of columns: {needed(model)}. No outcome is needed."))
    empty = pd.DataFrame(
        columns=[model.spec.id or "Patient ID", *filter(None, [model.spec.entry]), *model.encoder.inputs]
    )
    download_table("An empty table to fill in", empty, "new-patients.csv", type="tertiary")


def show_predictions(ws: Workspace, model: FittedModel, source: str, patients: NewPatients) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        times = times_input(ws.state.predict.times[source], model.horizon, model.last_time, model.spec.time_unit)
        id_input(ws, patients)
        help = "Add the limits within which each true risk likely lies."
        interval = bool(model.uncertainty) and ask(
            st.toggle, "95% intervals", ws.state.predict.interval, False, help=help
        )
        table = ws.computed(prediction_table, model, patients, times, after_entry=True, interval=interval)
        download_table("Download predictions", table, "predictions.csv", type="primary")
    labels = ws.computed(labels_of, patients)
    if len(flagged := (table["flags"] != "").to_numpy().nonzero()[0]):
        first = f"{labels[flagged[0]]} ({table['flags'].iloc[flagged[0]]})"
        message = f"{counted(len(flagged), 'row')} flagged for missing or unfamiliar values. The first is {first}."
        st.warning(literal(message), icon=":material/warning:")
    shown = pd.DataFrame({"Patient": labels[:MOST_SHOWN]})
    for column, heading in headings(model, times, interval).items():
        shown[heading] = table[column].iloc[:MOST_SHOWN].map("{:.1%}".format, na_action="ignore")
    if groups := model.risk_groups:
        shown[f"Risk group at {time_in_words(groups.horizon, model.spec.time_unit)}"] = table["risk_group"]
    show_table(shown.assign(Flags=table["flags"]), height=min(280, 38 + 35 * len(shown)))
    more = f"The first {MOST_SHOWN:,} are shown. " if len(table) > MOST_SHOWN else ""
    score = "The download adds “risk”, a score (the log-risk) and not a chance: higher is worse."
    st.caption(literal(f"{more}{score} {caveat_note(model)}"))


def show_curves(ws: Workspace, model: FittedModel, patients: PatientList) -> None:
    chosen = ask(
        st.multiselect,
        "Draw curves for",
        ws.state.predict.table.curves,
        patients.labels[:3].tolist(),
        max_selections=8,
        select_all=False,
        help="Pick or type up to eight patients. The Patient page explains one at a time.",
        **patients.menu(),
    )
    if chosen:
        rows = patients.rows(chosen)
        side_by_side([patient_curves_figure(model, rows, chosen, kind) for kind in curve_kinds(model)], "new")


with page("Predict", "Risks for new patients, from the model just trained or from a model file.") as ws:
    st.subheader("1. The model", anchor=False)
    chosen = model_input(ws)
    model = with_time_unit(ws, chosen)
    st.subheader("2. The patients", anchor=False)
    if patients := uploaded_patients(ws, model):
        st.subheader("3. Predictions", anchor=False)
        show_predictions(ws, model, chosen.source, patients)
        show_curves(ws, model, listed(ws, model, patients))
    else:
        show_needs(model)
