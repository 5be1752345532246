"""Choosing a model: one from this tab's run, or a model file."""

from dataclasses import dataclass
from pathlib import PurePath

import streamlit as st

from pages.ui.data.upload import show_upload, upload_input
from pages.ui.downloads import name_downloads_after
from pages.ui.frame import require_result, stop
from pages.ui.inputs import ask
from pages.ui.results.risk_groups import with_chosen_groups
from pages.ui.text import literal
from pages.ui.times import horizon_input
from pages.ui.workspace import Workspace
from survcore.data.spec import DAYS_PER_UNIT
from survcore.export.model_file import load_model
from survcore.messages import counted, listing
from survcore.models.fitted import FittedModel
from survcore.runs.result import Result

_RUN, _YARDSTICK, _FILE = "The model just trained", "The Cox model beside it", "A model file"


@dataclass(frozen=True)
class ChosenModel:
    """`source` is its run's ID or its file's digest, under which choices about it are kept. A file has no `result`."""

    model: FittedModel
    source: str
    title: str
    result: Result | None = None


def model_input(ws: Workspace) -> ChosenModel:
    """The page stops until there is a model. All pages share the choice, and name their downloads after it."""
    run = ws.run
    own = {}
    if run and (result := ws.result(run)):
        for label, model in zip((_RUN, _YARDSTICK), result.models.values(), strict=False):
            title = run.record().title if label == _RUN else f"Cox model of {run.record().title}"
            own[label] = ChosenModel(with_chosen_groups(ws, run.id, result, model), run.id, title, result)
    looks = {"options": [*own, _FILE], "horizontal": True, "label_visibility": "collapsed"}
    which = ask(st.radio, "Model", ws.state.model.which, _RUN, **looks) if own else _FILE
    chosen = own.get(which) or _uploaded_model(ws, has_run=bool(own))
    name_downloads_after(chosen.title)
    model = chosen.model
    size = f"{counted(model.patients, 'patient')} with {counted(model.events, 'event')}"
    updated = f", then recalibrated on {model.recalibration.patients:,}" if model.recalibration else ""
    predictors = counted(len(model.encoder.inputs), "predictor")
    about = f"{model.full_title}, from {predictors}. Trained on {size}{updated}. {model.spec.outcome_words}"
    st.caption(f"**{literal(chosen.title)}.** {literal(about)}" if chosen.result else literal(about))
    return chosen


def with_time_unit(ws: Workspace, chosen: ChosenModel) -> FittedModel:
    """The model; if it does not record the unit of its times, with the one that the user states."""
    if chosen.model.spec.time_unit:
        return chosen.model
    unit = ask(
        st.selectbox,
        "The model counts time in",
        ws.state.model.time_unit[chosen.source],
        None,
        options=list(DAYS_PER_UNIT),
        index=None,
        placeholder="Not recorded",
        width=240,
        help=f"Its follow-up ends at {chosen.model.last_time:,g}. With the unit, other times can be converted.",
    )
    return ws.computed(chosen.model.counting_in, unit) if unit else chosen.model


def needed(model: FittedModel) -> str:
    """The model's columns, each with its words if it has any."""
    words = (
        (name, model.spec.column_in_words(name)) for name in [*filter(None, [model.spec.entry]), *model.encoder.inputs]
    )
    return listing((name if said.lower() == name.lower() else f"{name} = {said}" for name, said in words), 12)


def time_input(ws: Workspace, model: FittedModel, source: str) -> float:
    """The time by which the risks of this run or file are shown, on every page."""
    return horizon_input(ws.state.model.horizon[source], model.horizon, model.last_time, model.spec.time_unit)


def _uploaded_model(ws: Workspace, has_run: bool) -> ChosenModel:
    state = ws.state.model.file
    if (upload := ws.upload(state)) is None:
        next_step = st.container()
        help = "A file ending in .survcore, downloaded from the Results page here or elsewhere."
        upload_input(ws, state, "Upload a model file" if has_run else "Or upload a model file that you were sent", help)
        with next_step:
            require_result(ws)
        stop()
    show_upload(ws, state, upload, "Use another model")
    return ChosenModel(ws.computed(load_model, upload.path), upload.digest, PurePath(upload.name).stem)
