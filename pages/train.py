"""Choose a model and its settings, and watch it learn."""

from typing import Any, Literal

import streamlit as st

from pages.ui.data.cohort import ChosenCohort, cohort_to_train_on, settled_cohort
from pages.ui.downloads import name_downloads_after
from pages.ui.frame import next_step, page, stop
from pages.ui.inputs import ask, ask_number
from pages.ui.screen import screen
from pages.ui.server import show_error
from pages.ui.text import literal
from pages.ui.train.live import PACE, show_charts, show_status
from pages.ui.train.settings import DEFAULT_MODEL, can_tune, chosen_plan, show_setting
from pages.ui.train.state import TrainState
from pages.ui.train.validation import show_validation
from pages.ui.workspace import Workspace
from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.models.abilities import Reconstructs
from survcore.models.registry import MODELS
from survcore.runs.plan import Plan

LOOKS: dict[bool, Literal["primary", "secondary"]] = {True: "primary", False: "secondary"}
MOST_SEED = 2**32 - 1
EFFORT = "Quick uses settings that work well on most cohorts. Tune tries many settings, and takes longer."


def choose_model(state: TrainState, cohort: Cohort) -> str:
    model = ask(
        st.radio,
        "Model",
        state.model,
        DEFAULT_MODEL,
        options=list(MODELS),
        format_func=lambda name: MODELS[name].title,
        horizontal=True,
        help="Whichever you choose, a Cox model is fitted beside it as the yardstick.",
    )
    st.caption(MODELS[model].summary)
    if cohort.predictors.shape[1] > len(cohort) and not issubclass(MODELS[model], Reconstructs):
        suited = next(each.title for each in MODELS.values() if issubclass(each, Reconstructs))
        st.info(
            f"There are more columns than patients. **{suited}** is made for such data.", icon=":material/lightbulb:"
        )
    return model


def choose_settings(state: TrainState, chosen: ChosenCohort) -> None:
    grid = st.grid(2, min_column_width=340, gap=("small", "large"))
    with grid.container(gap="xsmall"):
        model = choose_model(state, chosen.cohort)
        efforts: dict[str, Any] = {
            "options": [False, True],
            "format_func": ["Quick", "Tune"].__getitem__,
            "horizontal": True,
        }
        tune = can_tune(model) and ask(st.radio, "Effort", state.tune, False, help=EFFORT, **efforts)
    preset = MODELS[model].preset(tune)
    with grid.container(gap="xxsmall"):
        for setting in (each for each in MODELS[model].settings if each.prominent):
            show_setting(state, model, setting, preset[setting.name])
            st.caption(setting.help)
    advanced = st.expander("Advanced settings", key="advanced", on_change="rerun")
    if advanced.open:
        with advanced.grid(4, min_column_width=220):
            show_validation(state.validation, chosen)
            seed_help = "The same seed and settings always give the same result."
            ask_number("Seed", state.seed, 0, limits=(0, MOST_SEED), whole=True, help=seed_help)
        with advanced.grid(4, min_column_width=220):
            for setting in (each for each in MODELS[model].settings if not each.prominent):
                show_setting(state, model, setting, preset[setting.name])
        advanced.button("Restore the defaults", icon=":material/undo:", on_click=restore_defaults, args=(state, model))


def restore_defaults(state: TrainState, model: str) -> None:
    for part in (state.settings[model], state.validation, state.seed):
        part.clear()


def checked_plan(state: TrainState, chosen: ChosenCohort) -> Plan | None:
    try:
        return chosen_plan(state, chosen)
    except InputError as error:
        show_error(error)
        return None


def training(ws: Workspace, chosen: ChosenCohort, plan: Plan | None, state: str | None) -> None:
    """Redrawn on its own while the run goes on, until its state is no longer `state`."""
    run = ws.run
    if (run and ws.status(run).state) != state:
        st.rerun()
    events = run.events() if run else []
    finished = run if state == "finished" else None
    up_to_date = finished and finished.record().patients == len(chosen.cohort) and finished.plan() == plan
    with st.container(horizontal=True, vertical_alignment="center"):
        blocked = state in PACE or plan is None
        pressed = st.button("Train", type=LOOKS[not up_to_date], icon=":material/play_arrow:", disabled=blocked)
        if pressed and not blocked and not screen().refuses("Training has not started."):
            # Read afresh: the same click may have ended an edit.
            ws.start(chosen.cohort, chosen.uploads, chosen_plan(ws.state.train, chosen))
            st.rerun()
        if finished:
            looks, key = LOOKS[bool(up_to_date)], f"results-{finished.id}"
            if st.button("See the results", key=key, type=looks, icon=":material/arrow_forward:"):
                st.switch_page("pages/results.py")
        elif run:
            show_status(ws, run, events)
    if run:
        name_downloads_after(run.record().title)
        st.caption(f"**{literal(run.record().title)}**  \n{ws.status(run).headline}")
    learns_in_epochs = plan is not None and "n_epochs" in plan.full_settings()
    show_charts(events, downloads=bool(finished), expecting=learns_in_epochs and not finished)


def show_patients(ws: Workspace, chosen: ChosenCohort) -> None:
    cohort = chosen.cohort
    sizes = f"{len(cohort):,} patients, {cohort.outcome.events:,} events, {cohort.predictors.shape[1]:,} predictors"
    kept = f", as kept with {literal(chosen.run.record().title)}" if chosen.run else ""
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(f"**{literal(cohort.name or 'Cohort')}**: {sizes}{kept}")
        if chosen.run and settled_cohort(ws):
            st.button("Use the Data page’s patients", on_click=ws.state.train.cohort_of_run.clear, type="tertiary")


with page("Train", "Choose a model and press Train. The defaults suit most cohorts.") as ws:
    if (chosen := cohort_to_train_on(ws)) is None:
        next_step("First choose the patients to learn from.", "data", "Go to Data")
        stop()
    show_patients(ws, chosen)
    choose_settings(ws.state.train, chosen)
    run = ws.run
    state = ws.status(run).state if run else None
    st.fragment(training, run_every=PACE.get(state or ""))(ws, chosen, checked_plan(ws.state.train, chosen), state)
    ws.result(run)  # Loaded now, so that the Results page opens at once.
