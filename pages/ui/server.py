"""What all tabs share, and the server's start and end."""

import ast
import gc
import logging
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path

import streamlit as st

from pages.ui.access import refusal
from pages.ui.text import literal
from survcore.parallel import stay_single_threaded
from survcore.service.desk import Desk
from survcore.service.failures import keep_values_out_of_logs, known_reason
from survcore.service.jobs import Jobs
from survcore.service.store import Store

TIDY_SECONDS = 600
_importing = threading.Lock()


@st.cache_resource(show_spinner=False)
def jobs() -> Jobs:
    return Jobs()


@st.cache_resource(show_spinner=False)
def desk_of(folder: Path) -> Desk:
    return Desk(Store(folder))


@cache
def _import_libraries() -> None:
    for script in Path(__file__).parents[1].glob("*.py"):
        for statement in ast.parse(script.read_bytes()).body:
            if isinstance(statement, ast.ImportFrom) and statement.module:
                with suppress(ImportError):  # The page itself will report it.
                    import_module(statement.module)
    # The other cores are busy with training or the browser, and a click would wait for a thread on one of them.
    stay_single_threaded()
    gc.freeze()


def import_libraries() -> None:
    """Import all that the pages need while the browser loads: no click then waits, and no two threads collide."""
    with _importing:
        _import_libraries()


def _keep_house() -> None:
    import_libraries()
    from pages.ui.cache import cache_of

    while True:
        jobs().resume_interrupted()
        for store in Store.all():
            cache_of(store.folder).clear_if_idle()
            with suppress(OSError):
                desk_of(store.folder).tidy()
        time.sleep(TIDY_SECONDS)


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    keep_values_out_of_logs()
    if reason := refusal({}):
        logging.warning(reason)
    queue = jobs()
    threading.Thread(target=_keep_house, daemon=True).start()
    yield
    queue.close()


def show_error(error: Exception) -> bool:
    """In place of a traceback. The details go to the user alone, as the log withholds them."""
    if reason := known_reason(error):
        st.error(literal(reason), icon=":material/error:")
    else:
        st.error("Something went wrong on this page. Your data and runs are safe: reload to carry on.")
        st.expander("Details for a bug report").text(f"{type(error).__name__}: {error}")
    return True
