"""Choosing a model: one from this tab's run, or a model file."""

import streamlit as st

from pages.ui.session import Workspace
from pages.ui.text import literal
from pages.ui.times import horizon_input
from survcore.export.model_file import load_model
from survcore.messages import counted
from survcore.models.fitted import FittedModel
from survcore.runs.result import Result

_RUN, _YARDSTICK, _FILE = "The model just trained", "The Cox model beside it", "A model file"


def model_input(ws: Workspace) -> tuple[FittedModel, str]:
    """The model, and a name for it in keys. The page stops until there is one. All pages share the choice."""
    result = ws.result()
    own = dict(zip((_RUN, _YARDSTICK), result.models.values(), strict=False)) if result else {}
    looks = {"options": [*own, _FILE], "horizontal": True, "label_visibility": "collapsed"}
    source = ws.widget(st.radio, "Model", key="model.source", default=_RUN, **looks) if own else _FILE
    model, name = (own[source], f"{ws.run_id}.{own[source].name}") if source in own else _uploaded_model(ws)
    size = f"{counted(model.patients, 'patient')} with {counted(model.events, 'event')}"
    updated = f", then recalibrated on {model.recalibration.patients:,}" if model.recalibration else ""
    predictors = counted(len(model.encoder.inputs), "predictor")
    about = f"{model.full_title}, from {predictors}. Trained on {size}{updated}."
    st.caption(literal(f"{about} {model.spec.outcome_words}"))
    return model, name


def run_of(ws: Workspace, model: FittedModel) -> Result | None:
    """The run that `model_input`'s model came from; None for a model file."""
    result = ws.result()
    return result if result and model in result.models.values() else None


def time_input(ws: Workspace, model: FittedModel, key: str) -> float:
    """The time by which this model's risks are shown, on every page."""
    return horizon_input(ws, f"{key}.horizon", model.horizon, model.last_time, model.spec.time_unit)


def _uploaded_model(ws: Workspace) -> tuple[FittedModel, str]:
    def keep() -> None:
        if file := st.session_state["model/file"]:
            ws.set("model.upload", ws.keep_upload(file.name, file.getvalue()).digest)

    def forget(digest: str) -> None:
        ws.forget("model.upload")
        ws.forget(digest)  # What was typed into this model's form.

    if (upload := ws.upload(ws.get("model.upload"))) is None:
        next_step = st.container()
        help = "A file ending in .survcore, downloaded from the Results page here or elsewhere."
        label = "Upload a model file" if ws.result() else "Or upload a model file that you were sent"
        st.file_uploader(label, key="model/file", on_change=keep, help=help)
        with next_step:
            ws.require_result()
        st.stop()
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(f":material/description: **{literal(upload.name)}**")
        st.button("Use another model", on_click=forget, args=[upload.digest], type="tertiary")
    return ws.cached(("model", upload.digest), lambda: load_model(upload.path)), upload.digest
