"""The one way in which a file leaves a page.

A click is an ordinary redraw, so it brings along whatever was typed just before, and the file is made from the values
of that very redraw. Streamlit's own button would use those of the one before. The file then travels down the
session's web socket, so it never has an address that someone else could open.
"""

import logging
import secrets
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
import streamlit as st

from pages.ui.screen import Parcel, screen, sent_by
from pages.ui.text import literal
from survcore.export.tables import csv_bytes, file_name
from survcore.service.failures import known_reason

_SAVE = """
const saved = (window.survcoreSaved ??= new Set());
export default function ({ data, setTriggerValue }) {
    const end = data.indexOf(10);
    const [id, name] = new TextDecoder().decode(data.slice(0, end)).split("/");
    setTriggerValue("saved", id);
    if (saved.has(id)) return;
    saved.add(id);
    const link = document.createElement("a");
    link.href = URL.createObjectURL(new Blob([data.slice(end + 1)], { type: "application/octet-stream" }));
    link.download = name;
    link.click();
    setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
"""
_NOTICEABLE_SECONDS = 0.4
_makers = ThreadPoolExecutor(thread_name_prefix="download")
_saver = st.components.v2.component("survcore_save_file", js=_SAVE)


class Offer(NamedTuple):
    """A file that is made only when it is picked."""

    contents: Callable[[], bytes]
    name: str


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
    key = f"download-{key or label}"
    st.button(label, key=key, help=help, on_click=_want, args=[key], icon=":material/download:", **looks)
    _make_if_wanted(key, contents, name)


def download_menu(label: str, offers: Mapping[str, Offer], key: str = "", **looks: Any) -> None:
    """One button for several files, each offered under its own words."""
    key = f"downloads-{key or label}"

    def want() -> None:
        _want(f"{key}/{sent_by(key)}")

    st.menu_button(label, list(offers), key=key, on_click=want, icon=":material/download:", **looks)
    for words, offer in offers.items():
        _make_if_wanted(f"{key}/{words}", *offer)


def _want(key: str) -> None:
    screen().wanted = key


def _make_if_wanted(key: str, contents: Callable[[], bytes], name: str) -> None:
    if (now := screen()).wanted == key:
        if not now.drawing:  # Only a fragment is being redrawn, and it has the rest of the page's values as they were.
            st.rerun()
        now.wanted = None
        if not now.refuses("Nothing was saved."):
            now.parcels.append(Parcel(secrets.token_hex(8), download_name(name), _makers.submit(contents)))


def download_table(label: str, table: pd.DataFrame, name: str, help: str | None = None, **looks: Any) -> None:
    """A button that saves `table` as a CSV that is safe to open in a spreadsheet."""
    download(label, lambda: csv_bytes(table), name, help, **looks)


def deliver_downloads() -> None:
    """At a page's end, hand the browser each file that was asked for, here or on a page that has since been left."""
    parcels = screen().parcels
    for parcel in list(parcels):
        if wait([parcel.making], _NOTICEABLE_SECONDS).not_done:
            st.toast(literal(f"Preparing {parcel.name}…"), icon=":material/download:")
        error = parcel.making.exception()
        forget = partial(_forget, parcels, parcel)
        if error is None:
            data = f"{parcel.id}/{parcel.name}\n".encode() + parcel.contents
            _saver(key=f"parcel-{parcel.id}", data=data, height=0, on_saved_change=forget)
            continue
        if not (reason := known_reason(error)):
            logging.error("A download failed", exc_info=error)
        words = f"Nothing was saved. {reason or 'Something went wrong.'}"
        st.toast(literal(words), icon=":material/error:", duration="long")
        forget()


def _forget(parcels: list[Parcel], parcel: Parcel) -> None:
    with suppress(ValueError):
        parcels.remove(parcel)
