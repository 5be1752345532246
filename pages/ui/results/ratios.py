"""The tab of hazard ratios, with the choice of fit and of reference levels."""

from collections.abc import Callable

import streamlit as st

from pages.ui.downloads import download_table
from pages.ui.inputs import ask
from pages.ui.results.state import RatiosState
from pages.ui.tables import show_table
from pages.ui.text import literal
from survcore.evaluation.ratios.display import as_text, ratio_notes
from survcore.evaluation.ratios.table import RatioTable
from survcore.evaluation.ratios.terms import category_levels
from survcore.runs.result import Result

_FITS = {"auto": "Classical, if there are enough events", "classical": "Classical", "penalised": "Penalised"}
_MOST_MENUS = 50
# A longer table scrolls.
_MOST_ROWS_AS_TEXT = 40


def chosen_ratios(state: RatiosState, result: Result) -> tuple[str, tuple[tuple[str, str], ...]]:
    """The fit and the reference levels that the inputs stand at, whether or not they are on the screen."""
    return state.fit.get(result.plan.ratios), tuple(state.reference.get(result.plan.reference).items())


def show_ratios(state: RatiosState, ratios: RatioTable, show_plot: Callable[[], None]) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        help = "Classical ratios are those that papers publish. Penalised ones are steadier where events are few."
        menu = {"options": list(_FITS), "format_func": _FITS.get}
        ask(st.selectbox, "Fit", state.fit, ratios.kind, help=help, width=320, **menu)
        if levels := category_levels(ratios.cohort):
            with st.popover("Reference levels"):
                for column in list(levels)[:_MOST_MENUS]:
                    _reference_input(state, ratios, column, levels[column])
        download_table("Hazard ratios (CSV)", ratios.frame, "hazard-ratios.csv", "This table, unrounded.")
    show_table(as_text(ratios), as_text=len(ratios.frame) <= _MOST_ROWS_AS_TEXT)
    st.caption(literal(" ".join(ratio_notes(ratios))))
    show_plot()


def _reference_input(state: RatiosState, ratios: RatioTable, column: str, levels: list[str]) -> None:
    choice, shown = state.levels[column], ratios.reference.get(column, levels[0])

    def keep() -> None:
        state.reference.set(state.reference.get(dict(ratios.reference)) | {column: choice.get(shown)})

    label = literal(ratios.cohort.spec.column_in_words(column))
    ask(st.selectbox, label, choice, shown, options=sorted(levels), on_change=keep)
