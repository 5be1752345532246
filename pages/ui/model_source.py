"""Choosing a model: the one from this tab's run, or a model file."""

import streamlit as st

from pages.ui.session import Workspace
from pages.ui.text import literal
from survcore.data.messages import counted
from survcore.export.model_file import load_model
from survcore.models.fitted import FittedModel
from survcore.models.registry import MODELS

_RUN, _FILE = "The model just trained", "A model file"


def model_input(ws: Workspace) -> tuple[FittedModel, str]:
    """The model, and a name for it in cache keys. The page stops here until there is one. All pages share the choice."""
    result = ws.result()
    looks = {"options": [_RUN, _FILE], "horizontal": True, "label_visibility": "collapsed"}
    if result and ws.widget(st.radio, "Model", key="model.source", default=_RUN, **looks) == _RUN:
        model, name = result.model, str(ws.run_id)
    else:
        model, name = _uploaded_model(ws)
    size = f"{counted(model.patients, 'patient')} with {counted(model.events, 'event')}"
    updated = f", then recalibrated on {model.recalibration.patients:,}" if model.recalibration else ""
    predictors = counted(len(model.encoder.inputs), "predictor")
    st.caption(f"{MODELS[model.name].title}, with {predictors}. Trained on {size}{updated}.")
    return model, name


def _uploaded_model(ws: Workspace) -> tuple[FittedModel, str]:
    def keep() -> None:
        if file := st.session_state["model/file"]:
            ws.set("model.upload", ws.keep_upload(file.name, file.getvalue()).digest)

    if (upload := ws.upload(ws.get("model.upload"))) is None:
        help = "A file ending in .survcore, downloaded from the Results page here or elsewhere."
        st.file_uploader("Model file", key="model/file", on_change=keep, help=help)
        st.stop()
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        st.markdown(f":material/description: **{literal(upload.name)}**")
        st.button("Use another model", on_click=ws.forget, args=["model.upload"], type="tertiary")
    return ws.cached(("model", upload.digest), lambda: load_model(upload.path)), upload.digest
