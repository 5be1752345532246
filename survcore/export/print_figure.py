"""Draw a figure for print with matplotlib, which needs no browser."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from textwrap import fill
from typing import Any
from unicodedata import east_asian_width

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import FuncFormatter, NullFormatter
from matplotlib.transforms import blended_transform_factory

from survcore.export.fonts import fonts_for
from survcore.export.tables import csv_bytes
from survcore.figure import (
    MAX_CURVE_POINTS,
    MAX_SCATTER_POINTS,
    AtRisk,
    Axis,
    Curve,
    Figure,
    HeatMap,
    Layer,
    Points,
    brief,
    style,
)

_DASHES = ("solid", "dashdot", "dotted", (0, (8, 3)))
_SYMBOLS = "osD^"
_INK = "#4A505A"
_WIDTH = 6.5
_UNDATED: dict[str, dict[str, Any]] = {"svg": {"Date": None, "Creator": None}, "pdf": {"CreationDate": None}}
# Text stays text in an SVG, to be searched and edited; a fixed salt gives the same file each time.
_LOOK: dict[Any, Any] = {"svg.fonttype": "none", "svg.hashsalt": "survcore"}
_LOOK |= {"xtick.labelsize": 9, "ytick.labelsize": 9, "axes.labelsize": 9.5}
_NO_FONT = "Letters shown as [numbers] need a font that this computer lacks. Install one, such as Noto, or use the SVG."
# Fonts and the parser of mathematics are shared by all of matplotlib's figures, and the server has threads.
_DRAWING = threading.Lock()


class _ShownCanvas(Canvas):
    """A notebook shows matplotlib's own figures only once pyplot has been used."""

    def _repr_png_(self) -> bytes:
        file = BytesIO()
        with _DRAWING:
            self.savefig(file, format="png")
        return file.getvalue()


def figure_bytes(figure: Figure, kind: str) -> bytes:
    """The figure as a "png" (300 dpi), "svg" or "pdf" file, or its numbers as "csv"."""
    if kind == "csv":
        return csv_bytes(figure.table())
    file = BytesIO()
    with _drawn(figure, viewer_has_fonts=kind == "svg") as canvas:
        canvas.savefig(file, format=kind, dpi=300, metadata=_UNDATED.get(kind))
    return file.getvalue()


def to_matplotlib(figure: Figure) -> Canvas:
    """The figure as matplotlib's own, to be changed further or saved. pyplot does not know of it."""
    with _drawn(figure, viewer_has_fonts=False) as canvas:
        return canvas


@contextmanager
def _drawn(figure: Figure, viewer_has_fonts: bool) -> Iterator[Canvas]:
    with _DRAWING:
        fonts = fonts_for(figure.text())
        if fonts.missing and not viewer_has_fonts:
            figure = replace(
                figure.reworded(fonts.spelt_out), note=f"{fonts.spelt_out(figure.note)} {_NO_FONT}".strip()
            )
        with rc_context(_LOOK), fonts.in_use():
            yield _draw(figure)


def _text(text: str, width: int = 200) -> str:
    """Wrapped to `width` Latin letters, of which an East Asian one takes two. matplotlib reads $…$ as mathematics."""
    wide = sum(east_asian_width(letter) in ("W", "F") for letter in text)
    return fill(text, width * len(text) // (len(text) + wide) if wide else width).replace("$", r"\$")


def _draw(figure: Figure) -> Canvas:
    height = max(4.4, 1.5 + (0.46 if figure.rulers else 0.24) * len(figure.y.categories))
    table_height = 0.2 * (len(figure.at_risk.counts) + 1) if figure.at_risk else 0
    canvas = _ShownCanvas(figsize=(_WIDTH, height + table_height), layout="constrained")
    if figure.at_risk:
        axes, table = canvas.subplots(2, sharex=True, height_ratios=(height - 1.4, table_height))
        _at_risk(table, figure.at_risk, figure.curves)
        axes.tick_params(labelbottom=True)
    else:
        axes = canvas.subplots()
    canvas.suptitle(_text(figure.title, 66), x=0.01, ha="left", fontsize=11, fontweight="bold")
    if figure.note:
        note = axes.set_title(_text(figure.note, 84), loc="left", fontsize=8.5, color=_INK)
        # From the canvas's edge, as long labels can leave the axes narrower than the note.
        note.set(x=0.01, transform=blended_transform_factory(canvas.transFigure, note.get_transform()))

    if figure.heat_map:
        _heat_map(axes, figure.heat_map)
    legend = [
        (curve.name, _curve(axes, curve.thinned(MAX_CURVE_POINTS), place)) for place, curve in enumerate(figure.curves)
    ]
    for place, points in enumerate(figure.points):
        legend.append((points.name, _points(axes, points.thinned(MAX_SCATTER_POINTS), place, figure.horizontal)))
    for place, bars in enumerate(figure.bars):
        draw, at, length = (axes.barh, bars.y, bars.x) if figure.horizontal else (axes.bar, bars.x, bars.y)
        legend.append((bars.name, draw(at, length, bars.width, color=style(bars.colour, place)[0])))
        _error_bars(axes, bars, figure.horizontal, _INK)
    for place, shapes in enumerate(figure.shapes):
        outlines = PolyCollection(list(shapes.outlines), facecolors=style(shapes.colour, place)[0])
        legend.append((shapes.name, axes.add_collection(outlines)))
    for row, ruler in enumerate(figure.rulers):
        axes.plot(*ruler.strokes(row), color=_INK, linewidth=0.9)
        for x, y, label in zip(ruler.at, ruler.label_heights(row), ruler.labels, strict=True):
            axes.text(x, y, _text(label), ha="center", va="center", fontsize=7)
    for line in figure.references:
        (axes.axvline if line.axis == "x" else axes.axhline)(line.value, color=_INK, linewidth=0.8, linestyle="dotted")

    _frame(axes, figure)
    if named := [(_text(name, 40), handle) for name, handle in legend if name]:
        names, handles = zip(*named, strict=True)
        columns = max(1, min(4, 84 // (8 + min(40, max(map(len, names))))))
        canvas.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False, fontsize=8.5)
    return canvas


def _frame(axes: Axes, figure: Figure) -> None:
    if figure.shapes:
        axes.autoscale()
        axes.set_aspect("equal")
        axes.set_axis_off()
        return
    _axis(axes, "x", figure.x)
    _axis(axes, "y", figure.y)
    if figure.horizontal:
        axes.invert_yaxis()
    if figure.x.hidden:
        axes.xaxis.set_visible(False)
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
    elif not figure.heat_map:
        axes.grid(axis="x" if figure.horizontal else "y", color="#E6E8EB", linewidth=0.6)
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)


def _axis(axes: Axes, which: str, axis: Axis) -> None:
    drawn = axes.xaxis if which == "x" else axes.yaxis
    drawn.set_label_text(_text(axis.label, 70 if which == "x" else 42))
    if axis.log:
        axes.set(**{f"{which}scale": "log"})
        drawn.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        drawn.set_minor_formatter(NullFormatter())
    if axis.percent:
        drawn.set_major_formatter(FuncFormatter(lambda value, _: f"{round(100 * value, 6) + 0:g}%".replace("-", "−")))
    if axis.limits:
        axes.set(**{f"{which}lim": axis.limits})
    if len(axis.ticks):
        drawn.set_ticks(axis.ticks)
    if count := len(axis.categories):
        names = [_text(brief(name, 52), 52 if which == "y" else max(8, 70 // count)) for name in axis.categories]
        drawn.set_ticks(range(count), names)
        axes.set(**{f"{which}lim": (-0.5, count - 0.5)})


def _curve(axes: Axes, curve: Curve, place: int) -> object:
    colour, lap = style(curve.colour, place)
    if curve.low is not None and curve.high is not None:
        step: Any = "post" if curve.step else None
        band = axes.fill_between(curve.x, curve.low, curve.high, step=step, color=colour, alpha=curve.opacity, lw=0)
        if curve.area:
            return band
    dash = "dashed" if curve.dashed else _DASHES[lap % len(_DASHES)]
    shape = "steps-post" if curve.step else "default"
    return axes.plot(curve.x, curve.y, color=colour, linestyle=dash, drawstyle=shape, linewidth=1.6)[0]


def _points(axes: Axes, points: Points, place: int, horizontal: bool) -> object:
    colour, lap = style(points.colour, place)
    _error_bars(axes, points, horizontal, colour)
    look: dict[str, Any] = {"marker": _SYMBOLS[lap % len(_SYMBOLS)], "s": 30 if len(points.x) < 60 else 12}
    if points.values is None:
        return axes.scatter(points.x, points.y, color=colour, linewidths=0, **look)
    dots = axes.scatter(points.x, points.y, c=points.values, cmap="viridis", linewidths=0, **look)
    axes.figure.colorbar(dots, label=_text(points.scale, 50))
    return dots


def _error_bars(axes: Axes, layer: Layer, horizontal: bool, colour: str) -> None:
    if layer.low is not None and layer.high is not None:
        draw, at = (axes.hlines, layer.y) if horizontal else (axes.vlines, layer.x)
        draw(at, layer.low, layer.high, color=colour, linewidth=1.2)


def _heat_map(axes: Axes, heat_map: HeatMap) -> None:
    x, y = heat_map.centres()
    cells = axes.pcolormesh(x, y, heat_map.values, cmap="viridis", shading="nearest", rasterized=True)
    cells.set_clim(*heat_map.limits())
    axes.figure.colorbar(cells, label=_text(heat_map.scale, 50))
    for row, column, text, ink in heat_map.labels():
        axes.text(x[column], y[row], text, color=ink, ha="center", va="center", fontsize=8)
    if heat_map.marked:
        axes.plot(*heat_map.outline(), color=style(1, 0)[0], linewidth=2.5)


def _at_risk(axes: Axes, at_risk: AtRisk, curves: Sequence[Curve]) -> None:
    for row, counts in enumerate(at_risk.counts.values()):
        colour = style(curves[row].colour, row)[0]
        for time, count in zip(at_risk.times, counts, strict=True):
            axes.text(time, row + 1, f"{count:,}", ha="center", va="center", fontsize=8.5, color=colour)
    names = ["At risk", *(_text(brief(name, 22)) for name in at_risk.counts)]
    axes.set_yticks(np.arange(len(names)), names, fontsize=8.5)
    axes.get_yticklabels()[0].set_fontweight("bold")
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(length=0, pad=20, labelbottom=False)
    axes.spines[:].set_visible(False)
