"""The table of new patients, and what is predicted for them."""

from pages.ui.choices import Choice, Keyed, Section
from pages.ui.data.state import TableState


class MatchedTableState(TableState):
    """A table for a finished model."""

    matches: Keyed[Choice[str | None]]  # by the model's column: the table's


class NewPatientsState(MatchedTableState):
    one: Choice[str]
    curves: Choice[list[str]]


class PredictState(Section):
    table: NewPatientsState
    times: Keyed[Choice[list[float]]]  # by the model's source
