"""Choosing the patient ID and the predictors, among a handful of columns or among thousands."""

from collections.abc import Callable
from contextlib import suppress
from typing import get_args

import pandas as pd
import streamlit as st

from pages.ui.data.state import DataState, Edit, SecondTableState
from pages.ui.inputs import ask
from pages.ui.screen import screen, sent_by
from pages.ui.text import literal, short_digest
from survcore.data.cohort import Cohort
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import counted, listing
from survcore.questions import OpenQuestions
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


def join_input(state: SecondTableState, second: Table, spec: CohortSpec) -> CohortSpec:
    key = ask(
        st.selectbox,
        "Its ID column",
        state.id,
        None,
        options=list(second.kinds),
        index=None,
        placeholder=_AUTOMATIC,
    )
    help = "For sample barcodes, such as PT-0001-01A for patient PT-0001."
    by_start = ask(st.checkbox, "Match IDs by their start", state.by_start, False, help=help)
    return spec.but(join_id=key, join_by_start=by_start, join_reading=second.options)


def with_edits(state: DataState, spec: CohortSpec, table: Table, edits: list[Edit]) -> CohortSpec:
    """The user's changes to the proposed predictors, less those to columns that are gone or have another role now."""
    taken, second = {*spec.outcome_columns, spec.id, spec.visit_time}, state.second.upload.get("")
    use: dict[str, bool | None] = {}
    types = dict(spec.types)
    for edit in edits:
        here = {name for name in (*edit.use, *edit.types) if name in table.kinds or edit.second == second} - taken
        use |= {name: used for name, used in edit.use.items() if name in here}
        types |= {name: kind for name, kind in edit.types.items() if name in here}
    include, exclude = ([name for name, used in use.items() if used is wanted] for wanted in (True, False))
    before = [[name for name in names if name not in use] for names in (spec.include, spec.exclude)]
    return spec.but(include=before[0] + include, exclude=before[1] + exclude, types=types)


def undo_last_edit(state: DataState) -> None:
    state.edits.set(state.edits.get([])[:-1])
    _redraw_editor()


def undo_button(state: DataState) -> None:
    if state.edits.get([]):
        label = "Undo my last change to the predictors"
        st.button(label, on_click=undo_last_edit, args=[state], icon=":material/undo:")


def predictors_input(state: DataState, cohort: Cohort, try_edit: Callable[[Edit], None]) -> None:
    """`try_edit` raises InputError for a change that can't be made, which is then refused in its place."""
    names = [cohort.spec.column_in_words(name, with_unit=False) for name in cohort.predictors.columns]
    st.markdown(
        f"**{counted(len(names), 'predictor')}:** :small[{literal(listing(names, 80 if len(names) <= 80 else 8))}]"
    )
    if giveaways := cohort.giveaways:
        st.markdown(f"**Left out because they give the outcome away:** :small[{literal(listing(giveaways, 20))}]")
    if copies := [f"{copy} (of {first})" for copy, first in cohort.copies.items()]:
        st.markdown(f"**Left out as copies:** :small[{literal(listing(copies, 20))}]")
    if core := cohort.spec.core:
        st.markdown(f"**Core, which the others can't drown:** :small[{literal(listing(core, 20))}]")
    if cohort.lone_predictor:
        st.warning(literal(cohort.lone_predictor), icon=":material/warning:")
    section = st.expander(
        "Change the predictors, or see why a column was left out", key="data/columns", on_change="rerun"
    )
    if section.open:
        with section:
            _editor(state, cohort, try_edit)


def _editor(state: DataState, cohort: Cohort, try_edit: Callable[[Edit], None]) -> None:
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
        shown = pd.DataFrame(rows, names)
        # The editor sends all its edits each time.
        new = {
            field: {
                name: edit[field]
                for name, edit in edits.items()
                if edit.get(field, shown[field][name]) != shown[field][name]
            }
            for field in ("Use", "Type")
        }
        _edit(state, new["Use"], {name: kinds[kind] for name, kind in new["Type"].items()}, try_edit)

    def use_all(use: bool) -> None:
        """Using all lifts only the user's own exclusions: a give-away must be ticked by itself."""
        _edit(state, dict.fromkeys(names, None if use else False), {}, try_edit)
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
        undo_button(state)


def _edit(
    state: DataState, use: dict[str, bool | None], types: dict[str, Kind], try_edit: Callable[[Edit], None]
) -> None:
    if not (use or types):
        return
    edit = Edit(use, types, state.second.upload.get(""))
    try:
        with suppress(OpenQuestions):
            try_edit(edit)
    except InputError as error:
        st.toast(literal(error), icon=":material/block:", duration="long")
        _redraw_editor()
    else:
        state.edits.set([*state.edits.get([]), edit])


def _redraw_editor() -> None:
    """A new key makes the editor drop the edits that it holds."""
    screen().redraws += 1
