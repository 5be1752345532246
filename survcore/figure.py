"""A figure as plain data. Plotly draws it on screen, matplotlib for print, and its numbers export as a table."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, field, is_dataclass, replace
from importlib import import_module
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from survcore.arrays import Floats, Ints

MAX_CURVE_POINTS = 500
MAX_SCATTER_POINTS = 5000
_MOST_LABELLED_STEPS = 12
# Of a ruler, in rows.
_TICK_LENGTH, _LABEL_DISTANCE = 0.1, 0.26

# Okabe and Ito's colours, which stay apart under colour blindness; further layers differ by dashes and symbols.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
Colour = int | Literal["grey"] | None
"""A place in the palette, or grey for context. None takes the layer's place among those of its kind."""


@dataclass(frozen=True)
class Axis:
    """With `categories`, position i on the axis is labelled categories[i]; a y axis then reads downwards."""

    label: str = ""
    limits: tuple[float, float] | None = None
    _: KW_ONLY
    percent: bool = False
    log: bool = False
    hidden: bool = False
    ticks: Sequence[float] = ()
    categories: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Layer:
    """Values at (x, y), with an interval from `low` to `high`. A layer without a name stays out of the legend."""

    name: str
    x: Floats
    y: Floats
    low: Floats | None = None
    high: Floats | None = None
    _: KW_ONLY
    colour: Colour = None

    def columns(self) -> dict[str, object]:
        return {"x": self.x, "y": self.y, "low": self.low, "high": self.high}

    def thinned(self, most: int) -> Self:
        """At most `most` evenly spaced entries, the first and last included."""
        if len(self.x) <= most:
            return self
        keep = np.linspace(0, len(self.x) - 1, most).round().astype(int)
        arrays = {name: values for name, values in vars(self).items() if np.ndim(values) == 1}
        return replace(self, **{name: np.asarray(values)[keep] for name, values in arrays.items()})


@dataclass(frozen=True, eq=False, kw_only=True)
class Curve(Layer):
    """A line with its band. A step holds each value until the next x. An `area` is its band alone, in full colour."""

    step: bool = False
    dashed: bool = False
    area: bool = False

    @property
    def opacity(self) -> float:
        """Of the band."""
        return 0.85 if self.area and self.colour != "grey" else 0.16


@dataclass(frozen=True, eq=False, kw_only=True)
class Points(Layer):
    """Markers with error bars. `values` colours them on a scale named `scale`; `ids` lets them be selected."""

    ids: Sequence[str] | None = None
    values: Floats | None = None
    scale: str = ""

    def columns(self) -> dict[str, object]:
        return super().columns() | {"id": self.ids, "value": self.values}


@dataclass(frozen=True, eq=False, kw_only=True)
class Bars(Layer):
    """Bars from zero, with error bars."""

    width: float = 0.7


@dataclass(frozen=True, eq=False)
class Shapes:
    """Filled outlines of one colour, as an array of shape (shapes, corners, 2)."""

    name: str
    outlines: Floats
    colour: Colour = None


@dataclass(frozen=True, eq=False)
class HeatMap:
    """`values[row, column]`, NaN where empty, on a scale named `scale`.

    Cells lie at the axes' categories, where they show their value and are selected as "row,column", or at `x` and `y`.
    The colours cover at least `least_span`, so that a trifling difference doesn't run from darkest to brightest.
    """

    values: Floats
    scale: str
    x: Floats | None = None
    y: Floats | None = None
    marked: tuple[int, int] | None = None
    least_span: float = 0.0

    def limits(self) -> tuple[float, float]:
        """The values at the two ends of the colour scale, which go below zero only if a cell does."""
        filled = self.values[np.isfinite(self.values)]
        low, high = (float(filled.min()), float(filled.max())) if len(filled) else (0.0, 1.0)
        span = max(high - low, self.least_span)
        start = max((low + high - span) / 2, min(low, 0))
        return start, start + span

    def centres(self) -> tuple[Floats, Floats]:
        rows, columns = (np.arange(size, dtype=float) for size in self.values.shape)
        return (columns if self.x is None else self.x), (rows if self.y is None else self.y)

    def outline(self) -> tuple[Floats, Floats]:
        """The corners of the marked cell, as x and y."""
        row, column = self.marked or (np.nan, np.nan)
        return column + 0.48 * np.array([-1, 1, 1, -1, -1]), row + 0.48 * np.array([-1, -1, 1, 1, -1])

    def labels(self) -> list[tuple[int, int, str, str]]:
        """Row, column, text and a legible ink for each filled cell of a map small enough to label."""
        filled = np.isfinite(self.values)
        if max(self.values.shape) > _MOST_LABELLED_STEPS:
            return []
        middle = sum(self.limits()) / 2
        return [
            (int(row), int(column), f"{value:#.3g}", "black" if value >= middle else "white")
            for (row, column), value in zip(np.argwhere(filled), self.values[filled], strict=True)
        ]


@dataclass(frozen=True, eq=False)
class Ruler:
    """A line from 0 to `length` with a labelled tick `at` each place. The nth lies on the y axis’s nth category."""

    length: float
    at: Floats
    labels: Sequence[str]
    under: Sequence[bool]

    def strokes(self, row: int) -> tuple[Floats, Floats]:
        """x and y of the line and its ticks, with NaN between them."""
        x = np.append([0, self.length, np.nan], np.outer(self.at, [1, 1, np.nan]))
        return x, np.append([0, 0, np.nan], np.outer(self._sides(), [0, _TICK_LENGTH, np.nan])) + row

    def label_heights(self, row: int) -> Floats:
        """y of each label's middle."""
        return row + _LABEL_DISTANCE * self._sides()

    def _sides(self) -> Floats:
        return np.where(self.under, 1.0, -1.0)


@dataclass(frozen=True)
class Reference:
    """A dotted line where `axis` equals `value`."""

    axis: Literal["x", "y"]
    value: float


@dataclass(frozen=True, eq=False)
class AtRisk:
    """The numbers still followed at `times`, one row for each curve, in the curves' order."""

    times: Floats
    counts: dict[str, Ints]


@dataclass(frozen=True, eq=False)
class Figure:
    """All text is plain, and drawn as typed. Error bars run along x where the y axis holds categories.

    `note` is a finding, such as a p-value, that stays with the exported picture; `help` says how to read it.
    A notebook shows a figure as it is. `to_plotly` and `to_matplotlib` give one to change, and `table` its numbers.

    Examples
    --------
    >>> figure = findings_of(result).figures[0]
    >>> figure.to_matplotlib().savefig("risk-groups.tiff", dpi=600)
    """

    title: str
    help: str
    x: Axis = field(default_factory=Axis)
    y: Axis = field(default_factory=Axis)
    _: KW_ONLY
    curves: Sequence[Curve] = ()
    points: Sequence[Points] = ()
    bars: Sequence[Bars] = ()
    shapes: Sequence[Shapes] = ()
    rulers: Sequence[Ruler] = ()
    heat_map: HeatMap | None = None
    references: Sequence[Reference] = ()
    at_risk: AtRisk | None = None
    note: str = ""

    @property
    def horizontal(self) -> bool:
        return len(self.y.categories) > 0

    def __repr__(self) -> str:
        return f"Figure({self.title!r})"

    # Imported by name: the drawers are built on this module, and their libraries are slow to load.
    def _repr_svg_(self) -> str:
        return str(import_module("survcore.export.print_figure").figure_bytes(self, "svg").decode())

    def _repr_png_(self) -> bytes:
        """Jupyter shows no SVG in a notebook that someone else ran."""
        return bytes(self.to_matplotlib()._repr_png_())

    def to_matplotlib(self) -> Any:
        """A `matplotlib.figure.Figure`, as it is drawn for the report."""
        return import_module("survcore.export.print_figure").to_matplotlib(self)

    def to_plotly(self) -> Any:
        """A `plotly.graph_objects.Figure`, as it is drawn in the dashboard, under its title and note."""
        return import_module("survcore.export.screen").to_titled_plotly(self)

    def reworded(self, change: Callable[[str], str]) -> Self:
        """A copy in which each text that is drawn went through `change`."""
        figure: Self = _reworded(self, change)
        return figure

    def text(self) -> str:
        """All the words that are drawn."""
        texts: dict[str, str] = {}
        self.reworded(lambda text: texts.setdefault(text, text))
        return "\n".join(texts)

    def table(self) -> pd.DataFrame:
        """Every number behind the figure, unthinned, one row a mark."""
        layers = (*self.curves, *self.points, *self.bars)
        parts = [(layer.name, layer.columns()) for layer in layers]
        parts += [(shapes.name, {"value": [len(shapes.outlines)]}) for shapes in self.shapes]
        parts += [("", {"x": one.at, "y": row, "value": one.labels}) for row, one in enumerate(self.rulers)]
        if self.heat_map:
            x, y = np.meshgrid(*self.heat_map.centres())
            parts.append((self.heat_map.scale, {"x": x.ravel(), "y": y.ravel(), "value": self.heat_map.values.ravel()}))
        if self.at_risk:
            times = self.at_risk.times
            parts += [(f"At risk: {name}", {"x": times, "value": row}) for name, row in self.at_risk.counts.items()]
        frames = [
            pd.DataFrame({"series": name} | {key: values for key, values in columns.items() if values is not None})
            for name, columns in parts
        ]
        table = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame({"series": []})
        for key, axis in (("x", self.x), ("y", self.y)):
            if len(axis.categories) and key in table:
                table[key] = table[key].round().map(dict(enumerate(axis.categories)))
        return table.rename(columns={"x": self.x.label or "x", "y": self.y.label or "y"})


def _reworded(part: Any, change: Callable[[str], str]) -> Any:
    if isinstance(part, str):
        return change(part)
    if isinstance(part, list | tuple):
        return type(part)(_reworded(each, change) for each in part)
    if isinstance(part, dict):
        return {_reworded(name, change): _reworded(each, change) for name, each in part.items()}
    if is_dataclass(part) and not isinstance(part, type):
        drawn = {name: value for name, value in vars(part).items() if name not in ("help", "ids")}
        return replace(part, **{name: _reworded(value, change) for name, value in drawn.items()})
    return part


def style(colour: Colour, place: int) -> tuple[str, int]:
    """A layer's colour, and how often the palette has been gone through before it."""
    if colour == "grey":
        return "#8A8F98", 0
    lap, index = divmod(place if colour is None else colour, len(PALETTE))
    return PALETTE[index], lap


def brief(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def pictogram(title: str, help: str, groups: Sequence[tuple[int, str, Colour]]) -> Figure:
    """A hundred people, in groups of a count, the words that follow it in the legend, and a colour."""
    angles = np.linspace(-np.pi / 2, 3 * np.pi / 2, 13)
    head = np.column_stack([0.16 * np.cos(angles), 0.27 + 0.16 * np.sin(angles)])
    side = np.array([(0, 0.08), (0.17, 0.08), (0.26, 0), (0.26, -0.2), (0.15, -0.2), (0.13, -0.44)])
    person = np.vstack([head, side, side[::-1] * (-1, 1)])
    rows, columns = np.divmod(np.arange(100), 10)
    people = person + np.column_stack([0.8 * columns, -rows])[:, None]
    parts = np.split(people, np.cumsum([count for count, _, _ in groups[:-1]]))
    shapes = [
        Shapes(f"{count} {words}", own, colour) for own, (count, words, colour) in zip(parts, groups, strict=True)
    ]
    return Figure(title, help, shapes=shapes)
