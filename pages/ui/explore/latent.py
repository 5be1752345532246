"""The autoencoder's map of the patients."""

import pandas as pd
import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.downloads import download_table
from pages.ui.explore.subject import Subject
from pages.ui.inputs import ask
from pages.ui.predict.patients import PatientList, pick_patient
from survcore.explain.latent import latent_codes, latent_figure, reconstruction_figure, selection_figure
from survcore.explain.patient import caveat_note, risk_by, risk_label

RISK, TIME, EVENT = "Predicted risk", "Survival time", "Event or not"
_FLATTERING = "The map was learnt from these patients’ outcomes, so it parts them better than it would new patients."


def _colour(subject: Subject, patients: PatientList) -> tuple[pd.Series, str]:
    """A value for each patient, and a note on it."""
    ws, model, cohort = subject.ws, subject.model, subject.result and subject.result.cohort
    columns = cohort.columns if cohort else patients.frame
    names = columns.columns if cohort else model.encoder.inputs
    options = list(dict.fromkeys([RISK, *([TIME, EVENT] if cohort else []), *names]))
    help = "What the colours of the map stand for."
    name = ask(st.selectbox, "Colour by", subject.state.colour, RISK, options=options, help=help, width=280)
    if name == RISK:
        risks = ws.computed(risk_by, model, patients.frame, model.horizon)
        risk = pd.Series(100 * risks, name=f"{risk_label(model, model.horizon)}, %")
        return risk, caveat_note(model)
    if cohort and name == TIME:
        note = f"{_FLATTERING} For a patient without the event, the time is that of the last contact."
        return pd.Series(cohort.outcome.time, name=model.spec.time_label), note
    if cohort and name == EVENT:
        return pd.Series(pd.Categorical.from_codes(cohort.outcome.event * 1, ["No event seen", "Event"])), _FLATTERING
    return columns[name], ""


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
