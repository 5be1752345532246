from io import BytesIO

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from PIL import Image

from survcore.data.spec import CohortSpec
from survcore.evaluation.figures.curves import observed_figure
from survcore.export.print_figure import figure_bytes
from survcore.export.screen import to_plotly
from survcore.figure import MAX_CURVE_POINTS, Axis, Bars, Curve, Figure, HeatMap, Points, Reference, pictogram
from survcore.stats.outcome import Outcome

AWKWARD = r"=<b>$\nonsense{$</b>"
X = np.arange(3.0)
FIGURES = {
    "steps": observed_figure(
        Outcome.of([1, 2, 3, 4], [1, 1, 0, 1]),
        CohortSpec(time="t", event="e", time_unit=AWKWARD),
        [AWKWARD, "b"] * 2,
        AWKWARD,
    ),
    "people": pictogram("People", "", [(23, "have the event", 1), (77, "do not", "grey")]),
    "area": Figure("Area", "", curves=[Curve("Part", *np.array([[0, 1], [0, 0.5], [0, 0], [0, 0.5]]), area=True)]),
    "scatter": Figure("Map", "", points=[Points("", X, X, ids=["a", "b", AWKWARD], values=X, scale=AWKWARD)]),
    "bars": Figure(
        "Bars",
        "",
        y=Axis(categories=["a", "b", AWKWARD]),
        bars=[Bars("", X, X, X - 1, X + 1)],
        references=[Reference("x", 0)],
    ),
    "cells": Figure(
        "Cells",
        "",
        Axis("alpha", categories=["0.1", "0.9"]),
        Axis("dropout", categories=["low", "high"]),
        heat_map=HeatMap(np.array([[0.6, 0.7], [np.nan, 0.5]]), "C", marked=(0, 1)),
    ),
}


@pytest.mark.parametrize("name", FIGURES)
def test_every_kind_draws_on_screen_and_in_print_with_text_as_typed(name):
    checked = go.Figure(to_plotly(FIGURES[name]).to_dict())
    drawn = str(checked.update_traces(customdata=None).to_dict())
    assert "$" not in drawn
    assert ("=&lt;b&gt;&#36;" in drawn) == (name in ("steps", "scatter", "bars"))
    assert figure_bytes(FIGURES[name], "pdf").startswith(b"%PDF")


def test_pictures_are_300_dpi_or_drawings():
    picture = Image.open(BytesIO(figure_bytes(FIGURES["steps"], "png")))
    assert picture.info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert b"<svg" in figure_bytes(FIGURES["steps"], "svg")


def test_long_curves_are_thinned_on_screen_but_not_in_the_table():
    x = np.linspace(0, 1, 100_000)
    figure = Figure("Long", "", curves=[Curve("all", x, 1 - x, 0.9 - x, 1.1 - x)])
    for trace in to_plotly(figure).data:
        assert (len(trace.x), len(trace.y), trace.x[0], trace.x[-1]) == (MAX_CURVE_POINTS, MAX_CURVE_POINTS, 0, 1)
    assert len(figure.table()) == 100_000


def test_tables_hold_the_numbers_drawn():
    steps = pd.read_csv(BytesIO(figure_bytes(FIGURES["steps"], "csv")))
    assert steps[steps.series == "b"]["Free of the event"].tolist() == [1, 0.5, 0, 0]
    assert steps[steps.series == "At risk: b"].value.iloc[0] == 2
    assert FIGURES["cells"].table().set_index(["dropout", "alpha"]).value["low", "0.9"] == 0.7
    assert FIGURES["people"].table().set_index("series").value.to_dict() == {"23 have the event": 23, "77 do not": 77}


def test_filled_cells_and_named_points_can_be_selected():
    assert [one for (one,) in to_plotly(FIGURES["cells"]).data[1].customdata] == ["0,0", "0,1", "1,1"]
    assert [one for (one,) in to_plotly(FIGURES["scatter"]).data[0].customdata] == ["a", "b", AWKWARD]


def test_a_pdf_embeds_truetype_fonts():
    pdf = figure_bytes(FIGURES["steps"], "pdf")
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


@pytest.mark.parametrize(
    ("values", "limits"), [([25, 26], (23, 28)), ([10, 40], (10, 40)), ([0.5, 1], (0, 5)), ([np.nan, 7], (4.5, 9.5))]
)
def test_a_trifling_difference_does_not_take_the_whole_colour_scale(values, limits):
    figure = Figure("Flat", "", heat_map=HeatMap(np.array([values], dtype=float), "Risk", least_span=5))
    drawn = to_plotly(figure).data[0]
    assert (drawn.zmin, drawn.zmax) == pytest.approx(limits)


def test_a_figure_shows_itself_in_a_notebook_and_converts():
    figure = FIGURES["scatter"]
    assert repr(figure) == "Figure('Map')"
    assert ">Map</text>" in figure._repr_svg_()
    assert figure.to_matplotlib().axes[0].collections[0].get_offsets().tolist() == [[0, 0], [1, 1], [2, 2]]
    assert figure._repr_png_()[:4] == figure.to_matplotlib()._repr_png_()[:4] == b"\x89PNG"
    assert figure.to_plotly().layout.title.text == "Map"
    with pytest.raises(ValueError, match="Invalid"):
        figure.to_plotly().update_layout(height="tall")


def test_plotly_still_lets_the_dashboard_skip_its_checks():
    unchecked = {"data": [{"type": "scatter", "mode": "no such mode"}]}
    assert go.Figure(unchecked, _validate=False).to_dict()["data"] == unchecked["data"]
