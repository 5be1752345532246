"""The table of new patients, and what is predicted for them."""

from pages.ui.choices import Choice, Keyed, Section
from pages.ui.data.state import TableState


class FreeAnswerState(Section):
    """An answer to a question about matching that is none of those offered."""

    column: Choice[str | None]
    values: Keyed[Choice[str | None]]  # by the value or level that is matched
    numbers: Keyed[Choice[float | None]]
    factor: Choice[float | None]


class MatchedTableState(TableState):
    """A table for a finished model."""

    second: TableState
    own_answers: Keyed[FreeAnswerState]  # by question


class NewPatientsState(MatchedTableState):
    id: Choice[str | None]
    one: Choice[str]
    curves: Choice[list[str]]


class PredictState(Section):
    table: NewPatientsState
    times: Keyed[Choice[list[float]]]  # by the model's source
    interval: Choice[bool]
