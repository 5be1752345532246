"""The risk, kept in view above the form. Nothing in it changes size, so a click that follows typing never misses."""

from typing import NamedTuple

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.ui.text import literal
from survcore.explain.patient import Outlook, headlines
from survcore.models.fitted import FittedModel

_STYLE = """<style>
@media (min-width: 900px) and (min-height: 560px) {
    div:has(> .st-key-risk-banner) { position: sticky; top: 0; z-index: 90; background: Canvas }
    body:has([data-testid="stExpandSidebarButton"]) div:has(> .st-key-risk-banner) { top: 3.75rem }
    .st-key-risk-cautions p { white-space: nowrap; overflow: hidden; text-overflow: ellipsis }
    input { scroll-margin-top: 14rem }
}
.st-key-risk-banner { padding: 0.6rem 1rem }
.st-key-risk-figures [data-testid="stMetricValue"] { font-size: 1.5rem }
</style>"""


class Banner(NamedTuple):
    figures: DeltaGenerator
    controls: DeltaGenerator
    cautions: DeltaGenerator


def banner() -> Banner:
    """Its places, to be filled once the form below it has been read."""
    st.html(_STYLE)
    with st.container(border=True, key="risk-banner", gap="xxsmall"):
        with st.container(horizontal=True):
            figures = st.container(horizontal=True, key="risk-figures", gap="medium")
            controls = st.container(horizontal=True, vertical_alignment="bottom", width="content")
        return Banner(figures, controls, st.container(key="risk-cautions"))


def show_risk(places: Banner, model: FittedModel, found: Outlook, cautions: list[str]) -> None:
    """The risks with their interval, and one line on whether the training patients cover this one."""
    for label, value, help in headlines(model, found):
        places.figures.metric(literal(label), literal(value), help=literal(help), width="content")
    if words := literal(" ".join(cautions)):
        places.cautions.markdown(f":orange[:small[:material/warning: **Take care.** {words}]]", help=words)
    else:
        places.cautions.markdown(":gray[:small[Every value lies within the range of the training patients.]]")
