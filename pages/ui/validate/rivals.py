"""The inputs that choose what a model is compared with on another table."""

import streamlit as st

from pages.ui.inputs import ask
from pages.ui.validate.state import JudgingState
from pages.ui.workspace import Workspace
from survcore.data.cohort import Cohort
from survcore.models.fitted import FittedModel
from survcore.models.rivals.fitting import available_learners
from survcore.report.external_rivals import ExternalRivals, external_rivals
from survcore.runs.result import Result

_MOST_OPTIONS = 2000


def rivals_input(
    ws: Workspace, state: JudgingState, model: FittedModel, cohort: Cohort, result: Result | None
) -> ExternalRivals:
    """A run's model always has its Cox model beside it. Only a run holds the patients to fit other learners to."""
    score = ask(
        st.selectbox,
        "Compare with an existing score",
        state.score,
        None,
        options=list(cohort.columns.columns[::-1][:_MOST_OPTIONS]),
        format_func=cohort.spec.column_in_words,
        index=None,
        placeholder="None",
        help="A column of this table with the score or stage that is used today.",
    )
    help = "Fits a lasso, a forest, boosting and the run’s own rivals to its patients, and judges them on this table."
    refit = result is not None and ask(st.toggle, "Compare with other learners", state.learners, False, help=help)
    learners = tuple(available_learners()) if refit else ()
    return ws.computed(external_rivals, model, cohort, score, learners, None, result, refit)
