"""One browser tab's view of its user's files and runs."""

from collections.abc import Callable, Iterable
from typing import ParamSpec, TypeVar

from pages.ui.cache import cache_of
from pages.ui.data.state import UploadState
from pages.ui.server import files_of, jobs
from pages.ui.state import WorkspaceState
from survcore.data.cohort import Cohort
from survcore.runs.plan import Plan
from survcore.runs.result import Result
from survcore.runs.sweep import Sweep
from survcore.service.jobs import Status
from survcore.service.naming import run_name
from survcore.service.store import Run, Store
from survcore.service.uploads import Upload
from survcore.service.user_files import KEEP_DAYS

Value = TypeVar("Value")
Arguments = ParamSpec("Arguments")


class Workspace:
    """`state` holds every choice. All else on a page is computed from it, or read from the store."""

    def __init__(self, store: Store, name: str) -> None:
        self.store, self.name = store, name
        self.files = files_of(store.folder)
        self.state = WorkspaceState(self.files.workspaces, name)
        self._cache = cache_of(store.folder)

    def computed(
        self, function: Callable[Arguments, Value], /, *arguments: Arguments.args, **keywords: Arguments.kwargs
    ) -> Value:
        """`function(*arguments)`, or its InputError, remembered for this user.

        Plain values count as the same when equal, and tables, models and the like when they are the same object. So
        pass on what an earlier call gave, and not a fresh copy or slice of it.
        """
        return self._cache.call(function, *arguments, **keywords)

    def upload(self, state: UploadState) -> Upload | None:
        """The section's file; None if it has none, or once that has been removed."""
        return self.files.uploads.use(state.upload.get(None))

    def keep_upload(self, state: UploadState, name: str, content: bytes) -> None:
        """Make this the section's file, with no choices about it yet."""
        self.release(state)
        state.upload.set(self.files.uploads.keep(name, content).digest)

    def release(self, state: UploadState) -> None:
        """Forget the section, and erase its files unless a run or another page uses them."""
        parts = [state, *(part for part in state.parts().values() if isinstance(part, UploadState))]
        digests = [digest for part in parts if (digest := part.upload.get(None))]
        state.clear()
        for digest in digests:
            if self.files.remove_if_unused(digest):
                self._cache.clear()

    def remove_upload(self, upload: Upload) -> None:
        """Erase the file, whatever uses it."""
        self.files.remove_upload(upload.digest)
        self._cache.clear()

    @property
    def uploads_note(self) -> str:
        """Where uploads are kept and for how long, as plain text."""
        return (
            f"Uploads are kept in {self.files.uploads.folder}, on the computer that runs survcore, and no other user "
            f"can open them. Each is removed with the last run made from it, or after {KEEP_DAYS} days unused."
        )

    def find_run(self, run_id: str | None) -> Run | None:
        """None once it has been deleted."""
        return run if run_id and (run := self.store.run(run_id)).exists() else None

    @property
    def run(self) -> Run | None:
        """The run that is open in this tab."""
        return self.find_run(self.state.run.get(None))

    def start(
        self, cohort: Cohort, uploads: Iterable[str], plan: Plan, sweep: Sweep | None = None, trial: bool = False
    ) -> Run:
        """Queue a run on a cohort that came from `uploads`, and open it."""
        run = self.store.create(run_name(cohort, plan, sweep is not None), cohort, plan, sweep, uploads, trial)
        jobs().submit(run)
        (self.state.sweep if sweep else self.state.run).set(run.id)
        return run

    def status(self, run: Run) -> Status:
        """Where the run stands, even if another tab has just deleted it."""
        return jobs().status(run) if run.exists() else Status("failed", "This run has been deleted.")

    def result(self, run: Run | None) -> Result | None:
        """None unless the run has finished."""
        return self.computed(run.result) if run and self.status(run).state == "finished" else None

    def cancel(self, run: Run) -> None:
        """Returns once the run has stopped."""
        jobs().cancel(run)

    def resume(self, run: Run) -> None:
        """Go on from what a failed or cancelled run had finished."""
        jobs().submit(run)

    def delete(self, run: Run) -> None:
        """Stop the run, and erase it with the uploads that only it came from."""
        self.files.delete_run(run)
        self._cache.clear()
