"""The cut points of a run's risk groups."""

from dataclasses import replace

import streamlit as st

from pages.ui.inputs import ask_converted
from pages.ui.workspace import Workspace
from survcore.models.fitted import FittedModel
from survcore.models.risk_groups import MOST_CUTS, RiskGroups, checked_cuts, cut_in_words
from survcore.runs.result import Result

_USUAL = ("5%", "10%", "15%", "20%", "25%", "30%", "40%", "50%", "60%", "75%")


def chosen_cuts(ws: Workspace, run_id: str, result: Result) -> tuple[float, ...]:
    """What the input stands at, whether or not it is on the screen."""
    return ws.state.results[run_id].risk_cuts.get(result.plan.risk_cuts)


def with_chosen_groups(ws: Workspace, run_id: str, result: Result, model: FittedModel) -> FittedModel:
    """One of the run's models, with the risk groups that the Results page shows."""
    horizon = ws.state.model.horizon[run_id].get(model.horizon)
    groups = RiskGroups.at(horizon, chosen_cuts(ws, run_id, result))
    return model if groups == model.risk_groups else ws.computed(_regrouped, model, groups)


def cuts_input(ws: Workspace, run_id: str, result: Result) -> None:
    ask_converted(
        st.multiselect,
        "Cut points of risk",
        ws.state.results[run_id].risk_cuts,
        result.plan.risk_cuts,
        lambda cuts: list(map(cut_in_words, cuts)),
        lambda typed: checked_cuts([f"{each.strip().removesuffix('%')}%" for each in typed]),
        options=_USUAL,
        accept_new_options=True,
        max_selections=MOST_CUTS,
        select_all=False,
        placeholder="None: thirds of the patients",
        width=420,
        help="Pick or type the risks, by the time above, at which a new group begins. They are saved with the model, "
        "and give the same groups in predictions and at other hospitals.",
    )


def _regrouped(model: FittedModel, groups: RiskGroups | None) -> FittedModel:
    return replace(model, risk_groups=groups)
