"""What the user has said about a table, its outcome and its columns."""

from pages.ui.choices import Choice, Keyed, Section
from survcore.data.spec import CohortSpec
from survcore.tables.options import Kind


class UploadState(Section):
    """A file. All else in a section of this kind is about that file, and is forgotten with it."""

    upload: Choice[str]


class ReadingState(Section):
    """Fields of `ReadOptions`, by the same names."""

    sheet: Choice[str | None]
    separator: Choice[str | None]
    decimal: Choice[str | None]
    encoding: Choice[str | None]
    header_row: Choice[float | None]
    missing: Choice[list[str]]
    keep_last_rows: Choice[bool]


class TableState(UploadState):
    reading: ReadingState
    answers: Keyed[Choice[int | None]]  # by question: the place of the answer


class StatusState(Section):
    event_if_filled: Choice[bool]
    event_values: Choice[list[str]]
    competing: Keyed[Choice[list[str]]]  # by the values that are left
    competing_name: Keyed[Choice[str]]


class OutcomeState(Section):
    dated: Choice[bool]
    times: Choice[list[str]]
    unit: Keyed[Choice[str | None]]  # by time column
    start: Choice[str | None]
    ends: Choice[list[str]]
    study_end: Choice[str]
    date_unit: Choice[str | None]
    event: Choice[str | None]
    status: Keyed[StatusState]  # by status column


class DataState(TableState):
    example: Choice[str]
    second: TableState
    outcome: OutcomeState
    id: Choice[str]
    use: Choice[dict[str, bool]]
    types: Choice[dict[str, Kind]]
    search: Choice[str]
    compare_by: Choice[str | None]
    confirmed: Keyed[Choice[bool]]  # by set of predictors
    settled: Keyed[Choice[CohortSpec]]  # by the files that it describes
