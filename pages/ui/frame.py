"""The frame around every page."""

import logging
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

import streamlit as st

from pages.ui.access import signed_in_user
from pages.ui.downloads import deliver_downloads, name_downloads_after
from pages.ui.earlier import earlier_work
from pages.ui.screen import screen
from pages.ui.server import show_error
from pages.ui.text import literal
from pages.ui.workspace import Workspace
from survcore.errors import InputError
from survcore.runs.result import Result
from survcore.service.store import Run, Store


class _PageEnd(BaseException):
    """Not an Exception, so that nothing on the way takes it for an error."""


def stop() -> NoReturn:
    """End the page here. After `st.stop`, Streamlit would believe that the browser still has the inputs below."""
    raise _PageEnd


def _workspace_name() -> str:
    """Named in the address, so that a reload finds it again while a new tab starts afresh."""
    now = screen()
    if not now.workspace:
        asked = st.query_params.get("workspace", "")
        now.workspace = asked if re.fullmatch(r"[0-9a-f]{12}", asked) else secrets.token_hex(6)
    if st.query_params.get("workspace") != now.workspace:
        st.query_params["workspace"] = now.workspace
    return now.workspace


def _offer_earlier_work(ws: Workspace) -> None:
    """A new tab starts empty, and until it is used, it offers the way back to the last one."""
    if earlier := earlier_work(ws):
        name, subject = earlier
        row = st.container(horizontal=True, vertical_alignment="center")
        pressed = row.button("Back to your last work", key="carry-on", icon=":material/history:")
        row.caption(literal(subject))
        if pressed:
            screen().workspace = name
            st.rerun()


@contextmanager
def page(title: str, intro: str) -> Iterator[Workspace]:
    """Open a page for a user who may see it, and show what goes wrong as a message."""
    workspace, now = Workspace(Store.of(signed_in_user()), _workspace_name()), screen()
    now.begin()
    st.title(title, anchor=False)
    st.caption(intro)
    try:
        with st.container():  # Holds its place, so that the page is not drawn afresh when the offer goes.
            _offer_earlier_work(workspace)
        yield workspace
    except _PageEnd:
        pass
    except Exception as error:
        if not isinstance(error, InputError):
            logging.exception("A page failed")
        show_error(error)
    now.end()
    deliver_downloads()


def next_step(message: str, page_name: str, label: str) -> None:
    """Say what must be done first, with a link to the page where it is done."""
    st.info(message, icon=":material/info:")
    st.page_link(f"pages/{page_name}.py", label=label, icon=":material/arrow_forward:")


def require_result(ws: Workspace) -> tuple[Run, Result]:
    """The open run, after which downloads are named, and its result. Without one, the page stops at the next step."""
    run = ws.run
    if run and (result := ws.result(run)):
        name_downloads_after(run.record().title)
        return run, result
    if run and ws.status(run).state not in ("failed", "cancelled"):
        next_step("The model is still training. This page will fill in when it is ready.", "train", "Watch it train")
        st.fragment(lambda: None if ws.status(run).active else st.rerun(), run_every=0.25)()
    else:
        next_step("There is no trained model here yet.", "train", "Train a model")
        if ws.store.runs():
            st.page_link("pages/runs.py", label="Open an earlier run", icon=":material/history:")
    stop()
