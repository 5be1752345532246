"""A figure on the page, with its line of help and its downloads."""

from typing import Literal

import streamlit as st

from pages.ui.text import literal
from survcore.export.screen import to_plotly
from survcore.export.tables import file_name
from survcore.figure import Figure

_DOWNLOADS = {
    "png": ("image/png", "A picture at 300 dpi, for slides and documents."),
    "svg": ("image/svg+xml", "A drawing that can be edited and enlarged."),
    "pdf": ("application/pdf", "A drawing for journals."),
    "csv": ("text/csv", "The numbers behind the figure."),
}
_TOOLBAR = {"displaylogo": False, "showSendToCloud": False, "modeBarButtonsToRemove": ["toImage", "autoScale2d"]}


def show_figure(figure: Figure, key: str, selectable: bool = False) -> list[str]:
    """Draw the figure. Returns the ids of the selected points, or "row,column" for a heat map's cell."""
    with st.container(gap="xsmall"):
        st.markdown(f"**{literal(figure.title)}**")
        st.caption(literal(f"{figure.help} {figure.note}".strip()))
    chart = to_plotly(figure, dark=st.context.theme.type == "dark")
    selected = []
    if selectable:
        modes: list[Literal["points", "box", "lasso"]] = ["points"] if figure.heat_map else ["points", "box", "lasso"]
        chart.layout.dragmode = "pan" if figure.heat_map else "select"
        event = st.plotly_chart(chart, key=key, config=_TOOLBAR, on_select="rerun", selection_mode=modes)
        selected = [str(point["customdata"][0]) for point in event.selection.points if point.get("customdata")]
    else:
        st.plotly_chart(chart, key=key, config=_TOOLBAR)
    show_downloads(figure, key)
    return selected


def show_downloads(figure: Figure, key: str) -> None:
    with st.container(horizontal=True, horizontal_alignment="right", key=f"{key}-downloads"):
        for kind in _DOWNLOADS:
            _download(figure, kind, key)


def _download(figure: Figure, kind: str, key: str) -> None:
    def contents() -> bytes:
        from survcore.export.print_figure import figure_bytes  # matplotlib loads slowly, and only downloads need it

        return figure_bytes(figure, kind)

    mime, help = _DOWNLOADS[kind]
    name = file_name(figure.title, kind)
    st.download_button(
        kind.upper(),
        contents,
        name,
        mime,
        key=f"{key}-{kind}",
        help=help,
        on_click="ignore",
        type="tertiary",
        icon=":material/download:",
    )
