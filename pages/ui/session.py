"""The frame around every page, and the workspace: what one browser tab has chosen, kept across reloads."""

import re
import secrets
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import streamlit as st

from pages.ui.access import signed_in_user
from pages.ui.cache import cache_of
from pages.ui.server import desk_of, jobs, show_error
from survcore.errors import InputError
from survcore.progress import Event
from survcore.service.desk import KEEP_DAYS, Upload
from survcore.service.jobs import Status
from survcore.service.naming import run_name
from survcore.service.store import Run, Store

if TYPE_CHECKING:
    from survcore.data.cohort import Cohort
    from survcore.runs.plan import Plan
    from survcore.runs.result import Result
    from survcore.runs.sweep import Sweep

Value = TypeVar("Value")


class Workspace:
    def __init__(self, store: Store, name: str) -> None:
        self.store = store
        self.name = name
        self.desk = desk_of(store.folder)
        self._cache = cache_of(store.folder)
        self._jobs = jobs()

    def get(self, key: str, default: Any = None) -> Any:
        return self.desk.choices(self.name).get(key, default)

    def set(self, key: str, value: Any) -> None:
        """Keep a JSON value. A widget with this key takes it when next drawn."""
        self.desk.choose(self.name, {key: value})

    def forget(self, prefix: str) -> None:
        """Return every key that starts with `prefix` to its default."""
        self.desk.choose(self.name, {}, [key for key in self.desk.choices(self.name) if key.startswith(prefix)])

    def widget(self, draw: Callable[..., Any], label: str, *, key: str, default: Any, **options: Any) -> Any:
        """Draw a Streamlit input whose JSON value survives reloads, such as `ws.widget(st.radio, "Unit", key="unit",
        default="days", options=units)`. It follows `default` until the user changes it, or when their choice is gone.
        """
        value = _still_valid(self.get(key, default), default, options)
        if isinstance(options.get("value"), tuple):  # A range slider, which says so through `value`.
            value = tuple(value)
        # Written only when needed, as that would interrupt typing or dragging. New limits make a new widget.
        shape = [draw.__name__, list(options.get("options", ())), options.get("min_value"), options.get("max_value")]
        shown = key in st.session_state and st.session_state.get(f"{key}/shape") == shape
        if not shown or _listed(st.session_state[key]) != _listed(value):
            st.session_state[key], st.session_state[f"{key}/shape"] = value, shape
        after = options.pop("on_change", None)

        def keep() -> None:
            self.set(key, st.session_state[key])
            if after:
                after()

        return draw(label, key=key, on_change=keep, **options)

    def keep_upload(self, name: str, content: bytes) -> Upload:
        """Save a file for this user. Keep its digest with `set`, which ties it to the runs started from this tab."""
        return self.desk.keep_upload(name, content)

    def upload(self, digest: str | None) -> Upload | None:
        return self.desk.upload(digest)

    @property
    def uploads_note(self) -> str:
        """Where uploads are kept and for how long, as plain text."""
        return (
            f"Uploads are kept in {self.desk.uploads_folder}, on the computer that runs survcore, and no other user "
            f"can open them. Each is removed with the last run made from it, or after {KEEP_DAYS} days unused."
        )

    def cached(self, key: Hashable, build: Callable[[], Value]) -> Value:
        """This user's alone. The key must hold all that `build` depends on: a run's ID or a digest, and the options."""
        return self._cache.get(key, build)

    @property
    def run_id(self) -> str | None:
        """The run that this tab shows."""
        run_id: str | None = self.get("run")
        return run_id if run_id and self.store.run(run_id).exists() else None

    def start(self, cohort: "Cohort", plan: "Plan", sweep: "Sweep | None" = None) -> str:
        """Queue a run. Unless it is a sweep, it becomes the one that this tab shows."""
        name = run_name(cohort, plan, sweep is not None)
        run = self.store.create(name, cohort, plan, sweep, self.desk.uploads_of(self.name))
        self._jobs.submit(run)
        if not sweep:
            self.set("run", run.id)
        return run.id

    def status(self, run_id: str) -> Status:
        run = self.store.run(run_id)
        return self._jobs.status(run) if run.exists() else Status("failed", "This run has been deleted.")

    def events(self, run_id: str) -> list[Event]:
        return self.store.run(run_id).events()

    def cancel(self, run_id: str) -> None:
        self._jobs.cancel(self.store.run(run_id))

    def resume(self, run_id: str) -> None:
        self._jobs.submit(self.store.run(run_id))

    def delete(self, run: Run) -> None:
        self._jobs.cancel(run)
        self.desk.delete_run(run)
        self._cache.clear()

    def remove_uploads(self) -> None:
        self.desk.remove_uploads({*self.desk.upload_names()})
        self._cache.clear()

    def result(self, run_id: str | None = None) -> "Result | None":
        """The result of a finished run: by default, of the one that this tab shows."""
        run_id = run_id or self.run_id
        if not run_id or self.status(run_id).state != "finished":
            return None
        return self.cached(("result", run_id), self.store.run(run_id).result)

    def require_result(self) -> "Result":
        """The result, or else the next step towards one, at which the page stops."""
        return self.result() or self._stop_at_next_step()

    def _stop_at_next_step(self) -> NoReturn:
        if (run_id := self.run_id) and self.status(run_id).state not in ("failed", "cancelled"):
            st.info("The model is still training. This page will fill in when it is ready.", icon=":material/schedule:")
            st.page_link("pages/train.py", label="Watch it train", icon=":material/arrow_forward:")
            st.fragment(lambda: None if self.status(run_id).active else st.rerun(), run_every=0.25)()
        else:
            st.info("There is no trained model here yet.", icon=":material/info:")
            st.page_link("pages/train.py", label="Train a model", icon=":material/arrow_forward:")
            if self.store.runs():
                st.page_link("pages/runs.py", label="Open an earlier run", icon=":material/history:")
        st.stop()


def _listed(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _still_valid(value: Any, default: Any, options: dict[str, Any]) -> Any:
    if "options" in options and not options.get("accept_new_options"):
        choices = list(options["options"])
        if isinstance(value, list) and value not in choices:
            return [each for each in value if each in choices]
        return value if value is None or value in choices else default
    numbers = [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, int | float)]
    low, high = options.get("min_value"), options.get("max_value")
    outside = any((low is not None and each < low) or (high is not None and each > high) for each in numbers)
    return default if outside else value


def _workspace_name() -> str:
    """Named in the address, so that a reload finds it again while a new tab starts afresh."""
    if "workspace/name" not in st.session_state:
        asked = st.query_params.get("workspace", "")
        st.session_state["workspace/name"] = asked if re.fullmatch(r"[0-9a-f]{12}", asked) else secrets.token_hex(6)
    name: str = st.session_state["workspace/name"]
    if st.query_params.get("workspace") != name:
        st.query_params["workspace"] = name
    return name


@contextmanager
def page(title: str, intro: str) -> Iterator[Workspace]:
    """Open a page for a user who may see it, and show bad input as a message."""
    workspace = Workspace(Store.of(signed_in_user()), _workspace_name())
    st.title(title, anchor=False)
    st.caption(intro)
    try:
        yield workspace
    except InputError as error:
        show_error(error)
