"""The cohort that the Data page has settled, for the pages that train on it."""

from dataclasses import dataclass

from pages.ui.data.upload import uploaded_table
from pages.ui.workspace import Workspace
from survcore.data.cohort import Cohort, build_cohort
from survcore.data.examples import EXAMPLES
from survcore.data.spec import CohortSpec
from survcore.service.store import Run
from survcore.tables.reading import Table, read_table


@dataclass(frozen=True)
class ChosenCohort:
    """`uploads` are the files that it came from, and `run` the run whose copy of it this is, if any."""

    cohort: Cohort
    uploads: tuple[str, ...] = ()
    run: Run | None = None

    @property
    def source(self) -> str:
        """The name under which choices that quote this cohort are kept."""
        return self.run.id if self.run else "+".join(self.uploads) or self.cohort.name


def _read_example(key: str) -> Table:
    return read_table(EXAMPLES[key].load(), name=EXAMPLES[key].title)


def example_table(ws: Workspace, key: str) -> Table:
    return ws.computed(_read_example, key)


def _files(ws: Workspace) -> str:
    state = ws.state.data
    return state.example.get("") or f"{state.upload.get('')}+{state.second.upload.get('')}"


def settle(ws: Workspace, spec: CohortSpec | None) -> None:
    """Keep the spec that the user has confirmed, or None while there is none. A new one is what Train then uses."""
    settled = ws.state.data.settled
    before: CohortSpec | None = settled[_files(ws)].get(None)
    if spec is None or spec != before:
        settled.clear()
        if spec:
            settled[_files(ws)].set(spec)
            ws.state.train.cohort_of_run.clear()


def settled_cohort(ws: Workspace) -> ChosenCohort | None:
    """None until the user has described and confirmed one, and again once its file has been removed."""
    state = ws.state.data
    if (spec := state.settled[_files(ws)].get(None)) is None:
        return None
    if example := state.example.get(None):
        return ChosenCohort(ws.computed(build_cohort, example_table(ws, example), spec, None))
    upload, joined = ws.upload(state), ws.upload(state.second)
    if upload is None or (joined is None and state.second.upload.get("") != ""):
        return None
    second = uploaded_table(ws, joined, spec.join_reading) if joined else None
    cohort = ws.computed(build_cohort, uploaded_table(ws, upload, spec.reading), spec, second)
    return ChosenCohort(cohort, (upload.digest, joined.digest) if joined else (upload.digest,))


def cohort_to_train_on(ws: Workspace) -> ChosenCohort | None:
    """That of a run that was reopened since the Data page last changed; else the Data page's; else the open run's."""
    run = ws.find_run(ws.state.train.cohort_of_run.get(None))
    if run is None and (settled := settled_cohort(ws)):
        return settled
    run = run or ws.run
    return ChosenCohort(ws.computed(run.cohort), run.record().uploads, run) if run else None
