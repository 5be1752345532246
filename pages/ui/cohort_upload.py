"""Uploading a table, and overruling how it was read."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.ui.cohort_questions import answered, remembered
from pages.ui.session import Workspace
from pages.ui.text import literal
from survcore.data.spec import CohortSpec
from survcore.errors import InputError
from survcore.messages import counted
from survcore.service.desk import Upload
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
    return remembered(ws, ("table", upload.digest, options), lambda: read_table(upload.path, options, upload.name))


def table_input(ws: Workspace, key: str, label: str, stored: CohortSpec | None = None) -> Table | None:
    """The uploaded table, or None until there is one that can be read.

    Every choice kept under `key` + "." is forgotten when the file changes. `stored` is a model's spec, whose
    spellings of missing apply to this table too.
    """
    upload = ws.upload(ws.get(f"{key}.upload"))
    if upload is None:
        _uploader(ws, key, label)
        return None
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(f":material/description: **{literal(upload.name)}**")
        st.button("Use another file", key=f"{key}/change", on_click=ws.forget, args=[f"{key}."], type="tertiary")
    base = stored.for_another_table().reading if stored else ReadOptions()
    chosen = {field: value for field in ReadOptions.model_fields if (value := ws.get(f"{key}.read.{field}"))}
    options = base.but(**chosen | {"missing": (*base.missing, *chosen.get("missing", ()))})
    table = None
    try:
        with st.spinner("Reading the file…"):
            table = answered(ws, f"{key}.read", options, lambda each: uploaded_table(ws, upload, each))
    except InputError as error:
        st.error(literal(error), icon=":material/error:")
    if table:
        size = f"{counted(len(table.frame), 'row')} and {counted(table.frame.shape[1], 'column')}"
        st.caption(literal(" ".join([f"{size}. Read as {table.detected}.", *table.detected.notes])))
    section = st.expander("See the table, or change how it is read", key=f"{key}/reading", on_change="rerun")
    if section.open:
        with section:
            _overrule(ws, f"{key}.read", table.detected if table else None)
            if table:
                st.dataframe(table.frame.iloc[:50, :100].astype(object), height=250, placeholder="")
    return table


def _uploader(ws: Workspace, key: str, label: str) -> None:
    def keep() -> None:
        if file := st.session_state[f"{key}/file"]:
            ws.forget(f"{key}.")
            ws.set(f"{key}.upload", ws.keep_upload(file.name, file.getvalue()).digest)

    st.file_uploader(label, key=f"{key}/file", on_change=keep, help=_FORMATS, max_upload_size=MOST_BYTES // 10**6)


def _overrule(ws: Workspace, key: str, detected: Detected | None) -> None:
    def choice(draw: Callable[..., Any], field: str, label: str, default: Any = None, **options: Any) -> None:
        ws.widget(draw, label, key=f"{key}.{field}", default=default, **options)

    with st.container(horizontal=True):
        if detected and detected.sheets:
            choice(st.selectbox, "sheet", "Sheet", detected.sheet, options=detected.sheets, width=200)
        for field, (label, menu) in _MENUS.items():
            if detected is None or getattr(detected, field):
                looks = {"format_func": menu.get, "placeholder": "Automatic", "index": None, "width": 200}
                choice(st.selectbox, field, label, options=list(menu), **looks)
        if detected is None or detected.header_row:
            looks = {"placeholder": "Automatic", "value": None, "width": 200}
            choice(st.number_input, "header_row", "Row of column names", min_value=1, **looks)
    choice(
        st.multiselect,
        "missing",
        "Other ways this file writes “missing”",
        [],
        options=["-1", "-9", "-99", "99", "999", "9999"],
        accept_new_options=True,
        placeholder="Pick or type, such as 999",
        help="Empty cells, NA, a dot, “unknown” and the like count already. These apply to every column.",
    )
    choice(st.checkbox, "keep_last_rows", "Keep last rows that look like totals or notes", False)
