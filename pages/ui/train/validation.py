"""The inputs that choose which patients judge a model."""

import streamlit as st

from pages.ui.inputs import ask, ask_converted, ask_number, slider_scale
from pages.ui.text import literal
from pages.ui.train.state import ValidationState
from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.evaluation.schemes import LARGE_COHORT, Validation, column_values

DEFAULTS = Validation()
# By scheme: its name, and what it does.
SCHEMES = {
    "auto": ("Automatic", f"Cross-validation, or one held-out set for over {LARGE_COHORT:,} patients."),
    "cv": ("Cross-validation", "Each part of the cohort is held out in turn."),
    "holdout": ("One held-out set", "A random share is held out once. Quicker, and less precise."),
    "column": ("Split by a column", "Whole hospitals or years are held out: a harder test."),
    "bootstrap": ("Bootstrap", "Each resample is judged on those it left out. Slow."),
    "none": ("None", "Nobody is held out, so there will be no measure of accuracy."),
}


def chosen_validation(state: ValidationState, cohort: Cohort) -> Validation:
    """What the inputs stand at, whether or not they are on the screen."""
    scheme = state.scheme.get(DEFAULTS.scheme)
    fields: dict[str, object] = {"scheme": scheme}
    if scheme == "cv":
        fields["folds"] = state.folds.get(DEFAULTS.folds)
    elif scheme == "holdout":
        fields["test_fraction"] = state.test_fraction.get(DEFAULTS.test_fraction)
    elif scheme == "bootstrap":
        fields["resamples"] = state.resamples.get(DEFAULTS.resamples)
        fields["repeat_search"] = state.repeat_search.get(DEFAULTS.repeat_search)
    elif scheme == "column":
        if (column := state.column.get(None)) is None or column not in cohort.columns:
            raise InputError("Choose the column to split by, under Advanced settings.")
        values = column_values(cohort, column).categories
        fields |= {
            "column": column,
            "test_values": [each for each in state.test_values[column].get([]) if each in values],
        }
    return Validation.model_validate(fields)


def use_validation(state: ValidationState, validation: Validation) -> None:
    """Set the inputs to this validation."""
    state.clear()
    state.scheme.set(validation.scheme)
    state.folds.set(validation.folds)
    state.test_fraction.set(validation.test_fraction)
    state.resamples.set(validation.resamples)
    state.repeat_search.set(validation.repeat_search)
    if validation.column:
        state.column.set(validation.column)
        state.test_values[validation.column].set(list(validation.test_values))


def offer_site_split(state: ValidationState, cohort: Cohort, site: str | None) -> None:
    """Where a column looks like a hospital, one switch that holds out whole hospitals."""
    if site is None:
        return

    def write(scheme: str) -> bool:
        return scheme == "column" and state.column.get(None) == site

    def read(on: bool) -> str:
        state.column.set(site if on else None)
        return "column" if on else DEFAULTS.scheme

    label = literal(f"Test on sites it has not seen ({cohort.spec.column_in_words(site)})")
    help = (
        "This column looks like a hospital or centre. A model can learn to recognise sites, and then looks better on "
        "a random split than it would at a new one. This holds out whole sites instead."
    )
    ask_converted(st.toggle, label, state.scheme, DEFAULTS.scheme, write, read, key="site-split", help=help)


def show_validation(state: ValidationState, cohort: Cohort) -> None:
    help = " ".join(f"**{name}.** {meaning}\n\n" for name, meaning in SCHEMES.values())
    menu = {"options": list(SCHEMES), "format_func": lambda scheme: SCHEMES[scheme][0]}
    scheme = ask(st.selectbox, "Validation", state.scheme, DEFAULTS.scheme, help=help, **menu)
    if scheme == "cv":
        help = "How many parts the cohort is cut into."
        ask_number("Folds", state.folds, DEFAULTS.folds, limits=(2, 100), whole=True, help=help)
    elif scheme == "holdout":
        scale = slider_scale(0.05, 0.5, state.test_fraction.get(DEFAULTS.test_fraction)) | {"format": "percent"}
        help = "The share of patients that judges the model."
        ask(st.slider, "Share held out", state.test_fraction, DEFAULTS.test_fraction, help=help, **scale)
    elif scheme == "bootstrap":
        help = "More give a steadier figure, and take longer."
        ask_number("Resamples", state.resamples, DEFAULTS.resamples, limits=(2, 2000), whole=True, help=help)
        help = "When tuning, search again in each resample, as the 4Dsurvival paper did. Very slow."
        ask(st.toggle, "Repeat the search", state.repeat_search, DEFAULTS.repeat_search, help=help)
    elif scheme == "column":
        help = "A column such as the hospital or the year of diagnosis."
        columns = list(cohort.columns)
        if column := ask(st.selectbox, "Column", state.column, None, help=help, options=columns, index=None):
            help = "The values to hold out together. With none chosen, each is held out in turn."
            menu = {"options": list(column_values(cohort, column).categories), "placeholder": "each in turn"}
            ask(st.multiselect, "Held out", state.test_values[column], [], help=help, **menu)
