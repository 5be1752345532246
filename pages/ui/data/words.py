"""Naming the event, and giving columns a label and a unit."""

from collections.abc import Iterable
from functools import partial

import streamlit as st

from pages.ui.data.state import WordsState
from pages.ui.inputs import ask
from pages.ui.text import literal
from survcore.data.spec import CohortSpec

_MOST_DESCRIBED = 60


def with_words(state: WordsState, spec: CohortSpec) -> CohortSpec:
    """`spec` with what the user has typed in `words_input`."""
    names = state.described.get([])
    typed = {
        field: getattr(spec, field)
        | {name: text.strip() for name in names if (text := part[name].get(None)) is not None}
        for field, part in (("labels", state.labels), ("units", state.units))
    }
    event, competing = state.event_name.get(spec.event_name), state.competing_name.get(spec.competing_name)
    return spec.but(event_name=event.strip(), competing_name=competing.strip(), **typed)


def words_input(state: WordsState, spec: CohortSpec, predictors: Iterable[str]) -> None:
    """The boxes start with the words that `spec` has, which may come from the file."""
    section = st.expander("Name the event, and give columns a label and a unit", key=state.key, on_change="rerun")
    if not section.open:
        return

    def remember(name: str) -> None:
        state.described.set(list(dict.fromkeys([*state.described.get([]), name])))

    with section:
        help = "It completes “the risk of …” on every page, figure and report."
        ask(st.text_input, "The event is", state.event_name, spec.event_name, placeholder="Such as death", help=help)
        if unnamed := spec.but(competing_name="").competing_in_words:
            ask(st.text_input, "The competing event is", state.competing_name, spec.competing_name, placeholder=unnamed)
        with st.grid(2, min_column_width=360):
            for name in list(predictors)[:_MOST_DESCRIBED]:
                with st.container(horizontal=True, wrap=False):
                    for label, part, said, width in (
                        (f"Label of “{name}”", state.labels, spec.labels, 280),
                        ("Unit", state.units, spec.units, 110),
                    ):
                        kept = partial(remember, name)
                        ask(st.text_input, literal(label), part[name], said.get(name, ""), on_change=kept, width=width)
