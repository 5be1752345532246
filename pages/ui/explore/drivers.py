"""Which columns drive the risk, and how."""

from typing import Any

import pandas as pd
import streamlit as st

from pages.ui.charts import show_figure
from pages.ui.downloads import download_table
from pages.ui.explore.subject import Subject
from pages.ui.inputs import ask
from pages.ui.views import side_by_side
from survcore.explain.effects import effect_figure, effect_over_time_figure, surface_figure, telling_columns
from survcore.explain.hazards import changes_with_time
from survcore.explain.importance import (
    can_shuffle,
    importance_figure,
    permutation_importance,
    saliency,
    saliency_figure,
)
from survcore.explain.values import asked_columns, is_wide


def _saliency(subject: Subject) -> pd.DataFrame:
    patients = subject.patients()
    with st.spinner("Moving each column…"):
        return subject.ws.computed(saliency, subject.model, patients.frame)


def show_drivers(subject: Subject) -> None:
    ws, model, result = subject.ws, subject.model, subject.result
    if result and can_shuffle(model, result):
        with st.spinner("Shuffling each column…"):
            table = ws.computed(permutation_importance, result, model.name)
        show_figure(importance_figure(model, table), "importance")
    else:
        table = _saliency(subject)
        show_figure(saliency_figure(model, table), "saliency")
    download_table("Every column (CSV)", table, "columns.csv", "The whole ranking, not just its top.")


def show_effects(subject: Subject) -> None:
    ws, model, state = subject.ws, subject.model, subject.state
    first, *rest = telling_columns(model, _saliency(subject) if subject.result and is_wide(model) else None)
    names = [column.name for column in asked_columns(model)]
    menu: dict[str, Any] = {"options": names, "format_func": model.spec.column_in_words, "width": 240}
    with st.container(horizontal=True):
        help = "The column whose effect is drawn."
        across = ask(st.selectbox, "Column", state.effect, first, help=help, **menu)
        help = "The surface shows whether the two columns’ effects depend on each other."
        second = rest[0] if rest else first
        down = ask(st.selectbox, "Second column", state.surface, second, help=help, **menu)
        horizon = subject.horizon_input()
    figures = [ws.computed(effect_figure, model, across, horizon)]
    if down != across:
        figures.append(ws.computed(surface_figure, model, across, down, horizon))
    if changes_with_time(model) and across in model.encoder.inputs:
        figures.append(ws.computed(effect_over_time_figure, model, across))
    side_by_side(figures, "effect")
