"""Draw a figure with Plotly."""

from collections.abc import Sequence
from html import escape
from typing import Any

import numpy as np
import plotly.graph_objects as go

from survcore.figure import (
    MAX_CURVE_POINTS,
    MAX_SCATTER_POINTS,
    AtRisk,
    Axis,
    Bars,
    Curve,
    Figure,
    HeatMap,
    Layer,
    Points,
    Ruler,
    Shapes,
    brief,
    style,
)

Spec = dict[str, Any]

_DASHES = ("solid", "dashdot", "dot", "longdash")
_SYMBOLS = ("circle", "square", "diamond", "triangle-up")
_ROW_HEIGHT = 22
_TITLE_HEIGHT = 110


def to_plotly(figure: Figure, dark: bool = False) -> go.Figure:
    """The figure without its title, note and help, which wrap better as the page's own text."""
    ink = "#C9CED6" if dark else "#4A505A"
    traces = _heat_map(figure.heat_map) if figure.heat_map else []
    traces += [_bars(bars, place, figure.horizontal, ink) for place, bars in enumerate(figure.bars)]
    for place, curve in enumerate(figure.curves):
        traces += _curve(curve.thinned(MAX_CURVE_POINTS), place)
    for place, points in enumerate(figure.points):
        traces.append(_points(points.thinned(MAX_SCATTER_POINTS), place, figure.horizontal, ink))
    for row, ruler in enumerate(figure.rulers):
        traces += _ruler(ruler, row, ink)

    layout: Spec = {
        "height": max(380, 110 + (52 if figure.rulers else 26) * len(figure.y.categories)),
        "margin": {"l": 10, "r": 30, "t": 10, "b": 10},
        "xaxis": _axis(figure.x),
        "yaxis": _axis(figure.y, downwards=figure.horizontal),
        "showlegend": True,
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom", "traceorder": "normal"},
        "modebar": {"orientation": "v"},
        "barmode": "overlay",
        "shapes": [_reference(line.axis, line.value, ink) for line in figure.references],
    }
    if figure.shapes:
        layout["shapes"] += [_shapes(shapes, place) for place, shapes in enumerate(figure.shapes)]
        corners = np.concatenate([shapes.outlines for shapes in figure.shapes])
        x, y = np.column_stack([corners.min(axis=(0, 1)) - 0.2, corners.max(axis=(0, 1)) + 0.2]).tolist()
        layout["xaxis"] = {"visible": False, "fixedrange": True, "range": x}
        layout["yaxis"] = {"visible": False, "fixedrange": True, "range": y, "scaleanchor": "x"}
    if figure.heat_map:
        for axis in ("xaxis", "yaxis"):
            layout[axis]["showgrid"] = False
    if figure.at_risk:
        traces += _at_risk(figure.at_risk, figure.curves, layout)
    # Plotly's validation takes ten times as long as the drawing, so the tests run it instead. They also
    # watch `_validate`, which is not documented.
    return go.Figure({"data": traces, "layout": layout}, _validate=False)


def to_titled_plotly(figure: Figure) -> go.Figure:
    """For use outside the dashboard: with its title and note, and with Plotly checking each later change."""
    titled = go.Figure(to_plotly(figure).to_dict())
    title = {"text": _text(figure.title), "subtitle": {"text": _text(figure.note, 140)}, "y": 0.95, "yanchor": "top"}
    return titled.update_layout(
        title=title, margin_t=_TITLE_HEIGHT, height=titled.layout.height + _TITLE_HEIGHT, template="plotly_white"
    )


def _text(text: str, width: int = 80) -> str:
    """Plotly reads some HTML, and $…$ as mathematics."""
    return escape(brief(text, width), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def _axis(axis: Axis, downwards: bool = False) -> Spec:
    spec: Spec = {"title": {"text": _text(axis.label)}, "automargin": True, "zeroline": False}
    spec["type"] = "log" if axis.log else "linear"
    spec["hoverformat"] = ".1%" if axis.percent else ".4~g"
    if axis.hidden:
        spec["visible"] = False
    if axis.percent:
        spec["tickformat"] = ".1~%"
    if axis.limits:
        spec["range"] = np.log10(axis.limits).tolist() if axis.log else list(axis.limits)
    if len(axis.ticks):
        spec["tickvals"] = list(axis.ticks)
    if count := len(axis.categories):
        spec["tickvals"] = list(range(count))
        spec["ticktext"] = [_text(name, 52) for name in axis.categories]
        spec["range"] = [count - 0.5, -0.5] if downwards else [-0.5, count - 0.5]
    return spec


def _trace(layer: Layer) -> Spec:
    x, y = np.asarray(layer.x, dtype=float), np.asarray(layer.y, dtype=float)
    return {"type": "scatter", "x": x, "y": y, "name": _text(layer.name), "showlegend": bool(layer.name)}


def _error_bars(layer: Layer, horizontal: bool, colour: str) -> Spec:
    if layer.low is None or layer.high is None:
        return {}
    centre = np.asarray(layer.x if horizontal else layer.y)
    lengths = {"array": layer.high - centre, "arrayminus": centre - layer.low}
    return {"error_x" if horizontal else "error_y": lengths | {"color": colour, "thickness": 1.5, "width": 3}}


def _curve(curve: Curve, place: int) -> list[Spec]:
    colour, lap = style(curve.colour, place)
    shape = "hv" if curve.step else "linear"
    common = _trace(curve) | {"mode": "lines", "legendgroup": str(place)}
    dash = "dash" if curve.dashed else _DASHES[lap % len(_DASHES)]
    line = common | {"line": {"color": colour, "shape": shape, "dash": dash, "width": 2.2}}
    if curve.low is None or curve.high is None:
        return [line]
    red, green, blue = bytes.fromhex(colour[1:])
    edge = common | {"line": {"width": 0, "shape": shape}, "showlegend": False, "hoverinfo": "skip"}
    fill = {"fill": "tonexty", "fillcolor": f"rgba({red},{green},{blue},{curve.opacity})"}
    if curve.area:
        shares = {"customdata": curve.high - curve.low, "hovertemplate": "%{x}: %{customdata:.1%}"}
        return [edge | {"y": curve.low}, common | fill | shares | {"y": curve.high, "line": edge["line"]}]
    return [edge | {"y": curve.low}, edge | fill | {"y": curve.high}, line]


def _colour_bar(title: str) -> Spec:
    return {
        "colorscale": "Viridis",
        "colorbar": {"title": {"text": _text(title, 50), "side": "right"}, "thickness": 12},
    }


def _points(points: Points, place: int, horizontal: bool, ink: str) -> Spec:
    colour, lap = style(points.colour, place)
    marker: Spec = {"color": colour, "symbol": _SYMBOLS[lap % len(_SYMBOLS)], "size": 9 if len(points.x) < 60 else 6}
    if points.values is not None:
        # Without a rim, one end of the scale is lost in the page's background.
        marker |= {"color": points.values, "line": {"color": ink, "width": 0.5}} | _colour_bar(points.scale)
    trace = _trace(points) | {"mode": "markers", "marker": marker} | _error_bars(points, horizontal, colour)
    if points.ids is not None:
        ids = [str(name) for name in points.ids]
        trace |= {"customdata": [[name] for name in ids], "hovertext": [_text(name) for name in ids]}
    return trace


def _bars(bars: Bars, place: int, horizontal: bool, ink: str) -> Spec:
    look = {"orientation": "h" if horizontal else "v", "width": bars.width}
    marker = {"color": style(bars.colour, place)[0]}
    return _trace(bars) | look | {"type": "bar", "marker": marker} | _error_bars(bars, horizontal, ink)


def _shapes(shapes: Shapes, place: int) -> Spec:
    """One path, which a browser draws in a fraction of the time of a filled trace."""
    outlines = ("L".join(f"{x:g},{y:g}" for x, y in outline) for outline in shapes.outlines.round(3).tolist())
    look = {"fillcolor": style(shapes.colour, place)[0], "line": {"width": 0}, "opacity": 1}
    path = "".join(f"M{outline}Z" for outline in outlines)
    return {"type": "path", "path": path, "name": _text(shapes.name), "showlegend": True} | look


def _ruler(ruler: Ruler, row: int, ink: str) -> list[Spec]:
    line = {"mode": "lines", "line": {"color": ink, "width": 1}, "hoverinfo": "skip"}
    labels = {"mode": "text", "text": list(map(_text, ruler.labels)), "hoverinfo": "skip"}
    return [
        _trace(Layer("", *ruler.strokes(row))) | line,
        _trace(Layer("", ruler.at, ruler.label_heights(row))) | labels,
    ]


def _heat_map(heat_map: HeatMap) -> list[Spec]:
    x, y = heat_map.centres()
    traces = [{"type": "heatmap", "x": x, "y": y, "z": heat_map.values, "name": ""} | _colour_bar(heat_map.scale)]
    traces[0]["zmin"], traces[0]["zmax"] = heat_map.limits()
    if labels := heat_map.labels():
        rows, columns, texts, inks = (list(part) for part in zip(*labels, strict=True))
        # Plotly can't select a heat map's cells, so clear markers stand in for them.
        traces[0]["hoverinfo"] = "skip"
        traces.append(
            _trace(Layer("", x[columns], y[rows]))
            | {"mode": "markers+text", "text": texts, "textfont": {"color": inks}, "hoverinfo": "text"}
            | {"marker": {"symbol": "square", "size": 44, "color": "rgba(0,0,0,0)"}}
            | {"customdata": [[f"{row},{column}"] for row, column in zip(rows, columns, strict=True)]}
        )
    if heat_map.marked:
        outline = {"mode": "lines", "line": {"color": style(1, 0)[0], "width": 4}, "hoverinfo": "skip"}
        traces.append(_trace(Layer("", *heat_map.outline())) | outline)
    return traces


def _reference(axis: str, value: float, ink: str) -> Spec:
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": value, f"{axis}1": value, f"{other}0": 0, f"{other}1": 1, f"{other}ref": f"{other} domain"}
    return {"type": "line", "line": {"color": ink, "width": 1, "dash": "dot"}} | ends


def _at_risk(at_risk: AtRisk, curves: Sequence[Curve], layout: Spec) -> list[Spec]:
    """Rows of counts on a second axis, for which the layout makes room under the plot."""
    names = ["<b>At risk</b>", *(_text(name, 22) for name in at_risk.counts)]
    table_height = _ROW_HEIGHT * len(names)
    layout["height"] += table_height
    plot_height = layout["height"] - 50
    layout["yaxis"]["domain"] = [(table_height + 50) / plot_height, 1]
    rows = _axis(Axis(categories=names), downwards=True) | {"ticktext": names, "ticklabelstandoff": 18}
    layout["yaxis2"] = rows | {"domain": [0, table_height / plot_height], "showgrid": False, "fixedrange": True}
    return [
        _trace(Layer("", at_risk.times, np.full(len(counts), row + 1.0)))
        | {
            "mode": "text",
            "text": [f"{count:,}" for count in counts],
            "textfont": {"color": style(curves[row].colour, row)[0]},
        }
        | {"yaxis": "y2", "hoverinfo": "skip", "cliponaxis": False}
        for row, counts in enumerate(at_risk.counts.values())
    ]
