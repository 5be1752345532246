"""The inputs that choose which patients judge a model."""

from typing import Any

import streamlit as st

from pages.ui.session import Workspace
from survcore.data.cohort import Cohort
from survcore.errors import InputError
from survcore.evaluation.schemes import LARGE_COHORT, Validation, column_values

DEFAULTS = Validation()
# By scheme: its name, what it does, and the fields that it uses.
SCHEMES = {
    "auto": ("Automatic", f"Cross-validation, or one held-out set for over {LARGE_COHORT:,} patients.", ()),
    "cv": ("Cross-validation", "Each part of the cohort is held out in turn.", ("folds",)),
    "holdout": ("One held-out set", "A random share is held out once. Quicker, and less precise.", ("test_fraction",)),
    "column": ("Split by a column", "Whole hospitals or years are held out: a harder test.", ("column", "test_values")),
    "bootstrap": ("Bootstrap", "Each resample is judged on those it left out. Slow.", ("resamples", "repeat_search")),
    "none": ("None", "Nobody is held out, so there will be no measure of accuracy.", ()),
}


def _key(field: str) -> str:
    return f"train.validation.{field}"


def chosen_validation(ws: Workspace, cohort: Cohort) -> Validation:
    scheme = ws.get(_key("scheme"), DEFAULTS.scheme)
    fields = {field: ws.get(_key(field), getattr(DEFAULTS, field)) for field in SCHEMES[scheme][2]}
    if scheme == "column":
        if fields["column"] not in cohort.columns:
            raise InputError("Choose the column to split by, under Advanced settings.")
        values = column_values(cohort, fields["column"])
        fields["test_values"] = [value for value in fields["test_values"] if value in values]
    return Validation(scheme=scheme, **fields)


def show_validation(ws: Workspace, cohort: Cohort) -> None:
    def ask(draw: Any, label: str, field: str, help: str, **options: Any) -> Any:
        default = [] if field == "test_values" else getattr(DEFAULTS, field)
        return ws.widget(draw, label, key=_key(field), default=default, help=help, **options)

    help = " ".join(f"**{name}.** {meaning}\n\n" for name, meaning, _ in SCHEMES.values())
    scheme = ask(st.selectbox, "Validation", "scheme", help, options=list(SCHEMES), format_func=lambda s: SCHEMES[s][0])
    if scheme == "cv":
        ask(st.number_input, "Folds", "folds", "How many parts the cohort is cut into.", min_value=2, max_value=100)
    elif scheme == "holdout":
        help = "The share of patients that judges the model."
        ask(st.slider, "Share held out", "test_fraction", help, min_value=0.05, max_value=0.5, format="percent")
    elif scheme == "bootstrap":
        help = "More give a steadier figure, and take longer."
        ask(st.number_input, "Resamples", "resamples", help, min_value=2, max_value=2000)
        help = "When tuning, search again in each resample, as the 4Dsurvival paper did. Very slow."
        ask(st.toggle, "Repeat the search", "repeat_search", help)
    elif scheme == "column":
        help = "A column such as the hospital or the year of diagnosis."
        if column := ask(st.selectbox, "Column", "column", help, options=list(cohort.columns), index=None):
            help = "The values to hold out together. With none chosen, each is held out in turn."
            values = list(column_values(cohort, column))
            ask(st.multiselect, "Held out", "test_values", help, options=values, placeholder="each in turn")
