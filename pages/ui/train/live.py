"""A run as it goes: its place in the queue, its progress, and the charts that move."""

from typing import Any

import numpy as np
import pyarrow as pa
import streamlit as st

from pages.ui.charts import show_downloads
from pages.ui.text import literal
from pages.ui.workspace import Workspace
from survcore.figure import Figure, style
from survcore.progress import Event
from survcore.runs.history import history_figures, history_of, progress_of, trials_figure, trials_of
from survcore.service.store import Run

# Seconds between looks at a run, by its state.
PACE = {"running": 0.4, "queued": 2.5}
MOST_POINTS = 300
_LEGEND_ABOVE = {"orient": "top", "offset": 2, "padding": 0, "layout": {"anchor": "end"}}
_LEGEND_BELOW = {"orient": "bottom", "offset": 2, "padding": 0, "columns": 2, "labelLimit": 190, "labelFontSize": 12}


def show_status(ws: Workspace, run: Run, events: list[Event] | None = None, named: bool = False) -> None:
    """Where an unfinished run stands, with the button that cancels or resumes it."""
    status = ws.status(run)
    if status.state == "finished":
        return
    name = literal(f"“{run.record().title}”") if named else "This run"
    with st.container(horizontal=True, vertical_alignment="center"):
        if status.state == "queued":
            place = f"with {status.ahead} ahead of it in the queue" if status.ahead else "and is next in the queue"
            st.progress(0.0, f"{name} is waiting for a free core, {place}.")
        elif status.state == "running":
            share, words = progress_of(run.events() if events is None else events)
            st.progress(share, f"{name} · {words}" if named else words)
        elif status.state == "failed":
            st.error(f"{name} failed. {literal(status.reason)}", icon=":material/error:")
        else:
            st.info(f"{name} was cancelled.", icon=":material/stop_circle:")
        if status.active:
            if st.button("Cancel", key=f"cancel-{run.id}", icon=":material/stop:"):
                ws.cancel(run)
                st.rerun()
        elif run.exists() and not ((ending := run.ending()) and ending.hopeless):
            hint = "Start again with the same settings, keeping the trials, folds and resamples that were finished."
            if st.button("Resume", key=f"resume-{run.id}", icon=":material/resume:", help=hint):
                ws.resume(run)
                st.rerun()


def _spec(figure: Figure) -> dict[str, Any]:
    """It holds none of the numbers: a chart is redrawn in place only while its specification stays the same."""
    layers = [*figure.curves, *figure.points]
    colours = {"domain": [layer.name for layer in layers], "range": [style(layer.colour, 0)[0] for layer in layers]}
    faint = {"field": "series", "oneOf": [curve.name for curve in figure.curves if curve.dashed]}
    behind = {"opacity": (0.55, 1), "strokeDash": ([4, 3], [1, 0]), "size": (1.5, 2.5)} if faint["oneOf"] else {}
    return {
        "mark": {"type": "line" if figure.curves else "circle", "size": 2.5 if figure.curves else 70, "tooltip": True},
        "encoding": {
            "x": {"field": "x", "type": "quantitative", "title": figure.x.label, "axis": {"tickMinStep": 1}},
            "y": {"field": "y", "type": "quantitative", "title": figure.y.label, "scale": {"zero": False}},
            "color": {"field": "series", "type": "nominal", "scale": colours, "title": None},
            **{name: {"condition": {"test": faint, "value": old}, "value": new} for name, (old, new) in behind.items()},
        },
        "title": {"text": figure.title, "fontSize": 15, "offset": 4 if behind else -14},
        "config": {
            "legend": _LEGEND_BELOW if behind else _LEGEND_ABOVE,
            "axis": {"titlePadding": 6, "labelPadding": 4, "tickCount": 5},
        },
        "padding": {"top": 2, "bottom": 2},
        "usermeta": {"embedOptions": {"actions": False}},
    }


def _moving_chart(figure: Figure) -> None:
    """In Vega-Lite, as Plotly flickers at each update."""
    layers = [layer.thinned(MOST_POINTS) for layer in (*figure.curves, *figure.points)]
    marks = {
        "series": pa.array([layer.name for layer in layers for _ in layer.x], pa.string()),
        "x": np.concatenate([layer.x for layer in layers]),
        "y": np.concatenate([layer.y for layer in layers]),
    }
    height = 300 if any(curve.dashed for curve in figure.curves) else 250
    st.vega_lite_chart(pa.table(marks), _spec(figure), height=height, alt=figure.title)
    st.caption(f"{figure.help} {figure.note}" if len(marks["x"]) else "This fills in as the network learns.")


def live_figures(events: list[Event], expecting: bool) -> list[Figure]:
    """While `expecting` a first point there are empty axes, so that the browser loads its chart library meanwhile."""
    trials = trials_of(events)
    figures = ([trials_figure(trials)] if trials else []) + history_figures(history_of(events))
    if expecting and not figures:
        return history_figures({"loss": [], "validation_loss": [], "validation_c": []})
    return figures


def show_charts(figures: list[Figure], downloads: bool) -> None:
    """Two to a row, redrawn in place."""
    grid = st.grid(2, min_column_width=340, gap="medium")
    for figure in figures:
        key = f"live-{figure.title.lower().replace(' ', '-')}"
        with grid.container(key=key, gap="xsmall"):
            _moving_chart(figure)
            if downloads:
                show_downloads(figure, key)
