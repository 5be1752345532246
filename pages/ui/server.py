"""What all tabs share, and the server's start and end."""

import gc
import logging
import pkgutil
import threading
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

import streamlit as st

from pages.ui.access import refusal
from pages.ui.text import literal
from survcore.parallel import stay_single_threaded
from survcore.service.failures import keep_values_out_of_logs, known_reason
from survcore.service.jobs import Jobs
from survcore.service.store import Store

if TYPE_CHECKING:
    from survcore.service.user_files import UserFiles

TIDY_SECONDS = 600
_importing = threading.Lock()


@st.cache_resource(show_spinner=False)
def jobs() -> Jobs:
    return Jobs()


@st.cache_resource(show_spinner=False)
def files_of(folder: Path) -> "UserFiles":
    from survcore.service.user_files import UserFiles  # It brings in pandas, for which the server's start needn't wait.

    return UserFiles(Store(folder), stop=lambda run: jobs().cancel(run))


@cache
def _import_libraries() -> None:
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], "pages.ui."):
        with suppress(ImportError):  # The page that needs it will report it.
            import_module(module.name)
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
                files_of(store.folder).tidy()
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
