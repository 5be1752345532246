"""The inputs that choose what the model is compared with."""

from typing import Any

import streamlit as st

from pages.ui.data.cohort import ChosenCohort
from pages.ui.inputs import ask
from pages.ui.train.state import RivalsState
from pages.ui.views import folded
from survcore.messages import listing
from survcore.models.rivals.fitting import LEARNERS, available_learners
from survcore.runs.plan import Plan

_MOST_OPTIONS = 2000


def chosen_rivals(state: RivalsState, chosen: ChosenCohort) -> dict[str, Any]:
    """The plan's fields as the inputs stand, whether or not they are on the screen."""
    own, cohort = state.columns[chosen.source], chosen.cohort
    score = own.score.get(None)
    return {
        "compare": available_learners() if state.learners.get(False) else (),
        "compare_score": score if score in cohort.columns else None,
        "compare_without": [name for name in own.without.get([]) if name in cohort.predictors and name != score],
    }


def use_rivals(state: RivalsState, plan: Plan, source: str) -> None:
    """Set the inputs to this plan's rivals, for the cohort from `source`."""
    state.learners.set(bool(plan.compare))
    state.columns[source].score.set(plan.compare_score)
    state.columns[source].without.set(list(plan.compare_without))


def show_rivals(state: RivalsState, chosen: ChosenCohort) -> None:
    """Folded, as few runs have any."""
    own, cohort = state.columns[chosen.source], chosen.cohort
    asked, words = chosen_rivals(state, chosen), cohort.spec.column_in_words
    named = ["other learners"] * bool(asked["compare"])
    if score := asked["compare_score"]:
        named.append(f"the score {words(score)}")
    if without := asked["compare_without"]:
        named.append(f"without {listing(map(words, without), 3)}")
    section = folded("Compare with other models", "rivals", f"Chosen: {'; '.join(named)}." if named else "")
    if section is None:  # Its menus are long in wide data, and every slider's move would send them again.
        return
    with section.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        titles = ", ".join(LEARNERS[name].title.lower() for name in available_learners())
        help = f"Also judges these on the same patients: {titles}. It takes longer, and they can’t be exported."
        ask(st.toggle, "Compare with other learners", state.learners, False, help=help)
        predictors = list(cohort.predictors.columns[:_MOST_OPTIONS])
        help = "A column with the score or stage that is used today. It is then kept out of the predictors."
        menu = {"options": [*cohort.others.columns[:_MOST_OPTIONS], *predictors], "format_func": words}
        score = ask(st.selectbox, "An existing score", own.score, None, index=None, help=help, **menu)
        help = "Shows what these predictors add, by judging the same model without them."
        menu = {"options": [name for name in predictors if name != score], "format_func": words}
        ask(st.multiselect, "The same model without", own.without, [], select_all=False, help=help, **menu)
