"""Choose a model and its settings, and watch it learn."""

from typing import Literal

import streamlit as st

from pages.ui.cohort import current_cohort
from pages.ui.live import PACE, show_charts, show_status
from pages.ui.session import Workspace, page
from pages.ui.settings import DEFAULT_MODEL, can_tune, chosen_plan, show_setting
from pages.ui.text import literal
from pages.ui.validation import show_validation
from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.models.abilities import Reconstructs
from survcore.models.registry import MODELS
from survcore.runs.plan import Plan

LOOKS: dict[bool, Literal["primary", "secondary"]] = {True: "primary", False: "secondary"}
EFFORT = "Quick uses settings that work well on most cohorts. Tune tries many settings, and takes longer."


def choose_model(ws: Workspace, cohort: Cohort) -> str:
    model: str = ws.widget(
        st.radio,
        "Model",
        key="train.model",
        default=DEFAULT_MODEL,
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


def choose_settings(ws: Workspace, cohort: Cohort) -> None:
    grid = st.grid(2, min_column_width=340, gap=("small", "large"))
    with grid.container(gap="xsmall"):
        model = choose_model(ws, cohort)
        efforts = {"options": [False, True], "format_func": ["Quick", "Tune"].__getitem__, "horizontal": True}
        tune = can_tune(model) and ws.widget(
            st.radio, "Effort", key="train.tune", default=False, help=EFFORT, **efforts
        )
    preset = MODELS[model].preset(tune)
    with grid.container(gap="xxsmall"):
        for setting in (each for each in MODELS[model].settings if each.prominent):
            show_setting(ws, model, setting, preset[setting.name])
            st.caption(setting.help)
    advanced = st.expander("Advanced settings", key="advanced", on_change="rerun")
    if advanced.open:
        with advanced.grid(4, min_column_width=220):
            show_validation(ws, cohort)
            seed_help = "The same seed and settings always give the same result."
            ws.widget(st.number_input, "Seed", key="train.seed", default=0, min_value=0, help=seed_help)
        with advanced.grid(4, min_column_width=220):
            for setting in (each for each in MODELS[model].settings if not each.prominent):
                show_setting(ws, model, setting, preset[setting.name])
        advanced.button("Restore the defaults", icon=":material/undo:", on_click=restore_defaults, args=(ws, model))


def restore_defaults(ws: Workspace, model: str) -> None:
    for prefix in (f"train.{model}.", "train.validation.", "train.seed"):
        ws.forget(prefix)


def checked_plan(ws: Workspace, cohort: Cohort) -> Plan | None:
    try:
        return chosen_plan(ws, cohort)
    except InputError as error:
        st.error(literal(error), icon=":material/error:")
        return None


def training(ws: Workspace, cohort: Cohort, plan: Plan | None, state: str | None) -> None:
    """Redrawn on its own while the run goes on, until its state is no longer `state`."""
    run = ws.store.run(ws.run_id) if ws.run_id else None
    if (run and ws.status(run.id).state) != state:
        st.rerun()
    events = run.events() if run else []
    finished = run if state == "finished" else None
    up_to_date = finished and finished.record().patients == len(cohort) and finished.plan() == plan
    with st.container(horizontal=True, vertical_alignment="center"):
        blocked = state in PACE or plan is None
        pressed = st.button("Train", type=LOOKS[not up_to_date], icon=":material/play_arrow:", disabled=blocked)
        if pressed and not blocked:
            ws.start(cohort, chosen_plan(ws, cohort))  # Read afresh: the same click may have ended an edit.
            st.rerun()
        if finished:
            looks, key = LOOKS[bool(up_to_date)], f"results-{finished.id}"
            if st.button("See the results", key=key, type=looks, icon=":material/arrow_forward:"):
                st.switch_page("pages/results.py")
            st.caption(f"**{literal(finished.record().name)}**  \n{ws.status(finished.id).headline}")
        elif run:
            show_status(ws, run.id, events)
    learns_in_epochs = plan is not None and "n_epochs" in plan.full_settings()
    show_charts(events, downloads=bool(finished), expecting=learns_in_epochs and not finished)


with page("Train", "Choose a model and press Train. The defaults suit most cohorts.") as ws:
    cohort = current_cohort(ws)
    if cohort is None and (run_id := ws.run_id):
        cohort = ws.cached(("cohort of run", run_id), ws.store.run(run_id).cohort)
        st.info("The Data page has no confirmed cohort, so these are the patients of the run that is open.")
    if cohort is None:
        st.info("First choose the patients to learn from.", icon=":material/info:")
        st.page_link("pages/data.py", label="Go to Data", icon=":material/arrow_forward:")
        st.stop()
    sizes = f"{len(cohort):,} patients, {cohort.outcome.events:,} events, {cohort.predictors.shape[1]:,} predictors"
    st.markdown(f"**{literal(cohort.name or 'Cohort')}**: {sizes}")
    choose_settings(ws, cohort)
    state = ws.status(ws.run_id).state if ws.run_id else None
    st.fragment(training, run_every=PACE.get(state or ""))(ws, cohort, checked_plan(ws, cohort), state)
    if state == "finished":
        ws.result()  # Loaded now, so that the Results page opens at once.
