"""Curves and a table of predictions for new patients."""

import pandas as pd
import streamlit as st

from pages.ui.model_source import model_input
from pages.ui.patients import Patients, new_patients
from pages.ui.session import Workspace, page
from pages.ui.text import literal
from pages.ui.times import times_input
from pages.ui.views import side_by_side
from survcore.evaluation.horizon import time_in_words
from survcore.explain.patient import caveat_note
from survcore.explain.patient_curves import patient_curves_figure
from survcore.explain.predictions import prediction_table
from survcore.export.tables import csv_bytes
from survcore.messages import counted, listing
from survcore.models.fitted import FittedModel

MOST_SHOWN = 1000


def show_needs(model: FittedModel) -> None:
    names = model.encoder.inputs
    st.caption(
        literal(f"One row for each patient, in any order of columns: {listing(names, 12)}. No outcome is needed.")
    )
    st.download_button(
        "An empty table to fill in",
        lambda: csv_bytes(pd.DataFrame(columns=[*([model.spec.id] if model.spec.id else []), *names])),
        "new-patients.csv",
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )


def show_predictions(ws: Workspace, model: FittedModel, key: str, patients: Patients) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        times = times_input(ws, f"{key}.times", model.horizon, model.last_time, model.spec.time_unit)
        table = ws.cached((patients.key, *times), lambda: prediction_table(model, patients.frame, times))
        looks = {"type": "primary", "on_click": "ignore", "icon": ":material/download:"}
        st.download_button("Download predictions", lambda: csv_bytes(table), "predictions.csv", **looks)  # type: ignore[arg-type]
    if len(flagged := (table["flags"] != "").to_numpy().nonzero()[0]):
        first = f"{patients.labels[flagged[0]]} ({table['flags'].iloc[flagged[0]]})"
        message = f"{counted(len(flagged), 'row')} flagged for missing or unfamiliar values. The first is {first}."
        st.warning(literal(message), icon=":material/warning:")
    shown = pd.DataFrame({"Patient": patients.labels[:MOST_SHOWN]})
    for label, time in times.items():
        heading = f"Survival at {time_in_words(time, model.spec.time_unit)}"
        shown[heading] = table[f"survival_at_{label}"].iloc[:MOST_SHOWN].map("{:.1%}".format)
    st.dataframe(shown.assign(Flags=table["flags"]), hide_index=True, height=min(280, 38 + 35 * len(shown)))
    more = f"The first {MOST_SHOWN:,} are shown. " if len(table) > MOST_SHOWN else ""
    score = "The download adds “risk”, a score (the log-risk) and not a chance: higher is worse."
    st.caption(literal(f"{more}{score} {caveat_note(model)}"))


def show_curves(ws: Workspace, model: FittedModel, patients: Patients) -> None:
    chosen = ws.widget(
        st.multiselect,
        "Draw curves for",
        key=f"{patients.key}.curves",
        default=patients.labels[:3].tolist(),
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
    model, key = model_input(ws)
    st.subheader("2. The patients", anchor=False)
    if patients := new_patients(ws, model, key):
        st.subheader("3. Predictions", anchor=False)
        show_predictions(ws, model, key, patients)
        show_curves(ws, model, patients)
    else:
        show_needs(model)
