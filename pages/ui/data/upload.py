"""Uploading a table, and overruling how it was read."""

import math
from typing import Any

import streamlit as st

from pages.ui.data.questions import answered
from pages.ui.data.state import ReadingState, TableState, UploadState
from pages.ui.inputs import ask, ask_number
from pages.ui.screen import sent_by
from pages.ui.server import show_error
from pages.ui.tables import show_table
from pages.ui.text import literal
from pages.ui.workspace import Workspace
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import counted
from survcore.service.uploads import Upload
from survcore.tables.layout import Detected
from survcore.tables.limits import MOST_BYTES
from survcore.tables.options import ReadOptions
from survcore.tables.reading import Table, read_table

_FORMATS = "CSV, TSV or text (also gzipped), Excel, SPSS, Stata, SAS or Parquet. There is no need to tidy it first."
_MENUS = {
    "separator": ("Between cells", {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Vertical bar", " ": "Space"}),
    "decimal": ("Decimal mark", {".": "Point: 1.5", ",": "Comma: 1,5"}),
    "encoding": (
        "Alphabet",
        {
            "utf-8": "Unicode (UTF-8)",
            "utf-16": "Unicode (UTF-16)",
            "cp1252": "Western European",
            "cp1250": "Central European",
            "cp1251": "Cyrillic",
            "cp1253": "Greek",
            "cp1254": "Turkish",
            "cp932": "Japanese",
            "gb18030": "Chinese",
            "cp949": "Korean",
            "mac-roman": "Old Macintosh",
        },
    ),
}


def uploaded_table(ws: Workspace, upload: Upload, options: ReadOptions) -> Table:
    return ws.computed(read_table, upload.path, options, upload.name)


def upload_input(ws: Workspace, state: UploadState, label: str, help: str) -> None:
    """A place to drop the section's file."""
    key = f"{state.key}/file"

    def keep() -> None:
        if file := sent_by(key):
            ws.keep_upload(state, file.name, file.getvalue())

    st.file_uploader(label, key=key, on_change=keep, help=help, max_upload_size=MOST_BYTES // 10**6)


def show_upload(ws: Workspace, state: UploadState, upload: Upload, replace: str) -> None:
    """The file's name, and a button that lets go of it."""
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(f":material/description: **{literal(upload.name)}**")
        st.button(replace, key=f"{state.key}/change", on_click=ws.release, args=[state], type="tertiary")


def table_input(ws: Workspace, state: TableState, label: str, stored: CohortSpec | None = None) -> Table | None:
    """The uploaded table, or None until there is one that can be read.

    `stored` is a model's spec, whose spellings of missing apply to this table too.
    """
    if (upload := ws.upload(state)) is None:
        upload_input(ws, state, label, _FORMATS)
        return None
    show_upload(ws, state, upload, "Use another file")
    base = stored.for_another_table().reading if stored else ReadOptions()
    chosen = {name: value for name, choice in state.reading.parts().items() if (value := choice.get(None))}
    options = base.but(**chosen | {"missing": (*base.missing, *chosen.get("missing", ()))})
    table = None
    try:
        with st.spinner("Reading the file…"):
            table = answered(state, options, lambda each: uploaded_table(ws, upload, each))
    except InputError as error:
        show_error(error)
    if table:
        size = f"{counted(len(table.frame), 'row')} and {counted(table.frame.shape[1], 'column')}"
        st.caption(literal(" ".join([f"{size}. Read as {table.detected}.", *table.detected.notes])))
    section = st.expander("See the table, or change how it is read", key=state.reading.key, on_change="rerun")
    if section.open:
        with section:
            _overrule(state.reading, table.detected if table else None)
            if table:
                show_table(table.frame.iloc[:50, :100].astype(object), height=250, hide_index=False)
    return table


def _overrule(state: ReadingState, detected: Detected | None) -> None:
    with st.container(horizontal=True):
        if detected and detected.sheets:
            ask(st.selectbox, "Sheet", state.sheet, detected.sheet, options=detected.sheets, width=200)
        for field, (label, menu) in _MENUS.items():
            if detected is None or getattr(detected, field):
                looks: dict[str, Any] = {"format_func": menu.get, "placeholder": "Automatic", "width": 200}
                ask(st.selectbox, label, state.parts()[field], None, options=list(menu), index=None, **looks)
        if detected is None or detected.header_row:
            looks = {"whole": True, "optional": True, "placeholder": "Automatic", "width": 200}
            ask_number("Row of column names", state.header_row, None, limits=(1, math.inf), **looks)
    ask(
        st.multiselect,
        "Other ways this file writes “missing”",
        state.missing,
        [],
        options=["-1", "-9", "-99", "99", "999", "9999"],
        accept_new_options=True,
        placeholder="Pick or type, such as 999",
        help="Empty cells, NA, a dot, “unknown” and the like count already. These apply to every column.",
    )
    ask(st.checkbox, "Keep last rows that look like totals or notes", state.keep_last_rows, False)
