"""Choose a model and its settings, and watch it learn."""

from typing import Literal

import streamlit as st

from pages.ui.data.cohort import ChosenCohort, cohort_to_train_on
from pages.ui.downloads import name_downloads_after
from pages.ui.frame import next_step, page, stop
from pages.ui.screen import screen
from pages.ui.server import show_error
from pages.ui.text import literal
from pages.ui.train.controls import choose_settings, show_patients
from pages.ui.train.live import PACE, live_figures, show_charts, show_status
from pages.ui.train.settings import chosen_plan
from pages.ui.train.tries import Try, recent_tries, show_tries, start_run
from pages.ui.workspace import Workspace
from survcore.errors import InputError
from survcore.runs.plan import Plan
from survcore.runs.tries import with_earlier_curves
from survcore.service.store import Run

LOOKS: dict[bool, Literal["primary", "secondary"]] = {True: "primary", False: "secondary"}


def checked_plan(ws: Workspace, chosen: ChosenCohort) -> Plan | None:
    try:
        return chosen_plan(ws.state.train, chosen)
    except InputError as error:
        show_error(error)
        return None


def run_to_show(ws: Workspace, chosen: ChosenCohort) -> Run | None:
    """The open run, unless it learnt from other patients than those named above its curves."""
    run = ws.run
    if run is None or run == chosen.run or run.record().cohort == chosen.cohort.digest:
        return run
    st.caption(
        literal(f"“{run.record().title}” learnt from other data. It stays open on the other pages until you train.")
    )
    return None


def training(ws: Workspace, chosen: ChosenCohort, plan: Plan | None, tries: list[Try], state: str | None) -> None:
    """Redrawn on its own while the first of `tries` goes on, until its state is no longer `state`."""
    run = tries[0].run if tries else None
    if run and (ws.status(run).state != state or not run.exists()):
        st.rerun()
    events = run.events() if run else []
    finished = run if state == "finished" else None
    up_to_date = bool(finished and finished.plan() == plan)
    with st.container(horizontal=True, vertical_alignment="center"):
        blocked = state in PACE or plan is None
        pressed = st.button("Train", type=LOOKS[not up_to_date], icon=":material/play_arrow:", disabled=blocked)
        if pressed and not blocked and not screen().refuses("Training has not started."):
            start_run(ws, chosen)
            st.rerun()
        if finished:
            key = f"results-{finished.id}"
            if st.button("See the results", key=key, type=LOOKS[up_to_date], icon=":material/arrow_forward:"):
                st.switch_page("pages/results.py")
            if finished.record().trial and st.button("Keep this run", icon=":material/bookmark:"):
                finished.amend(trial=False)
                st.rerun()
            st.caption(f"**{literal(finished.record().title)}**  \n{ws.status(finished).headline}")
            name_downloads_after(finished.record().title)
        elif run:
            show_status(ws, run, events, named=True)
    learns_in_epochs = plan is not None and "n_epochs" in plan.full_settings()
    figures = live_figures(events, expecting=learns_in_epochs and not finished)
    if run:
        earlier = {f"{each.name}: {each.label}": each.result for each in tries[1:] if each.result}
        figures = with_earlier_curves(figures, ws.computed(run.plan), earlier)
    show_charts(figures[:2], downloads=bool(finished))
    show_tries(ws, tries)
    show_charts(figures[2:], downloads=bool(finished))


with page("Train", "Choose a model and press Train. The defaults suit most cohorts.") as ws:
    if (chosen := cohort_to_train_on(ws)) is None:
        next_step("First choose the patients to learn from.", "data", "Go to Data")
        stop()
    show_patients(ws, chosen)
    choose_settings(ws, chosen)
    with st.container():  # Holds its place, so that the charts below are not drawn afresh when it fills or empties.
        plan, run = checked_plan(ws, chosen), run_to_show(ws, chosen)
    state = ws.status(run).state if run else None
    tries = recent_tries(ws, run) if run else []
    st.fragment(training, run_every=PACE.get(state or ""))(ws, chosen, plan, tries, state)
