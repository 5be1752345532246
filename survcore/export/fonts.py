"""Fonts of this computer for letters that matplotlib's own font lacks, such as Japanese and Chinese."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from matplotlib import rc_context
from matplotlib.font_manager import FontProperties, findfont, findSystemFonts, fontManager, get_font
from matplotlib.ft2font import FT2Font

_OWN_FONT = "DejaVu Sans"
# The sans-serif fonts of Windows, macOS and Linux, tried before any other.
_PREFERRED = (
    *("Yu Gothic", "Meiryo", "Microsoft YaHei", "Microsoft JhengHei", "Malgun Gothic"),
    *("Hiragino Sans", "Hiragino Sans GB", "PingFang SC", "Apple SD Gothic Neo"),
    *("Noto Sans CJK JP", "Noto Sans CJK SC"),
)
# Journals refuse Type 3 fonts, but matplotlib's Type 42 is valid only for fonts with TrueType outlines.
_PDF_TRUETYPE, _PDF_DRAWN = 42, 3


@dataclass(frozen=True)
class Fonts:
    """The `families` to draw with after matplotlib's own, and the letters that are `missing` from them all."""

    families: tuple[str, ...]
    missing: frozenset[str]

    def spelt_out(self, text: str) -> str:
        """With each missing letter as its Unicode number, so that labels can still be told apart."""
        return "".join(f"[{ord(letter):X}]" if letter in self.missing else letter for letter in text)

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Draw with these fonts, and without matplotlib's complaint about each letter or weight that they lack."""
        settings: dict[Any, Any] = {
            "font.family": ["sans-serif", *self.families],
            "font.sans-serif": [_OWN_FONT, "Arial"],
            "pdf.fonttype": _PDF_TRUETYPE if all(map(_is_truetype, self.families)) else _PDF_DRAWN,
        }
        with rc_context(settings), _quietly(), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from font")
            yield


def fonts_for(text: str) -> Fonts:
    """The fewest installed fonts that hold the letters of `text`."""
    letters = frozenset(letter for letter in text if not letter.isascii() and letter.isprintable())
    return _fonts_holding(letters - _held_by(_OWN_FONT, letters))


@lru_cache(maxsize=64)
def _fonts_holding(letters: frozenset[str]) -> Fonts:
    held = {}
    for family in _installed_families() if letters else ():
        held[family] = _held_by(family, letters)
        if held[family] == letters:
            break
    families = []
    for family in sorted(held, key=lambda family: -len(held[family])):
        if held[family] & letters:
            families.append(family)
            letters -= held[family]
    return Fonts(tuple(families), letters)


@cache
def _installed_families() -> list[str]:
    # matplotlib lists the fonts once, when first used, and so knows none that were installed since.
    for file in set(findSystemFonts()) - {entry.fname for entry in fontManager.ttflist}:
        with suppress(OSError, RuntimeError):  # Such as a font of bitmaps.
            fontManager.addfont(file)
    # A "last resort" font claims every letter, and draws a box for it.
    names = {name for name in fontManager.get_font_names() if "lastresort" not in name.lower().replace(" ", "")}
    return [name for name in _PREFERRED if name in names] + sorted(names.difference(_PREFERRED))


def _font(family: str) -> FT2Font:
    with _quietly():
        return get_font(findfont(FontProperties(family=[family])))


def _held_by(family: str, letters: frozenset[str]) -> frozenset[str]:
    font = _font(family)
    return frozenset(letter for letter in letters if font.get_char_index(ord(letter)))


def _is_truetype(family: str) -> bool:
    """The "maxp" table has version 1.0 for TrueType outlines and 0.5 for PostScript ones (OpenType specification)."""
    table = _font(family).get_sfnt_table("maxp")
    return table is not None and table["version"][0] == 1


@contextmanager
def _quietly() -> Iterator[None]:
    log = logging.getLogger("matplotlib.font_manager")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        yield
    finally:
        log.setLevel(level)
