"""The cohort that the Data page has settled, for the pages that train on it."""

from pages.ui.cohort_questions import remembered
from pages.ui.cohort_upload import uploaded_table
from pages.ui.session import Workspace
from survcore.data.cohort import Cohort, build_cohort
from survcore.data.examples import EXAMPLES
from survcore.data.spec import CohortSpec
from survcore.tables.reading import Table, read_table

_SETTLED = "data.settled"


def example_table(ws: Workspace, key: str) -> Table:
    return ws.cached(("example", key), lambda: read_table(EXAMPLES[key].load(), name=EXAMPLES[key].title))


def cohort_of(ws: Workspace, table: Table, spec: CohortSpec, second: Table | None) -> Cohort:
    key = ("cohort", table.digest, table.name, second and second.digest, spec.model_dump_json())
    return remembered(ws, key, lambda: build_cohort(table, spec, second))


def settle(ws: Workspace, spec: CohortSpec | None) -> None:
    """Keep the spec that the user has confirmed, or None while there is none."""
    if (settled := spec and spec.model_dump(mode="json")) != ws.get(_SETTLED):
        ws.set(_SETTLED, settled)


def current_cohort(ws: Workspace) -> Cohort | None:
    """None until the user has described and confirmed one, and again once its file has been removed."""
    if not (settled := ws.get(_SETTLED)):
        return None
    spec = CohortSpec.model_validate(settled)
    if example := ws.get("data.example"):
        return cohort_of(ws, example_table(ws, example), spec, None)
    upload, joined = (ws.upload(ws.get(key)) for key in ("data.upload", "data.second.upload"))
    if upload is None or (joined is None and ws.get("data.second.upload")):
        return None
    second = uploaded_table(ws, joined, spec.join_reading) if joined else None
    return cohort_of(ws, uploaded_table(ws, upload, spec.reading), spec, second)
