"""What the user has said about a table, its outcome and its columns."""

from typing import Any, NamedTuple

from pages.ui.choices import Choice, Keyed, Section
from survcore.data.spec import CohortSpec, Meaning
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
    meanings: Keyed[Choice[Meaning | None]]  # by value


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


class SecondTableState(TableState):
    id: Choice[str | None]
    by_start: Choice[bool]


class Step(NamedTuple):
    """A change to the spec, as an `Answer` has it. `second` is the upload of the second table, if it is about that."""

    label: str
    changes: dict[str, Any]
    second: str = ""


class Edit(NamedTuple):
    """One change in the table of columns, made while `second` was the second table's upload."""

    use: dict[str, bool | None]
    types: dict[str, Kind]
    second: str


class StepForm(Section):
    """The step that is being written."""

    column: Choice[str | None]
    status: Choice[str | None]
    option: Choice[str | None]
    value: Choice[str | None]
    values: Choice[list[str]]
    text: Choice[str]
    number: Choice[float | None]


class WordsState(Section):
    event_name: Choice[str]
    competing_name: Choice[str]
    described: Choice[list[str]]  # the columns for which something was typed
    labels: Keyed[Choice[str]]
    units: Keyed[Choice[str]]


class DataState(TableState):
    example: Choice[str]
    second: SecondTableState
    outcome: OutcomeState
    id: Choice[str]
    steps: Choice[list[Step]]
    new_step: Choice[str | None]
    step_form: Keyed[StepForm]  # by kind of step
    words: WordsState
    edits: Choice[list[Edit]]  # oldest first
    search: Choice[str]
    compare_by: Choice[str | None]
    confirmed: Keyed[Choice[bool]]  # by set of predictors
    settled: Keyed[Choice[CohortSpec]]  # by the files that it describes
