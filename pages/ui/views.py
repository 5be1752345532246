"""Laying out views."""

from collections.abc import Callable, Mapping, Sequence

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from pages.ui.charts import show_figure
from pages.ui.text import literal
from survcore.explain.selection import Selection
from survcore.figure import Figure


def show_open_tab(views: Mapping[str, Callable[[], None]], key: str) -> None:
    """A tab for each view, of which only the open one is worked out."""
    for tab, show in zip(st.tabs(list(views), key=key, on_change="rerun"), views.values(), strict=True):
        if tab.open:
            with tab:
                show()


def folded(title: str, key: str, chosen: str) -> DeltaGenerator | None:
    """An expander, or None while it is closed. What was `chosen` then stands below it: a new title would close it."""
    with st.container(gap="xxsmall"):
        section = st.expander(title, key=key, on_change="rerun")
        if chosen and not section.open:
            st.caption(literal(chosen))
    return section if section.open else None


def side_by_side(figures: Sequence[Figure], key: str, on_select: Callable[[Selection], None] | None = None) -> None:
    """Two to a row where there is room."""
    grid = st.grid(2, min_column_width=420, gap=("small", "large"))
    for place, figure in enumerate(figures):
        with grid.container():
            show_figure(figure, f"{key}-{place}", on_select=on_select)
