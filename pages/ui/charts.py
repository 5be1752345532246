"""A figure on the page, with its line of help and its downloads."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

import streamlit as st

from pages.ui.downloads import Offer, download_menu
from pages.ui.screen import sent_by
from pages.ui.text import literal
from survcore.explain.selection import Selection
from survcore.export.screen import to_plotly
from survcore.export.tables import file_name
from survcore.figure import Figure

_FORMATS = {
    "png": "PNG, a picture at 300 dpi",
    "svg": "SVG, a drawing to edit",
    "pdf": "PDF, for journals",
    "csv": "CSV, the numbers",
}
_TOOLBAR = {"displaylogo": False, "showSendToCloud": False, "modeBarButtonsToRemove": ["toImage", "autoScale2d"]}


def show_figure(
    figure: Figure, key: str, selectable: bool = False, on_select: Callable[[Selection], None] | None = None
) -> Selection:
    """Draw the figure, and return what is selected in it. A heat map's cell has the id "row,column"."""
    with st.container(gap="xsmall"):
        st.markdown(f"**{literal(figure.title)}**")
        st.caption(literal(f"{figure.help} {figure.note}".strip()))
    chart = to_plotly(figure, dark=st.context.theme.type == "dark")
    selected = Selection()
    if selectable or on_select:
        modes: list[Literal["points", "box", "lasso"]] = ["points"] if figure.heat_map else ["points", "box", "lasso"]
        chart.layout.dragmode = "pan" if figure.heat_map else "select"

        def tell() -> None:
            if on_select:
                on_select(_selection(sent_by(key)))

        selected = _selection(st.plotly_chart(chart, key=key, config=_TOOLBAR, on_select=tell, selection_mode=modes))
    else:
        st.plotly_chart(chart, key=key, config=_TOOLBAR)
    show_downloads(figure, key)
    return selected


def _selection(event: Any) -> Selection:
    found = event["selection"]
    return Selection(
        ids=[str(point["customdata"][0]) for point in found["points"] if point.get("customdata")],
        boxes=[(box["x"], box["y"]) for box in found["box"]],
        lassos=[(lasso["x"], lasso["y"]) for lasso in found["lasso"]],
    )


def show_downloads(figure: Figure, key: str) -> None:
    """A menu of the formats."""
    offers = {
        words: Offer(partial(_contents, figure, kind), file_name(figure.title, kind))
        for kind, words in _FORMATS.items()
    }
    with st.container(horizontal=True, horizontal_alignment="right"):
        download_menu("Save figure", offers, key, type="tertiary")


def _contents(figure: Figure, kind: str) -> bytes:
    from survcore.export.print_figure import figure_bytes  # matplotlib loads slowly, and only downloads need it

    return figure_bytes(figure, kind)
