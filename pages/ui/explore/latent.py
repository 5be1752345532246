"""The autoencoder's map of the patients."""

import pandas as pd
import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.downloads import download_table
from pages.ui.explore.subject import Subject
from pages.ui.inputs import ask
from pages.ui.predict.patients import PatientList, pick_patient
from survcore.explain.latent import (
    RISK,
    colouring,
    colourings,
    latent_codes,
    latent_figure,
    reconstruction_figure,
    selection_figure,
)


def _colour(subject: Subject, patients: PatientList) -> tuple[pd.Series, str]:
    model, cohort = subject.model, subject.result.cohort if subject.result else None
    menu = {"options": colourings(model, cohort), "format_func": model.spec.column_in_words, "width": 280}
    help = "What the colours of the map stand for."
    name = ask(st.selectbox, "Colour by", subject.state.colour, RISK, help=help, **menu)
    return subject.ws.computed(colouring, model, patients.frame, cohort, name)


def show_latent_space(subject: Subject) -> None:
    ws, model, patients = subject.ws, subject.model, subject.patients()
    codes = ws.computed(latent_codes, model, patients.frame)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        colour, note = _colour(subject, patients)
        table = codes.set_axis(patients.labels.rename("patient")).reset_index()
        download_table("Codes (CSV)", table, "codes.csv", "Each patient’s code and place on the map.")
    grid = st.grid(2, min_column_width=420, gap=("small", "large"))
    with grid.container():
        figure = latent_figure(codes, patients.labels, colour, note)
        selection = show_figure(figure, "latent", selectable=bool(subject.result))
    selected = selection.covers(codes["map_x"].to_numpy(), codes["map_y"].to_numpy(), patients.labels)
    if subject.result:
        with grid.container():
            if selected.any():
                outcome = subject.result.cohort.outcome
                show_figure(selection_figure(outcome, selected, model.spec), "chosen")
            else:
                st.info(
                    "Drag a box over some points on the map to see how those patients fared.",
                    icon=":material/select:",
                )
    rebuilt = st.expander("See how well one patient is rebuilt from their code", key="rebuilt", on_change="rerun")
    if rebuilt.open:
        with rebuilt:
            show_figure(reconstruction_figure(model, pick_patient(patients)[0]), "reconstruction")
