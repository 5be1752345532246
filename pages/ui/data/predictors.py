"""Choosing the patient ID and the predictors, among a handful of columns or among thousands."""

from typing import Any, get_args

import pandas as pd
import streamlit as st

from pages.ui.choices import Choice
from pages.ui.data.state import DataState
from pages.ui.inputs import ask
from pages.ui.screen import screen, sent_by
from pages.ui.text import literal, short_digest
from survcore.data.cohort import Cohort
from survcore.data.spec import CohortSpec
from survcore.messages import counted, listing
from survcore.tables.options import Kind
from survcore.tables.reading import Table

_AUTOMATIC, _NO_ID = "(find it for me)", "(none: each row is a different patient)"
_TYPE_NAMES = dict(zip(get_args(Kind), ["number", "category", "ID", "date", "free text"], strict=True))


def id_input(state: DataState, table: Table, spec: CohortSpec) -> CohortSpec:
    choice = ask(
        st.selectbox,
        "Patient ID column",
        state.id,
        spec.id or _AUTOMATIC,
        options=[_AUTOMATIC, _NO_ID, *table.kinds],
        help="Rows with the same ID are merged into one patient. The ID is never used to predict.",
    )
    return spec.but(id={_AUTOMATIC: None, _NO_ID: ""}.get(choice, choice))


def with_edits(state: DataState, spec: CohortSpec, table: Table, second: Table | None) -> CohortSpec:
    """The user's changes to the proposed predictors, less those to columns that are gone or have another role now."""
    taken = {*spec.outcome_columns, spec.id}
    use, types = (
        {name: edit for name, edit in edits.items() if name not in taken and (second or name in table.kinds)}
        for edits in (state.use.get({}), state.types.get({}))
    )
    include, exclude = ([name for name, used in use.items() if used == wanted] for wanted in (True, False))
    return spec.but(include=include, exclude=exclude, types=types)


def has_edits(state: DataState) -> bool:
    return bool(state.use.get(None) or state.types.get(None))


def undo_button(state: DataState) -> None:
    def undo() -> None:
        state.use.clear()
        state.types.clear()
        _redraw_editor()

    st.button("Undo my changes to the predictors", on_click=undo, icon=":material/undo:")


def predictors_input(state: DataState, cohort: Cohort) -> None:
    names = cohort.predictors.columns
    st.markdown(
        f"**{counted(len(names), 'predictor')}:** :small[{literal(listing(names, 80 if len(names) <= 80 else 8))}]"
    )
    if giveaways := [name for name, reason in cohort.left_out.items() if reason.startswith("Gives")]:
        st.markdown(f"**Left out because they give the outcome away:** :small[{literal(listing(giveaways, 20))}]")
    section = st.expander(
        "Change the predictors, or see why a column was left out", key="data/columns", on_change="rerun"
    )
    if section.open:
        with section:
            _editor(state, cohort)


def _editor(state: DataState, cohort: Cohort) -> None:
    search = ask(
        st.text_input, "Find columns", state.search, "", placeholder="Part of a name", on_change=_redraw_editor
    ).casefold()
    names = [name for name in cohort.kinds if search in name.casefold()]
    rows = {
        "Use": [name not in cohort.left_out for name in names],
        "Column": names,
        "Type": [_TYPE_NAMES[cohort.kinds[name]] for name in names],
        "Why it is left out": [cohort.left_out.get(name, "") for name in names],
    }
    key = f"data/editor/{short_digest(str(names))}/{screen().redraws}"

    def keep_edits() -> None:
        kinds = {shown: kind for kind, shown in _TYPE_NAMES.items()}
        edits = {names[int(row)]: edit for row, edit in sent_by(key)["edited_rows"].items()}
        _change(state.use, {name: edit["Use"] for name, edit in edits.items() if "Use" in edit})
        _change(state.types, {name: kinds[edit["Type"]] for name, edit in edits.items() if "Type" in edit})

    def use_all(use: bool) -> None:
        """Using all lifts only the user's own exclusions: a give-away must be ticked by itself."""
        _change(state.use, dict.fromkeys(names, None if use else False))
        _redraw_editor()

    st.data_editor(
        pd.DataFrame(rows),
        key=key,
        on_change=keep_edits,
        hide_index=True,
        disabled=["Column", "Why it is left out"],
        column_config={
            "Use": st.column_config.CheckboxColumn(width=70, pinned=True),
            "Type": st.column_config.SelectboxColumn(
                options=list(_TYPE_NAMES.values()),
                required=True,
                help="Make coded groups, such as hospital 1, 2 and 3, a category. Double-click a cell to change it.",
            ),
        },
    )
    with st.container(horizontal=True):
        if search:
            st.button(f"Leave out these {len(names):,}", on_click=use_all, args=[False])
            st.button("Use these as proposed", on_click=use_all, args=[True])
        if has_edits(state):
            undo_button(state)


def _change(edits: Choice[dict[str, Any]], changes: dict[str, Any]) -> None:
    merged = edits.get({}) | changes
    edits.set({name: value for name, value in merged.items() if value is not None})


def _redraw_editor() -> None:
    """A new key makes the editor drop the edits that it holds."""
    screen().redraws += 1
