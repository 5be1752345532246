"""Curves and a table of predictions for new patients."""

import pandas as pd
import streamlit as st

from pages.ui.downloads import download_table
from pages.ui.frame import page
from pages.ui.inputs import ask
from pages.ui.model.source import model_input
from pages.ui.predict.patients import PatientList, new_patients
from pages.ui.tables import MOST_SHOWN, show_table
from pages.ui.text import literal
from pages.ui.times import times_input
from pages.ui.views import side_by_side
from pages.ui.workspace import Workspace
from survcore.evaluation.horizon import time_in_words
from survcore.explain.patient import caveat_note
from survcore.explain.patient_curves import patient_curves_figure
from survcore.explain.predictions import prediction_table
from survcore.messages import counted, listing
from survcore.models.fitted import FittedModel


def show_needs(model: FittedModel) -> None:
    names = model.encoder.inputs
    st.caption(
        literal(f"One row for each patient, in any order of columns: {listing(names, 12)}. No outcome is needed.")
    )
    empty = pd.DataFrame(columns=[*([model.spec.id] if model.spec.id else []), *names])
    download_table("An empty table to fill in", empty, "new-patients.csv", type="tertiary")


def show_predictions(ws: Workspace, model: FittedModel, source: str, patients: PatientList) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        times = times_input(ws.state.predict.times[source], model.horizon, model.last_time, model.spec.time_unit)
        table = ws.computed(prediction_table, model, patients.frame, times)
        download_table("Download predictions", table, "predictions.csv", type="primary")
    if len(flagged := (table["flags"] != "").to_numpy().nonzero()[0]):
        first = f"{patients.labels[flagged[0]]} ({table['flags'].iloc[flagged[0]]})"
        message = f"{counted(len(flagged), 'row')} flagged for missing or unfamiliar values. The first is {first}."
        st.warning(literal(message), icon=":material/warning:")
    shown = pd.DataFrame({"Patient": patients.labels[:MOST_SHOWN]})
    for label, time in times.items():
        heading = f"Survival at {time_in_words(time, model.spec.time_unit)}"
        shown[heading] = table[f"survival_at_{label}"].iloc[:MOST_SHOWN].map("{:.1%}".format)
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
        side_by_side(
            [patient_curves_figure(model, rows, chosen), patient_curves_figure(model, rows, chosen, "hazard")], "new"
        )


with page("Predict", "Survival for new patients, from the model just trained or from a model file.") as ws:
    st.subheader("1. The model", anchor=False)
    chosen = model_input(ws)
    model = chosen.model
    st.subheader("2. The patients", anchor=False)
    if patients := new_patients(ws, model):
        st.subheader("3. Predictions", anchor=False)
        show_predictions(ws, model, chosen.source, patients)
        show_curves(ws, model, patients)
    else:
        show_needs(model)
