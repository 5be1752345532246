"""Choose a model and its settings, and watch it learn."""

import streamlit as st

from pages.ui.cohort import current_cohort
from pages.ui.live import PACE, show_charts, show_empty_charts, show_status
from pages.ui.session import Workspace, page
from pages.ui.settings import DEFAULT_MODEL, can_tune, chosen_plan, show_setting
from pages.ui.text import literal
from pages.ui.validation import show_validation
from survcore.data.cohort import Cohort
from survcore.models.abilities import Reconstructs
from survcore.models.registry import MODELS

EFFORT = "Quick uses settings that work well on most cohorts. Tune tries many settings, and takes longer."


def choose_model(ws: Workspace, cohort: Cohort) -> str:
    model: str = ws.widget(
        st.radio,
        "Model",
        key="train.model",
        default=DEFAULT_MODEL,
        options=list(MODELS),
        format_func=lambda name: MODELS[name].title,
        captions=[each.summary for each in MODELS.values()],
        help="Whichever you choose, a Cox model is fitted beside it as the yardstick.",
    )
    if cohort.predictors.shape[1] > len(cohort) and not issubclass(MODELS[model], Reconstructs):
        suited = next(each.title for each in MODELS.values() if issubclass(each, Reconstructs))
        st.info(
            f"There are more columns than patients. **{suited}** is made for such data.", icon=":material/lightbulb:"
        )
    return model


def choose_settings(ws: Workspace, cohort: Cohort) -> None:
    grid = st.grid(2, min_column_width=340, gap=("small", "large"))
    with grid.container():
        model = choose_model(ws, cohort)
    with grid.container():
        efforts = {"options": [False, True], "format_func": ["Quick", "Tune"].__getitem__, "horizontal": True}
        tune = can_tune(model) and ws.widget(
            st.radio, "Effort", key="train.tune", default=False, help=EFFORT, **efforts
        )
        preset = MODELS[model].preset(tune)
        for setting in (each for each in MODELS[model].settings if each.prominent):
            show_setting(ws, model, setting, preset[setting.name])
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


def start(ws: Workspace, cohort: Cohort) -> None:
    if not (ws.run_id and ws.status(ws.run_id).active):  # The second half of a double click.
        ws.start(cohort, chosen_plan(ws, cohort))


def training(ws: Workspace, cohort: Cohort, state: str | None) -> None:
    """Redrawn on its own while the run goes on, until its state is no longer `state`."""
    run_id = ws.run_id
    if (run_id and ws.status(run_id).state) != state:
        st.rerun()
    events = ws.events(run_id) if run_id else []
    with st.container(horizontal=True, vertical_alignment="center"):
        kind = "secondary" if state == "finished" else "primary"
        if st.button("Train", type=kind, icon=":material/play_arrow:", disabled=state in PACE):
            start(ws, cohort)
            st.rerun()
        if run_id and state == "finished":
            if st.button("See the results", type="primary", icon=":material/arrow_forward:"):
                st.switch_page("pages/results.py")
            st.caption(f"Finished: {literal(ws.store.run(run_id).record().name)}")
        elif run_id:
            show_status(ws, run_id, events)
    show_charts(events, downloads=state == "finished") if len(events) > 1 else show_empty_charts()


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
    st.fragment(training, run_every=PACE.get(state or ""))(ws, cohort, state)
    if state == "finished":
        ws.result()  # Loaded now, so that the Results page opens at once.
