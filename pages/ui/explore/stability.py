"""How much the risks would change with another sample of patients. It takes 30 fits, so it waits to be asked."""

import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.explore.subject import Subject
from survcore.runs.instability import REFITS, instability_figure, refitted_prediction
from survcore.runs.result import Result


def show_stability(result: Result, subject: Subject) -> None:
    """Each refit is kept, so a click elsewhere stops the work and coming back resumes it."""
    name = subject.model.name
    asked = subject.state.stability[name]
    if not asked.get(False):
        st.caption(
            f"This trains the model again on {REFITS} resamples of the cohort, and shows how far each patient’s risk "
            "moves (Riley and Collins 2023). It takes about five times as long as the run did."
        )
        st.button("Work it out", type="primary", on_click=asked.set, args=(True,))
        return
    horizon, bar, refitted = subject.horizon_input(), st.empty(), []
    for number in range(REFITS):
        bar.progress(number / REFITS, f"Resample {number + 1} of {REFITS}")
        refitted.append(subject.ws.computed(refitted_prediction, result, name, number))
    bar.empty()
    show_figure(instability_figure(result, name, horizon, refitted), "stability")
