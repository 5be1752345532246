import logging
from xml.etree import ElementTree

import numpy as np
import pytest

from survcore.export import fonts
from survcore.export.print_figure import figure_bytes
from survcore.figure import Axis, Bars, Figure

pytestmark = pytest.mark.filterwarnings("error")


def bars(*levels):
    return Figure("性別ごとのリスク", "", y=Axis(categories=levels), bars=[Bars("风险", np.ones(2), np.arange(2.0))])


@pytest.fixture(params=[True, False], ids=["with a font", "without"])
def has_font(request, monkeypatch, caplog):
    """CI installs Debian's fonts-noto-cjk; Windows and macOS have such fonts of their own."""
    if not request.param:
        monkeypatch.setattr(fonts, "_installed_families", list)
    fonts._fonts_holding.cache_clear()
    yield request.param
    fonts._fonts_holding.cache_clear()
    assert not [record for record in caplog.get_records("call") if record.levelno >= logging.WARNING]


def test_each_letter_is_drawn_or_spelt_out_with_the_remedy(has_font):
    canvas = bars("女", "男").to_matplotlib()
    canvas.draw_without_rendering()  # Here matplotlib is free to warn of a missing letter.
    (axes,) = canvas.axes
    assert [label.get_text() for label in axes.get_yticklabels()] == (
        ["女", "男"] if has_font else ["[5973]", "[7537]"]
    )
    assert ("Install" in axes.get_title("left")) != has_font


def test_an_svg_keeps_its_text_for_the_viewers_own_fonts(has_font):
    drawing = ElementTree.fromstring(figure_bytes(bars("女", "<$a$>"), "svg"))
    assert {"性別ごとのリスク", "风险", "女", "<$a$>"} <= {text.text for text in drawing.findall(".//{*}text")}


def test_a_pdf_never_passes_postscript_outlines_off_as_truetype(monkeypatch):
    monkeypatch.setattr(fonts, "_is_truetype", lambda family: False)
    assert b"/FontFile2" not in figure_bytes(bars("女", "男"), "pdf")


def test_latin_greek_and_cyrillic_need_no_search(monkeypatch):
    monkeypatch.delattr(fonts, "_installed_families")
    assert fonts.fonts_for("Größe ≥ 5 µm, β, Пол") == fonts.Fonts((), frozenset())
