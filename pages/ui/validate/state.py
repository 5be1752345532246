"""Another hospital's table, and how a model is judged on it."""

from pages.ui.choices import Choice, Keyed
from pages.ui.data.state import OutcomeState
from pages.ui.predict.state import MatchedTableState
from pages.ui.results.state import FindingsState


class JudgingState(FindingsState):
    outcome: OutcomeState
    confirmed: Keyed[Choice[bool]]  # by description of the outcome
    horizon: Choice[float]
    recalibration: Choice[str]
    score: Choice[str | None]
    learners: Choice[bool]


class ValidateState(MatchedTableState):
    judging: Keyed[JudgingState]  # by the model's source
