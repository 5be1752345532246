"""The Train page's inputs."""

from contextlib import suppress
from functools import partial
from typing import Any

import streamlit as st

from pages.ui.data.cohort import ChosenCohort, settled_cohort
from pages.ui.inputs import ask, ask_number
from pages.ui.text import literal
from pages.ui.train.rivals import show_rivals
from pages.ui.train.settings import DEFAULT_MODEL, can_tune, changed_settings, show_setting
from pages.ui.train.state import TrainState
from pages.ui.train.tries import follow_sliders
from pages.ui.train.validation import DEFAULTS, offer_site_split, show_validation
from pages.ui.views import folded
from pages.ui.workspace import Workspace
from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.evaluation.baseline_columns import site_column
from survcore.messages import listing
from survcore.models.registry import MODELS
from survcore.runs.advice import suited_model

MOST_SEED = 2**32 - 1
_EFFORT = "Quick uses settings that work well on most cohorts. Tune tries many settings, and takes longer."
_FOLLOW = "Each move starts a trial run in place of the one under way. Trials stay off the Runs page unless kept."


def show_patients(ws: Workspace, chosen: ChosenCohort) -> None:
    """Whom the next run will learn from."""
    cohort = chosen.cohort
    sizes = f"{len(cohort):,} patients, {cohort.outcome.events:,} events, {cohort.predictors.shape[1]:,} predictors"
    kept = f", as kept with {chosen.run.record().short_title}" if chosen.run else ""
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(f"**{literal(cohort.name or 'Cohort')}**: {sizes}{kept}")
        if chosen.run and (settled := settled_cohort(ws)) and settled.cohort.digest != cohort.digest:
            label = literal(f"Use {settled.cohort.name or 'the Data page’s patients'} instead")
            st.button(label, on_click=ws.state.train.cohort_of_run.clear, type="tertiary")


def _choose_model(state: TrainState, cohort: Cohort) -> str:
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
    if (suited := suited_model(cohort)) and suited != model:
        advice = f"There are more columns than patients. **{MODELS[suited].title}** is made for such data."
        st.info(advice, icon=":material/lightbulb:")
    return model


def choose_settings(ws: Workspace, chosen: ChosenCohort) -> None:
    """The model and its sliders, and all else behind Advanced settings."""
    state, grid = ws.state.train, st.grid(2, min_column_width=340, gap=("small", "large"))
    with grid.container(gap="xsmall"):
        model = _choose_model(state, chosen.cohort)
        efforts: dict[str, Any] = {"options": [False, True], "format_func": ["Quick", "Tune"].__getitem__}
        tune = can_tune(model) and ask(st.radio, "Effort", state.tune, False, help=_EFFORT, horizontal=True, **efforts)
    preset, follow = MODELS[model].preset(tune), partial(follow_sliders, ws, chosen)
    sliders = [setting for setting in MODELS[model].settings if setting.prominent]
    with grid.container(gap="xxsmall"):
        for setting in sliders:
            show_setting(state, model, setting, preset[setting.name], on_change=None if tune else follow)
            st.caption(setting.help)
        if sliders and not tune:
            ask(
                st.toggle,
                "Retrain when a slider is released",
                state.follow_sliders,
                False,
                help=_FOLLOW,
                on_change=follow,
            )
    offer_site_split(state.validation[chosen.source], chosen.cohort, ws.computed(site_column, chosen.cohort))
    show_rivals(state.rivals, chosen)
    advanced = folded("Advanced settings", "advanced", _advanced_changes(state, chosen, model, tune))
    if advanced is not None:
        with advanced.grid(4, min_column_width=220):
            with suppress(InputError):  # A column that can't split the patients is explained by the Train button.
                show_validation(state.validation[chosen.source], chosen.cohort)
            help = "The same seed and settings always give the same result."
            ask_number("Seed", state.seed, 0, limits=(0, MOST_SEED), whole=True, help=help)
        with advanced.grid(4, min_column_width=220):
            for setting in (each for each in MODELS[model].settings if not each.prominent):
                show_setting(state, model, setting, preset[setting.name])
        advanced.button("Restore the defaults", icon=":material/undo:", on_click=_restore_defaults, args=(state, model))


def _advanced_changes(state: TrainState, chosen: ChosenCohort, model: str, tune: bool) -> str:
    """These would otherwise shape a run unseen."""
    settings = changed_settings(state, model, tune)
    changed = [
        *["validation"] * (state.validation[chosen.source].scheme.get(DEFAULTS.scheme) != DEFAULTS.scheme),
        *["seed"] * bool(state.seed.get(0)),
        *(each.label.lower() for each in MODELS[model].settings if each.name in settings and not each.prominent),
    ]
    return f"Changed: {listing(changed, 6)}." if changed else ""


def _restore_defaults(state: TrainState, model: str) -> None:
    for part in (state.settings[model], state.validation, state.seed):
        part.clear()
