"""The one way in which a file leaves a page.

A click is an ordinary redraw, so it brings along whatever was typed just before, and the file is made from the values
of that very redraw. Streamlit's own button would use those of the one before. The file then travels down the
session's web socket, so it never has an address that someone else could open.
"""

import secrets
from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from pages.ui.screen import Parcel, screen
from pages.ui.server import show_error
from survcore.errors import InputError
from survcore.export.tables import csv_bytes, file_name

_SAVE = """
const saved = (window.survcoreSaved ??= new Set());
export default function ({ data, setTriggerValue }) {
    const end = data.indexOf(10);
    const [id, name] = new TextDecoder().decode(data.slice(0, end)).split("/");
    if (saved.has(id)) return;
    saved.add(id);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([data.slice(end + 1)], { type: "application/octet-stream" }));
    link.download = name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
    setTriggerValue("saved", id);
}
"""
_saver = st.components.v2.component("survcore_save_file", js=_SAVE)


def name_downloads_after(subject: str) -> None:
    """Start the name of each file from this page with the run or model that it is about."""
    screen().subject = subject


def download_name(name: str) -> str:
    """What a file from this page is saved as."""
    subject = screen().subject
    return f"{file_name(subject, '').removesuffix('.')}_{name}" if subject else name


def download(
    label: str, contents: Callable[[], bytes], name: str, help: str | None = None, key: str = "", **looks: Any
) -> None:
    """A button that saves `contents()`, which is called only on a click. Give a `key` if a page repeats the label."""
    now, key = screen(), f"download-{key or label}"

    def want() -> None:
        now.wanted = key

    def delivered() -> None:
        now.parcel = None

    with st.container(width="content", gap=None):
        st.button(label, key=key, help=help, on_click=want, icon=":material/download:", **looks)
        if now.wanted == key:
            now.parcel = _parcel(key, contents, name)
            now.wanted = None
        if (parcel := now.parcel) and parcel.button == key:
            data = f"{parcel.id}/{parcel.name}\n".encode() + parcel.contents
            _saver(key=f"parcel-{parcel.id}", data=data, height=0, width=1, on_saved_change=delivered)


def download_table(label: str, table: pd.DataFrame, name: str, help: str | None = None, **looks: Any) -> None:
    """A button that saves `table` as a CSV that is safe to open in a spreadsheet."""
    download(label, lambda: csv_bytes(table), name, help, **looks)


def _parcel(key: str, contents: Callable[[], bytes], name: str) -> Parcel | None:
    now = screen()
    if now.refuses("Nothing was saved."):
        return None
    try:
        with st.spinner("Preparing…"):
            return Parcel(key, secrets.token_hex(8), download_name(name), contents())
    except InputError as error:
        show_error(error)
        return None
