"""Uploading a table for a finished model, and saying which of its columns are the model's where names differ."""

import streamlit as st

from pages.ui.data.upload import table_input
from pages.ui.inputs import ask
from pages.ui.predict.state import MatchedTableState
from pages.ui.text import literal
from pages.ui.workspace import Workspace
from survcore.data.encoding import Column
from survcore.errors import InputError
from survcore.explain.patient import column_of, value_text
from survcore.messages import quoted, quoted_list
from survcore.models.fitted import FittedModel
from survcore.tables.names import find
from survcore.tables.reading import Table

# With more, this is the wrong table, or one to rename outside.
MOST_MATCHED = 40


def matched_table(ws: Workspace, state: MatchedTableState, label: str, model: FittedModel) -> Table | None:
    """The uploaded table under the model's column names; None until there is one and each has been matched."""
    if (table := table_input(ws, state, label, model.spec)) is None:
        return None
    columns, wanted = table.frame.columns, model.encoder.inputs
    positions = find(columns, wanted)
    absent, spare = wanted[positions < 0], columns.delete(positions[positions >= 0])
    if not 0 < len(absent) <= min(MOST_MATCHED, len(spare)):
        return table
    with st.container(border=True):
        st.markdown("**Which of your columns are these?** They must be in the same units as the model’s.")
        with st.grid(3, min_column_width=240):
            chosen = [_ask(state, column_of(model, name), spare.tolist()) for name in absent]
    if None in chosen:
        return None
    if repeated := {name for name in chosen if chosen.count(name) > 1}:
        raise InputError(f"Column {quoted_list(repeated)} is chosen twice. Each of the model’s columns needs its own.")
    names = dict(zip(map(str, chosen), absent, strict=True))
    return ws.computed(table.renamed, names)


def _ask(state: MatchedTableState, column: Column, options: list[str]) -> str | None:
    if column.kind == "category":
        values = quoted_list(column.levels, 8)
    else:
        values = f"numbers from {value_text(column.low)} to {value_text(column.high)}"
    return ask(
        st.selectbox,
        literal(column.name),
        state.matches[column.name],
        None,
        options=options,
        index=None,
        placeholder="Your column",
        help=literal(f"In training, {quoted(column.name)} held {values}."),
    )
